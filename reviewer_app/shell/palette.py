"""The command palette."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from reviewer_app.actions import ACTIONS
from reviewer_app.keys import keys_text
from reviewer_app.widgets.type_ahead import TypeAhead, matching


class Palette(TypeAhead):
    def __init__(self, parent: QWidget, actions: dict[str, QAction]) -> None:
        super().__init__(parent, "Commands", "Enter runs the command · Esc cancels")
        self._actions = actions
        enabled = [action for action in ACTIONS if actions[action.name].isEnabled()]
        self._available = {f"{action.menu}: {action.title}": action for action in enabled}
        self.narrow()

    def rows(self, typed: str) -> list[tuple[str, str]]:
        return [(title, keys_text(self._available[title].name)) for title in matching(list(self._available), typed)]

    def confirm(self) -> None:
        if rows := self.table.cells.rows:
            title, _keys = rows[self.table.currentIndex().row()]
            action = self._available[title]
            self.close()
            self._actions[action.name].trigger()
