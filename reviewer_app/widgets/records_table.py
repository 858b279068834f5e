"""Rows as they were understood, and the lines that were not."""

from collections.abc import Iterable
from typing import Any

from core.domain.records import Problem, Row
from reviewer_app.widgets.marked_text import as_shown
from reviewer_app.widgets.table import TableView
from reviewer_app.words import entity_name


def _cells(record: Row | Problem) -> tuple[Any, ...]:
    if isinstance(record, Problem):
        return record.line, "", "", "remark" if record.kept else "✕ rejected", record.cause
    head, *others = (entity_name(record.text[m.start : m.end]) for m in record.mentions)
    return record.line, head, ", ".join(others), record.label, as_shown(record).text


class RecordsTable(TableView):
    def __init__(self, empty: str = "") -> None:
        super().__init__("First records", wide=4, empty=empty)

    def show_records(self, records: Iterable[Row | Problem]) -> None:
        self.fill(("Line", "Head", "Tail", "Relation", "Sentence"), list(map(_cells, records)))
