"""Files of flat records: JSON lines, or a table under any common separator."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from core.domain.errors import BadRow, FileError
from core.formats.lines import SEPARATORS, Line, TextFile, cells, json_value

TITLE_LINES = 20


@contextmanager
def at_line(path: Path, number: int) -> Iterator[None]:
    """Make a bad row refuse the whole file."""
    try:
        yield
    except BadRow as cause:
        raise FileError(path, str(cause), number) from None


class RecordFile:
    """Iterate for each record's line number and its fields, under lower-case names.

    A table starts at the first line that has all the columns of one of the `required` sets. If there is
    none, `unheaded` may name the columns from a row's cells.
    """

    def __init__(
        self,
        path: Path,
        aliases: Mapping[str, str],
        required: Sequence[set[str]],
        unheaded: Callable[[list[str]], list[str] | None] = lambda cells: None,
    ) -> None:
        self.path = path
        self.text = TextFile(path)
        self._aliases = aliases
        self._required = required
        self._unheaded = unheaded
        self.column = lru_cache(1000)(self._column)

    def _column(self, name: str) -> str:
        name = re.sub(r"[\s-]+", "_", name.strip().lower())
        return self._aliases.get(name, name)

    def _lines(self) -> Iterator[Line]:
        for line in self.text:
            self.text.require_text(line)
            yield line

    def __iter__(self) -> Iterator[tuple[int, dict[str, Any]]]:
        lines = self._lines()
        head = list(islice(lines, TITLE_LINES))
        if not head:
            raise FileError(self.path, "the file is empty")
        if head[0].text.lstrip().startswith("{"):
            return self._objects(chain(head, lines))
        splittings = [
            (start, separator, [cell for cell in cells(line.text, separator) if cell or separator != " "])
            for start, line in enumerate(head)
            for separator in SEPARATORS + " "
        ]
        for start, separator, row in splittings:
            columns = [self.column(cell) for cell in row]
            if any(needed <= set(columns) for needed in self._required):
                return self._rows(chain(head[start + 1 :], lines), separator, columns)
        for start, separator, row in splittings:
            named = self._unheaded(row)
            if named and all(len(cells(title.text, separator)) < 2 for title in head[:start]):
                return self._rows(chain(head[start:], lines), separator, named)
        had = {self.column(cell) for line in head for separator in SEPARATORS for cell in cells(line.text, separator)}
        closest = min(self._required, key=lambda needed: len(needed - had) / len(needed))
        lacking = f"; the column {min(closest - had)!r} is missing" if closest & had and closest - had else ""
        cause = f"expected JSON lines or a table, with {', '.join(sorted(closest))}{lacking}"
        raise FileError(self.path, cause, head[0].number)

    def fields(self, value: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise BadRow("this is not a JSON object")
        return {self.column(key): item for key, item in value.items()}

    def _objects(self, lines: Iterator[Line]) -> Iterator[tuple[int, dict[str, Any]]]:
        for line in lines:
            with at_line(self.path, line.number):
                fields = self.fields(json_value(line.text))
            yield line.number, fields

    def _rows(self, lines: Iterator[Line], separator: str, columns: list[str]) -> Iterator[tuple[int, dict[str, Any]]]:
        numbers: list[int] = []  # of the lines that the current row spans

        def texts() -> Iterator[str]:
            for line in lines:
                numbers.append(line.number)
                yield line.text + "\n"

        try:
            for row in csv.reader(texts(), delimiter=separator, skipinitialspace=True, strict=True):
                number = numbers[0]
                numbers.clear()
                if any(map(str.strip, row[len(columns) :])):
                    raise FileError(
                        self.path, f"more cells than columns; quote a cell that holds {separator!r}", number
                    )
                if self.column(row[0]) != columns[0] or list(map(self.column, row[: len(columns)])) != columns:
                    yield number, dict(zip(columns, chain(map(str.strip, row), [""] * len(columns))))
        except csv.Error as error:
            raise FileError(self.path, f"the quotation marks do not match ({error})", numbers[0]) from None
