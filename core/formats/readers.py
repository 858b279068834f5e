"""What every corpus reader shares: its result, and the turning of a bad row into a reported problem."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from msgspec import Struct

from core.domain.errors import BadRow
from core.domain.records import Document, Problem, Row
from core.formats import opennre
from core.formats.opennre import Remark

Record = Row | Problem | Document
Parsed = dict[str, Any] | Row | Document | BadRow
"""A dictionary holds OpenNRE's fields, and is checked as such. A `BadRow` rejects one of a line's several rows."""


class Unit(Protocol):
    """A line of a file, or whatever stands for one."""

    @property
    def number(self) -> int: ...
    @property
    def ended(self) -> bool: ...
    @property
    def record(self) -> int: ...
    def check(self) -> None: ...


class Entry(Struct, frozen=True):
    """A record of a file that is not read line by line."""

    number: int
    value: Any
    ended: bool = True
    record: int = 0

    def check(self) -> None:
        if isinstance(self.value, BadRow):
            raise self.value


class Reader(NamedTuple):
    format: str
    records: Callable[[], Iterator[Record]]
    sample: Any = None
    """A table's `Sample`."""


def parsed[AnyUnit: Unit](
    path: Path, lines: Iterable[AnyUnit], parse: Callable[[AnyUnit, Remark], Iterable[Parsed]]
) -> Iterator[Record]:
    remarks: list[str] = []

    def problem(line: Unit, cause: object, kept: bool = False) -> Problem:
        told = f"record {line.record}: {cause}" if line.record else str(cause)
        if not line.ended and not kept:
            told += "; the file may be cut short"
        return Problem(str(path), line.number, told, kept)

    for line in lines:
        remarks.clear()
        try:
            line.check()
            results = list(parse(line, remarks.append))
        except BadRow as cause:
            yield problem(line, cause)
            continue
        for each in results:
            try:
                if type(each) is dict:
                    each = opennre.row_of(line.number, each, remarks.append)
            except BadRow as cause:
                each = cause
            if type(each) is Row:
                each.line = line.number
            yield problem(line, each) if isinstance(each, BadRow) else each  # type: ignore[misc]
        if remarks:
            for remark in dict.fromkeys(remarks):
                yield problem(line, remark, kept=True)
