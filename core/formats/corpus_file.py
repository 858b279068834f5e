"""Recognising a corpus file's format from its start."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from core.domain.errors import FileError
from core.formats import cells, json_file, table
from core.formats.corpora import defined
from core.formats.lines import TextFile
from core.formats.readers import Reader, Record


def _first(kind: str, file: TextFile) -> Reader | None:
    return next(filter(None, (recognise(file) for recognise in defined(kind))), None)


def _recognise(file: TextFile, columns: Mapping[str, str], unlabelled: bool) -> Reader:
    path, suffix = file.path, file.path.suffix.lower()
    if path.is_file() and not path.stat().st_size and suffix != ".ann":
        raise FileError(path, "the file is empty")
    if reader := _first("by_name", file):
        return reader
    if suffix in cells.SHEETS:
        tables = table.sheet_tables(file, columns)
    elif records := partial(cells.parquet, file) if suffix in cells.PARQUET else json_file.json_records(file):
        layouts = [layout for each in defined("LAYOUTS") for layout in each]
        reader = None if columns else json_file.reader_of(path, records, layouts, unlabelled)
        tables = [table.record_table("Parquet" if suffix in cells.PARQUET else "JSON records", records)]
    else:
        tables = list(table.text_tables(file))
        reader = table.reader_of(file, tables, columns)
        reader = reader or (None if columns else _first("by_content", file))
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
