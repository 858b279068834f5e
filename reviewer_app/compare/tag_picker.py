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
        tags = [*reversed(used), *USUAL]
        if is_tagged:
            tags.append(REMOVE)
        self.tags = list(dict.fromkeys(tags))
        self.narrow()

    def rows(self, typed: str) -> list[tuple[str, str]]:
        rows = [(tag, "") for tag in matching(self.tags, typed)]
        if typed and typed.casefold() not in map(str.casefold, self.tags):
            rows.append((typed, "new"))
        return rows

    def confirm(self) -> None:
        tag, _note = self.table.cells.rows[self.table.currentIndex().row()]
        self.close()
        self.picked.emit(None if tag == REMOVE else tag)
