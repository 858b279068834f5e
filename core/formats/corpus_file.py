"""Recognising a corpus file's format from its start."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from core.domain.errors import FileError
from core.formats import cells, json_file, table
from core.formats.lines import TextFile
from core.formats.readers import Reader, Record
from core.formats.recognising import Recognition

_NO_CORPUS = (
    "this is not a corpus that Bagwise reads. Expected a table of sentences, entities and relations, "
    "OpenNRE JSON lines, or another of the formats in docs/formats.md"
)


def _recognise(recognition: Recognition, columns: Mapping[str, str], unlabelled: bool) -> Reader:
    """Where the user chose columns, the file is a table, unless its name says otherwise."""
    file = recognition.file
    suffix = file.path.suffix.lower()
    if file.path.is_file() and not file.path.stat().st_size and suffix != ".ann":
        raise FileError(file.path, "the file is empty")
    if reader := recognition.by_name():
        return reader
    if suffix in cells.SHEETS:
        return _table_reader(recognition, table.sheet_tables(file, columns), columns)

    is_parquet = suffix in cells.PARQUET
    records = partial(cells.parquet, file) if is_parquet else json_file.json_records(file)
    if records:
        layout = None if columns else recognition.layout(records())
        # Reading the first records as a table also refuses a file that is damaged among them.
        flat = table.record_table("Parquet" if is_parquet else "JSON records", records)
        if layout:
            return json_file.reader_of(file.path, records, layout, unlabelled)
        return _table_reader(recognition, [flat], columns)

    tables = list(table.text_tables(file))
    reader = table.reader_of(file, tables, columns)
    if not reader and not columns:
        reader = recognition.by_content()
    if reader:
        return reader
    for line in file.head:
        file.require_text(line)
    raise _refusal(recognition, tables, columns)


def _table_reader(recognition: Recognition, tables: list[table.SourceTable], columns: Mapping[str, str]) -> Reader:
    if reader := table.reader_of(recognition.file, tables, columns):
        return reader
    raise _refusal(recognition, tables, columns)


def _refusal(recognition: Recognition, tables: list[table.SourceTable], columns: Mapping[str, str]) -> FileError:
    """Why nothing can read the file. A format that failed may be the one that it is in, and so is named."""
    file = recognition.file
    if not tables or not tables[0].first:
        return FileError(file.path, "the file is empty")
    first_line = max(tables[0].first[0].number, 1)
    error = table.unnamed(file, tables[0], columns) or FileError(file.path, _NO_CORPUS, first_line)
    if recognition.failures:
        error.args = (f"{error}. {' '.join(recognition.failures.values())}",)
    return error


class CorpusFile:
    """A file whose format was recognised from its start. Iterate for its rows, documents and problems."""

    def __init__(self, path: Path, columns: Mapping[str, str] | None = None, unlabelled: bool = False) -> None:
        """`columns` says which column of a table is which. `unlabelled` lets JSON records lack their relation."""
        self.path = path
        self.text = TextFile(path)
        recognition = Recognition(self.text)
        self.format, self._records, self.sample = _recognise(recognition, columns or {}, unlabelled)
        self.notices = list(recognition.failures.values())

    def __iter__(self) -> Iterator[Record]:
        return self._records()
