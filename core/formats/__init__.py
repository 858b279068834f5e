"""Readers and writers. A new JSON layout goes in `LAYOUTS`, another reader in `RECOGNISERS`, a writer in `WRITERS`."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from core.errors import FileError
from core.formats import brat, cells, docbin, json_file, line_table, semeval, table
from core.formats.annotation_tools import DOCCANO, LABEL_STUDIO, PRODIGY, LabelStudioWriter
from core.formats.docred import DOCRED
from core.formats.fewrel import FEWREL
from core.formats.flat_writers import CsvWriter, ParquetWriter
from core.formats.json_file import Layout
from core.formats.lines import TextFile
from core.formats.named_pairs import COTYPE, OLD_OPENNRE, TRIPLES
from core.formats.reading import Reader, Record
from core.formats.tacred import PENG, TACRED, TacredWriter
from core.formats.writing import OpenNREWriter, Writer

OPENNRE = Layout(
    "OpenNRE JSON lines",
    lambda record: {"h", "t"} <= record.keys() and not isinstance(record["h"], str),
    lambda record, remark: [record],
)
LAYOUTS = FEWREL, OPENNRE, TACRED, PENG, DOCRED, OLD_OPENNRE, COTYPE, TRIPLES, PRODIGY, DOCCANO, LABEL_STUDIO

RECOGNISERS: tuple[Callable[[TextFile], Reader | None], ...] = brat.recognise, docbin.recognise

WRITERS: dict[str, type[Writer]] = {
    "opennre": OpenNREWriter,
    "tacred": TacredWriter,
    "semeval": semeval.SemEvalWriter,
    "brat": brat.BratWriter,
    "label-studio": LabelStudioWriter,
    "docbin": docbin.DocBinWriter,
    "csv": CsvWriter,
    "parquet": ParquetWriter,
}


def _recognise(file: TextFile, columns: Mapping[str, str], unlabelled: bool) -> Reader:
    path, suffix = file.path, file.path.suffix.lower()
    if path.is_file() and not path.stat().st_size and suffix != ".ann":
        raise FileError(path, "the file is empty")
    if reader := next(filter(None, (recognise(file) for recognise in RECOGNISERS)), None):
        return reader
    if suffix in cells.SHEETS:
        tables = table.sheet_tables(file, columns)
    elif records := partial(cells.parquet, file) if suffix in cells.PARQUET else json_file.json_records(file):
        reader = None if columns else json_file.reader_of(path, records, LAYOUTS, unlabelled)
        tables = [table.record_table("Parquet" if suffix in cells.PARQUET else "JSON records", records)]
    else:
        tables = list(table.text_tables(file))
        reader = table.reader_of(file, tables, columns)
        reader = reader or (None if columns else semeval.recognise(file) or line_table.recognise(file))
        for line in () if reader else file.head:
            file.require_text(line)
    if reader := reader or table.reader_of(file, tables, columns):
        return reader
    if not tables or not tables[0].first:
        raise FileError(path, "the file is empty")
    raise table.unnamed(file, tables[0], columns) or FileError(
        path,
        "this is not a corpus that Bagwise reads. Expected a table of sentences, entities and relations, "
        "OpenNRE JSON lines, or another of the formats in docs/formats.md",
        max(tables[0].first[0].number, 1),
    )


class CorpusFile:
    """A file whose format was recognised from its start. Iterate for its rows, documents and problems."""

    def __init__(self, path: Path, columns: Mapping[str, str] | None = None, unlabelled: bool = False) -> None:
        """`columns` says which column of a table is which. `unlabelled` lets JSON records lack their relation."""
        self.path, self.text = path, TextFile(path)
        self.format, self._records, self.sample = _recognise(self.text, columns or {}, unlabelled)

    def __iter__(self) -> Iterator[Record]:
        return self._records()
