"""The list of keys, and changing them."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QKeySequenceEdit, QLineEdit, QWidget

from core.domain.errors import BagwiseError
from reviewer_app import theme
from reviewer_app.actions import ACTIONS, Action
from reviewer_app.keys import keys_of, keys_text, with_keys
from reviewer_app.look import scaled
from reviewer_app.widgets.basic import button, column, holder, label, named, row, scrolling
from reviewer_app.widgets.table import TableView
from reviewer_app.widgets.type_ahead import matching

COLUMNS = 3


def _keys_grid(menu: str, actions: Iterable[Action]) -> QGridLayout:
    grid = QGridLayout()
    grid.setVerticalSpacing(2)
    grid.setHorizontalSpacing(18)
    grid.addWidget(label(menu, "section"), 0, 0)
    for line, action in enumerate(actions, 1):
        grid.addWidget(label(action.title), line, 0)
        grid.addWidget(label(keys_text(action.name), "muted"), line, 1, Qt.AlignmentFlag.AlignRight)
    return grid


class KeysDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        columns = [column(spacing=10) for _ in range(COLUMNS)]
        lines = [0 for _ in columns]
        having_keys = [action for action in ACTIONS if keys_of(action.name)]
        for menu, actions in groupby(having_keys, lambda action: action.menu):
            grid = _keys_grid(menu, actions)
            shortest = lines.index(min(lines))
            columns[shortest].addLayout(grid)
            lines[shortest] += grid.rowCount() + 1
        for each in columns:
            each.addStretch()
        sheet = holder(row(*columns, margin=16, spacing=30))
        self.setLayout(column(scrolling(sheet)))
        self.resize(sheet.sizeHint().boundedTo(self.screen().availableSize()))


class RebindDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Change keys")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(scaled(640), 520)
        self._listed: list[Action] = []
        self.search = named("Find a command", QLineEdit(placeholderText="Find a command, then Enter"))
        self.table = TableView("Commands", empty="Nothing matches.")
        self.error = label(role="error", wrap=True)
        self.key = named("New key", QKeySequenceEdit(maximumSequenceLength=1))
        buttons = (
            button("Clear", lambda: self._give(())),
            button("As usual", lambda: self._give(None)),
            button("Reset all", self._reset),
            button("Close", self.accept),
        )
        footer = row(label("New key"), (self.key, 1), *buttons)
        self.setLayout(column(self.search, (self.table, 1), self.error, footer, margin=16))
        self.search.textChanged.connect(lambda: self._list(0))
        for signal in (self.search.returnPressed, self.table.activated):
            signal.connect(lambda *_: self.key.setFocus())
        self.key.keySequenceChanged.connect(self._pressed)
        self._list(0)

    def _list(self, place: int) -> None:
        titled = {f"{action.menu}: {action.title}": action for action in ACTIONS}
        titles = matching(list(titled), self.search.text())
        self._listed = [titled[title] for title in titles]
        self.table.fill(("Command", "Keys"), [(title, keys_text(titled[title].name, most=3)) for title in titles])
        self.table.selectRow(place)

    def _pressed(self, pressed: QKeySequence) -> None:
        if key := pressed.toString():
            self.table.setFocus()
            self.key.clear()
            if key != "Esc":
                self._give([key])

    def _give(self, keys: Sequence[str] | None) -> None:
        """None gives the command its usual keys again."""
        place = self.table.currentIndex().row()
        if place < 0:
            return
        action = self._listed[place]
        try:
            theme.choose(keys=with_keys(action.name, action.keys if keys is None else keys))
            self.error.clear()
        except BagwiseError as error:
            self.error.setText(str(error))
        self._list(place)

    def _reset(self) -> None:
        theme.choose(keys={})
        self._list(self.table.currentIndex().row())
