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
Found = dict[str, Any] | Row | Document | BadRow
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
    path: Path, lines: Iterable[AnyUnit], parse: Callable[[AnyUnit, Remark], Iterable[Found]]
) -> Iterator[Record]:
    remarks: list[str] = []

    def problem(line: Unit, cause: object, kept: bool = False) -> Problem:
        told = f"record {line.record}: " * bool(line.record) + str(cause)
        return Problem(
            str(path), line.number, told + "; the file may be cut short" * (not line.ended and not kept), kept
        )

    for line in lines:
        remarks.clear()
        try:
            line.check()
            found = list(parse(line, remarks.append))
        except BadRow as cause:
            yield problem(line, cause)
            continue
        for each in found:
            try:
                each = opennre.row_of(line.number, each, remarks.append) if type(each) is dict else each
            except BadRow as cause:
                each = cause
            if type(each) is Row:
                each.line = line.number
            yield problem(line, each) if isinstance(each, BadRow) else each  # type: ignore[misc]
        for remark in dict.fromkeys(remarks) if remarks else ():
            yield problem(line, remark, kept=True)
