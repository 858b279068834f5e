"""A line of advice on what to do next, with a button that does it."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from reviewer_app.widgets.basic import Line, button, row


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._action: Callable[[], object] | None = None
        self.text = Line()
        self.button = button("", lambda: self._action and self._action(), "primary")
        self.button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = row((self.text, 1), self.button)
        layout.setContentsMargins(12, 5, 6, 5)
        self.setLayout(layout)
        self.hide()

    def advise(self, text: str, caption: str = "", action: Callable[[], object] | None = None) -> None:
        self._action = action
        self.text.setText(text)
        self.button.setText(caption)
        self.button.setVisible(action is not None)
        self.show()
