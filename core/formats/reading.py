"""What every corpus reader shares: its result, and the turning of a bad row into a reported problem."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from core.errors import BadRow
from core.formats import opennre
from core.formats.lines import Line
from core.formats.opennre import Remark
from core.records import Document, Problem, Row

Record = Row | Problem | Document
Found = dict[str, Any] | Row | Document | BadRow
"""A dictionary holds OpenNRE's fields, and is checked as such. A `BadRow` rejects one of a line's several rows."""
Parser = Callable[[Line, Remark], Iterable[Found]]


class Reader(NamedTuple):
    format: str
    records: Callable[[], Iterator[Record]]


def parsed(path: Path, lines: Iterable[Line], parse: Parser) -> Iterator[Record]:
    remarks: list[str] = []

    def problem(line: Line, cause: object, kept: bool = False) -> Problem:
        return Problem(str(path), line.number, f"record {line.record}: " * bool(line.record) + str(cause), kept)

    for line in lines:
        remarks.clear()
        try:
            line.check()
            found = list(parse(line, remarks.append))
        except BadRow as cause:
            yield problem(line, cause if line.ended else f"{cause}; the file may be cut short")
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
