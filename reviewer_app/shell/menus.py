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
        titles = dict.fromkeys(action.menu for action in ACTIONS)
        menus = {title: window.menuBar().addMenu(f"&{title}") for title in titles}
        for action in ACTIONS:
            command = QAction(action.title, window, autoRepeat=action.repeats)
            self[action.name] = command
            command.triggered.connect(lambda _=False, action=action: perform(action))
            menus[action.menu].addAction(command)
            window.addAction(command)
        follow(window, self._bind)

    def _bind(self) -> None:
        for name, command in self.items():
            command.setShortcuts([QKeySequence(key) for key in keys_of(name)])

    def enable(self, workspaces: Collection[str], current: str) -> None:
        """A workspace's keys are off while a field has the focus, so that typing never decides."""
        is_typing = isinstance(self._window.focusWidget(), _TAKES_KEYS)
        for action in ACTIONS:
            if not action.owner:
                is_enabled = True
            elif action.owner not in workspaces:
                is_enabled = False
            else:
                is_enabled = action.anywhere or (action.owner == current and not is_typing)
            self[action.name].setEnabled(is_enabled)
