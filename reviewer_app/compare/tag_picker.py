"""Naming the cause of an error."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from reviewer_app.widgets.type_ahead import TypeAhead, matching

USUAL = (
    "wrong label",
    "gap in the knowledge base",
    "no evidence in the text",
    "similar relation",
    "direction",
    "wrong entity",
    "long distance",
)
REMOVE = "Remove the tag"


class TagPicker(TypeAhead):
    picked = Signal(object)

    def __init__(self, parent: QWidget, run: str, used: list[str], is_tagged: bool) -> None:
        super().__init__(parent, f"Why did {run} get this bag wrong?", "Pick a cause, or type a new one · Esc cancels")
        self.tags = list(dict.fromkeys([*reversed(used), *USUAL, *[REMOVE] * is_tagged]))
        self.narrow()

    def rows(self, typed: str) -> list[tuple[str, str]]:
        is_new = bool(typed) and typed.casefold() not in map(str.casefold, self.tags)
        return [(tag, "") for tag in matching(self.tags, typed)] + [(typed, "new")] * is_new

    def confirm(self) -> None:
        tag = self.table.cells.rows[self.table.currentIndex().row()][0]
        self.close()
        self.picked.emit(None if tag == REMOVE else tag)
