"""The command palette, and the list of keys."""

from itertools import groupby

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from reviewer_app.actions import ACTIONS
from reviewer_app.widgets.basic import column, label, row
from reviewer_app.widgets.type_ahead import TypeAhead, matching


def _keys(keys: tuple[str, ...]) -> str:
    return "  or  ".join(QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText) for key in keys[:2])


class Palette(TypeAhead):
    def __init__(self, parent: QWidget, actions: dict[str, QAction]) -> None:
        super().__init__(parent, "Commands", "Enter runs the command · Esc cancels")
        self._actions = actions
        self._available = {f"{a.menu}: {a.title}": a for a in ACTIONS if actions[a.name].isEnabled()}
        self.narrow()

    def rows(self, typed: str) -> list[tuple[str, str]]:
        return [(title, _keys(self._available[title].keys)) for title in matching(list(self._available), typed)]

    def confirm(self) -> None:
        if rows := self.table.cells.rows:
            action = self._available[rows[self.table.currentIndex().row()][0]]
            self.close()
            self._actions[action.name].trigger()


class KeysDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        columns, lines = [column(spacing=14) for _ in range(3)], [0, 0, 0]
        for menu, actions in groupby((action for action in ACTIONS if action.keys), lambda action: action.menu):
            grid = QGridLayout()
            grid.setVerticalSpacing(3)
            grid.setHorizontalSpacing(18)
            grid.addWidget(label(menu, "section"), 0, 0)
            for line, action in enumerate(actions, 1):
                grid.addWidget(label(action.title), line, 0)
                grid.addWidget(label(_keys(action.keys), "muted"), line, 1, Qt.AlignmentFlag.AlignRight)
            columns[shortest := lines.index(min(lines))].addLayout(grid)
            lines[shortest] += grid.rowCount() + 1
        for each in columns:
            each.addStretch()
        self.setLayout(row(*columns, margin=20, spacing=36))
