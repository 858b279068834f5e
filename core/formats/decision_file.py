"""Decisions in JSON lines or a table: `id`, `relations`, and optionally `verdict`, `note`, `audit` and `annotator`."""

import re
from pathlib import Path
from typing import Any, NamedTuple, get_args

from core.domain.errors import BadRow
from core.domain.records import SPLITS, Choice, Verdict
from core.formats.lines import json_value
from core.formats.record_file import RecordFile, at_line
from core.formats.relation_list import split_relations

_ALIASES = {"relation": "relations", "decision": "verdict"}


class Entry(NamedTuple):
    line: int
    id: str
    choice: Choice
    audit: str | None
    annotator: str


def read_decisions(path: Path) -> list[Entry]:
    """Every decision of a file. One bad row refuses the whole file, so that none is half applied."""
    entries = []
    for number, fields in RecordFile(path, _ALIASES, [{"id", "relations"}]):
        with at_line(path, number):
            if entry := _entry(number, fields):
                entries.append(entry)
    return entries


def _entry(line: int, fields: dict[str, Any]) -> Entry | None:
    """None for a row that was left blank: that is no decision, and never "no relation"."""
    verdict: Any = re.sub(r"[ -]", "_", str(fields.get("verdict") or "").strip().lower().rstrip(".")) or "relations"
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
    audit = str(fields.get("audit") or "").strip().lower() or None
    if audit not in (None, "all", *SPLITS):
        raise BadRow('"audit" must be left as `suspects --audit` gave it: all, train, dev or test')
    return Entry(line, str(fields["id"]).strip(), choice, audit, str(fields.get("annotator") or "").strip())


def _relations(value: Any) -> tuple[str, ...]:
    if isinstance(value, str):
        value = json_value(value) if value.lstrip().startswith("[") else split_relations(value)
    if not isinstance(value, list) or set(map(type, value)) - {str}:
        raise BadRow('"relations" is not a list of names')
    return tuple(name.strip() for name in value if name.strip())
