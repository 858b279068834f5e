"""A line of advice on what to do next, with a button that does it."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from reviewer_app.keys import first_key
from reviewer_app.widgets.basic import Line, button, row


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._action: Callable[[], object] | None = None
        self.text = Line()
        self.button = button("", self.act, "primary")
        self.button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = row((self.text, 1), self.button)
        layout.setContentsMargins(12, 5, 6, 5)
        self.setLayout(layout)
        self.hide()

    def act(self) -> None:
        if self._action and self.isVisible():
            self._action()

    def advise(self, text: str, caption: str = "", action: Callable[[], object] | None = None) -> None:
        self._action = action
        self.text.setText(text)
        self.button.setText(f"{caption} ({first_key('advice')})")
        self.button.setVisible(action is not None)
        self.show()
