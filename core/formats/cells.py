"""The rows of a table, whether it is delimited text, an Excel sheet or Parquet."""

import csv
import re
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from msgspec import DecodeError, json
lazy from pyarrow import ArrowException
lazy from pyarrow.parquet import ParquetFile
lazy from python_calamine import CalamineError, CalamineWorkbook

from core.domain.errors import BadRow, FileError
from core.formats.lines import SEPARATORS, Line, TextFile
from core.formats.readers import Entry

SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
MOST_LINES_IN_A_CELL = 200
MOST_CELLS = 50_000_000
MOST_UNPACKED = 10**9
_FILLED = re.compile(rb'c r="([A-Z]+)([0-9]+)"[^>]*(?<!/)>')
_NOT_A_ZIP = (BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, OSError)


def _quoted(text: str, separator: str) -> list[str] | None:
    is_padded = ' "' in text and re.search(f'[{separator}] +"', text) is not None
    try:
        return next(csv.reader([text], delimiter=separator, skipinitialspace=is_padded, strict=True))
    except csv.Error:
        return None


def _is_padded(cells: list[str]) -> bool:
    """Whether a space follows every separator, as when people type "a, b, c". Offsets do not count those."""
    return len(cells) > 2 and all(cell[:1] in ("", " ") for cell in cells[1:])


def delimited(file: TextFile, separator: str, after: int = 0, width: int = 0) -> Iterator[Entry]:
    """The rows after line `after`. A quoted cell may span lines if that gives a row of the right `width`.

    Tab-separated corpora hold bare quotation marks, so quoting applies only where a row obeys it.
    """
    lines = (line for line in file.lines(with_blank=True) if line.number > after)
    ahead = deque[Line]()
    while True:
        line = ahead.popleft() if ahead else next(lines, None)
        if line is None:
            return
        text = line.text
        cells = None
        last = line
        if '"' in text:
            cells = _quoted(text, separator)
            if cells is None and width and (separator != "\t" or text.count("\t") < width - 1):
                ahead.extend(islice(lines, MOST_LINES_IN_A_CELL - len(ahead)))
                for last in ahead:
                    text += "\n" + last.text
                    if '"' in last.text:
                        cells = _quoted(text, separator)
                        if cells is not None:
                            break
                if cells and len(cells) == width:
                    for _ in range(last.number - line.number):
                        ahead.popleft()
                else:
                    text = line.text
                    cells = None
                    last = line
        try:
            Line(0, text, True).check()
            if cells is None and separator != "\t" and (text.startswith('"') or f'{separator}"' in text):
                raise BadRow("the quotation marks do not match")
        except BadRow as cause:
            yield Entry(line.number, cause, last.ended)
            continue
        cells = cells or text.split(separator)
        if f"{separator} " in text and _is_padded(cells):
            cells = [cells[0], *(cell.lstrip(" ") for cell in cells[1:])]
        if any(map(str.strip, cells)):
            yield Entry(line.number, cells, last.ended)


def _text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _check_extent(path: Path) -> None:
    """calamine fills a sheet's whole rectangle, and ends the process if that does not fit in memory."""
    with suppress(*_NOT_A_ZIP), ZipFile(path) as book:
        if sum(each.file_size for each in book.infolist()) > MOST_UNPACKED:
            raise FileError(path, "it unpacks to over 1 GB. Save it as CSV")
        for name in (name for name in book.namelist() if "worksheets/" in name):
            places = _FILLED.findall(book.read(name))
            rows = max((int(row[:9]) for _, row in places), default=0)
            columns = max({reduce(lambda n, c: 26 * n + c - 64, letters[:9], 0) for letters, _ in places}, default=0)
            if rows * columns > MOST_CELLS:
                raise FileError(
                    path, f"a sheet spans over {MOST_CELLS:,} cells. Delete any stray cell, or save it as CSV"
                )


def sheets(file: TextFile) -> dict[str, list[Entry]]:
    """Each sheet's rows as text. Formulas give their stored values."""
    try:
        _check_extent(file.path)
        with file.path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        values = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except CalamineError:
        raise FileError(file.path, "this is not a spreadsheet, or it is cut short") from None
    texts = {name: [list(map(_text, row)) for row in rows] for name, rows in values.items()}
    return {
        name: [Entry(n, row) for n, row in enumerate(rows, 1) if any(map(str.strip, row))]
        for name, rows in texts.items()
    }


def parquet(file: TextFile) -> Iterator[Entry]:
    """Each row as a record. Class numbers get the names that Hugging Face's `datasets` stored for them."""
    try:
        with file.path.open("rb") as stream:
            table = ParquetFile(stream)
            number = 0
            columns = table.schema_arrow.names
            try:
                features = json.decode((table.schema_arrow.metadata or {})[b"huggingface"])["info"]["features"]
                classes = {name: dict(enumerate(each["names"])) for name, each in features.items() if "names" in each}
            except KeyError, TypeError, AttributeError, DecodeError:
                classes = {}
            for batch in table.iter_batches(2000, use_threads=False):
                for values in zip(*(column.to_pylist() for column in batch.columns)):
                    record = dict(zip(columns, values))
                    for name, names in classes.items():
                        if type(record.get(name)) is int:
                            record[name] = names.get(record[name])
                    number += 1
                    yield Entry(number, record)
                file.fraction_read = number / table.metadata.num_rows
    except (ArrowException, UnicodeError) as error:
        raise FileError(file.path, "this is not a Parquet file, or it is cut short") from error
    except OSError as error:
        raise FileError(file.path, f"cannot be read ({error.strerror or 'it is damaged'})") from None


def separators_by_fit(file: TextFile) -> list[str]:
    """The one that cuts the first lines into the most equal rows of several cells comes first."""

    def fit(separator: str) -> tuple[int, int]:
        widths = [len(_quoted(line.text, separator) or line.text.split(separator)) for line in file.head]
        return max(((widths.count(width), width) for width in widths if width > 1), default=(0, 0))

    return sorted(SEPARATORS, key=fit, reverse=True)
