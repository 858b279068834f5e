"""The menus and shortcuts, made from the table of actions."""

from collections.abc import Callable, Collection

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractSpinBox, QComboBox, QLineEdit, QMainWindow, QPlainTextEdit

from reviewer_app.actions import ACTIONS, Action
from reviewer_app.keys import keys_of
from reviewer_app.look import follow

_TAKES_KEYS = QLineEdit | QPlainTextEdit | QAbstractSpinBox | QComboBox


class Menus(dict[str, QAction]):
    def __init__(self, window: QMainWindow, perform: Callable[[Action], object]) -> None:
        self._window = window
        menus = {title: window.menuBar().addMenu(f"&{title}") for title in dict.fromkeys(a.menu for a in ACTIONS)}
        for action in ACTIONS:
            command = self[action.name] = QAction(action.title, window, autoRepeat=action.repeats)
            command.triggered.connect(lambda _=False, action=action: perform(action))
            menus[action.menu].addAction(command)
            window.addAction(command)
        follow(window, self._bind)

    def _bind(self) -> None:
        for name, command in self.items():
            command.setShortcuts([QKeySequence(key) for key in keys_of(name)])

    def enable(self, workspaces: Collection[str], current: str) -> None:
        """A workspace's keys are off while a field has the focus, so that typing never decides."""
        typing = isinstance(self._window.focusWidget(), _TAKES_KEYS)
        for action in ACTIONS:
            here = action.owner == current and not typing
            self[action.name].setEnabled(not action.owner or (action.owner in workspaces and (action.anywhere or here)))
