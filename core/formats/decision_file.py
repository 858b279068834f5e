"""Files of decisions: JSON lines or a table, with `id` and `relations`, and optionally `verdict` and `note`."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, get_args

from core.errors import BadRow, FileError
from core.formats.lines import SEPARATORS, Line, TextFile, cells, json_value
from core.records import Choice, Verdict

_ALIASES = {"relation": "relations", "decision": "verdict"}


class Entry(NamedTuple):
    line: int
    id: str
    choice: Choice


def read_decisions(path: Path) -> list[Entry]:
    """Every decision of a file. One bad row refuses the whole file, so that none is half applied."""
    source = TextFile(path)
    lines = list(source)
    for line in lines:
        source.require_text(line)
    if not lines:
        raise FileError(path, "the file is empty")
    is_json = lines[0].text.lstrip().startswith("{")
    entries = []
    for number, record in ((line.number, line.text) for line in lines) if is_json else _table(path, lines):
        try:
            if entry := _entry(number, json_value(record) if isinstance(record, str) else record):
                entries.append(entry)
        except BadRow as cause:
            raise FileError(path, str(cause), number) from None
    return entries


def _column(name: str) -> str:
    return _ALIASES.get(name.strip().lower(), name.strip().lower())


def _table(path: Path, lines: list[Line]) -> Iterator[tuple[int, Any]]:
    """The rows under the first line that names the columns."""
    for start, line in enumerate(lines[:20], 1):
        for separator in SEPARATORS:
            columns = [_column(cell) for cell in cells(line.text, separator)]
            if "id" in columns and "relations" in columns:
                yield from _rows(path, lines[start:], separator, columns)
                return
    raise FileError(
        path, 'expected JSON lines {"id": …, "relations": […]} or a table with those columns', lines[0].number
    )


def _rows(path: Path, lines: list[Line], separator: str, columns: list[str]) -> Iterator[tuple[int, Any]]:
    reader = csv.reader((line.text + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            number = lines[reader.line_num - 1].number
            if any(cell.strip() for cell in row[len(columns) :]):
                raise FileError(path, "more cells than columns; put a cell with several relations in quotes", number)
            if [_column(cell) for cell in row[: len(columns)]] != columns:
                yield number, {"relations": ""} | dict(zip(columns, row))
    except csv.Error as error:
        raise FileError(
            path, f"the quotation marks do not match ({error})", lines[reader.line_num - 1].number
        ) from None


def _entry(line: int, record: Any) -> Entry | None:
    """None for a row that was left blank: that is no decision, and never "no relation"."""
    if not isinstance(record, dict):
        raise BadRow("the line is not a JSON object")
    fields = {_column(key): value for key, value in record.items()}
    verdict: Any = re.sub(r"[ -]", "_", str(fields.get("verdict") or "").strip().lower()) or "relations"
    if verdict not in get_args(Verdict):
        raise BadRow(f"the verdict {verdict!r} is none of reversed, wrong_entity and unsure")
    relations = fields.get("relations")
    if verdict == "relations" and isinstance(relations, str) and not relations.strip():
        return None
    if type(fields.get("id")) not in (str, int) or not str(fields["id"]).strip():
        raise BadRow('"id" is missing')
    if relations is None and verdict == "relations":
        raise BadRow('"relations" is missing; write [] for no relation')
    choice = Choice(verdict, _relations(relations or []), str(fields.get("note") or "").strip())
    return Entry(line, str(fields["id"]).strip(), choice)


def _relations(value: Any) -> tuple[str, ...]:
    if isinstance(value, str):
        # A comma inside brackets belongs to the name, as in SemEval's "Cause-Effect(e1,e2)".
        value = json_value(value) if value.lstrip().startswith("[") else re.split(r"[;|]|,(?![^(]*\))", value)
    if not isinstance(value, list) or set(map(type, value)) - {str}:
        raise BadRow('"relations" is not a list of names')
    return tuple(name.strip() for name in value if name.strip())
