"""A pop-up list that narrows as one types."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QWidget

from core.domain.accents import caseless
from reviewer_app.look import scaled
from reviewer_app.widgets.basic import Line, column
from reviewer_app.widgets.table import TableView


def matching(names: Sequence[str], typed: str) -> list[str]:
    """The names that hold every typed word: an exact one first, then those where it starts a word."""
    words = caseless(typed).replace("_", " ").split()

    def spaced(name: str) -> str:
        return " ".join("".join(c if c.isalnum() else " " for c in caseless(name)).split())

    matches = [name for name in names if all(word in caseless(name) for word in words)]
    return sorted(
        matches, key=lambda name: (spaced(name) != spaced(typed), f" {spaced(typed)}" not in f" {spaced(name)}")
    )


class TypeAhead(QFrame):
    """A pop-up takes the keyboard at once, so that no fast keystroke reaches the workspace behind it."""

    def __init__(self, parent: QWidget, title: str, hint: str) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setObjectName("card")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.heading = Line("section")
        self.hint = Line("muted")
        self.field = QLineEdit()
        self.heading.setText(title)
        self.hint.setText(hint)
        self.field.setAccessibleName(title)
        self.table = TableView("Matches", empty="Nothing matches.")
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(self.heading, self.field, self.table, self.hint, margin=10))
        self.resize(scaled(620), scaled(300))
        window = parent.window()
        self.move(window.mapToGlobal(QPoint((window.width() - self.width()) // 2, window.height() - self.height())))
        self.field.installEventFilter(self)
        self.field.textChanged.connect(self.narrow)
        self.table.clicked.connect(self.confirm)
        self.field.setFocus()

    def rows(self, typed: str) -> list[tuple[str, str]]:
        raise NotImplementedError

    def confirm(self) -> None:
        raise NotImplementedError

    def mark(self) -> None:
        """Tab was pressed."""

    def narrow(self) -> None:
        self.table.fill(("", ""), self.rows(self.field.text().strip()))
        self.table.horizontalHeader().hide()
        self.table.selectRow(0)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return False
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        key = event.key()
        keys = Qt.Key
        if event.type() != QEvent.Type.KeyPress:
            return False
        if key in (keys.Key_Up, keys.Key_Down, keys.Key_PageUp, keys.Key_PageDown):
            QApplication.sendEvent(self.table, event)
        elif key in (keys.Key_Return, keys.Key_Enter):
            self.confirm()
        elif key == keys.Key_Tab:
            self.mark()
        elif key == keys.Key_Escape:
            self.close()
        else:
            return False
        return True
