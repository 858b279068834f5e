"""Constructors that keep users' text plain, and layouts in one call."""

from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """A label that never reads its text as markup."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    widget.setText(text)
    if wrap:  # so that one long word cannot widen its panel
        widget.setMinimumWidth(40)
    return widget


def named[Widget: QWidget](name: str, widget: Widget) -> Widget:
    """With the name that a screen reader says."""
    widget.setAccessibleName(name)
    return widget


def tooltip(text: str) -> str:
    return f"<p style='white-space: pre-wrap'>{escape(text)}</p>" if text else ""


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)


class Line(QLabel):
    """One line of plain text that shortens itself, and never changes its panel's size."""

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.split()))
        self.setToolTip(tooltip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            painter.drawText(self.rect(), self.alignment(), shown)


def button(text: str, action: Callable[[], object], role: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.setAutoDefault(role == "primary")
    widget.clicked.connect(lambda: action())
    return widget


def dialog_buttons(dialog: QDialog, caption: str) -> QDialogButtonBox:
    """Cancel, and a default button that accepts."""
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    accept = buttons.addButton(caption, QDialogButtonBox.ButtonRole.AcceptRole)
    accept.setDefault(True)
    set_role(accept, "primary")
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


def choice_box(name: str, options: Iterable[tuple[str, Any]] = ()) -> QComboBox:
    """A drop-down of (text, value) whose width does not depend on its longest text."""
    box = QComboBox()
    box.setAccessibleName(name)
    box.setToolTip(name)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # after a click, keys must not go on choosing in it
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(6)
    set_options(box, options)
    return box


def set_options(box: QComboBox, options: Iterable[tuple[str, Any]]) -> None:
    """Replace the options, keeping the chosen one if it is still there."""
    chosen = box.currentData()
    was_empty = box.count() == 0
    box.clear()
    for text, value in options:
        box.addItem(text, value)
    box.view().setMinimumWidth(min(box.view().sizeHintForColumn(0) + 30, 640))
    if not was_empty:
        choose(box, chosen)


def choose(box: QComboBox, value: Any) -> None:
    box.setCurrentIndex(next((i for i in range(box.count()) if box.itemData(i) == value), 0))


def _fill[Box: QBoxLayout](layout: Box, parts: Sequence[Part], margin: int, spacing: int) -> Box:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout


def row(*parts: Part, margin: int = 0, spacing: int = 8) -> QHBoxLayout:
    """Parts side by side. None is a spring, and (part, n) stretches."""
    return _fill(QHBoxLayout(), parts, margin, spacing)


def column(*parts: Part, margin: int = 0, spacing: int = 8) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, margin, spacing)


def card(layout: QLayout, name: str = "card") -> QFrame:
    frame = QFrame()
    frame.setObjectName(name)
    frame.setLayout(layout)
    return frame


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def paint_message(widget: QWidget, text: str) -> None:
    with QPainter(widget) as painter:
        painter.setPen(widget.palette().placeholderText().color())
        painter.drawText(
            widget.rect().adjusted(16, 8, -16, -8), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text
        )


def scrolling(widget: QWidget) -> QScrollArea:
    """Scroll bars appear only when large text leaves too little room."""
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(widget)
    area.viewport().setAutoFillBackground(False)
    widget.setAutoFillBackground(False)
    return area


def tab_widget(name: str) -> QTabWidget:
    tabs = named(name, QTabWidget())
    tabs.tabBar().setAccessibleName(name)
    return tabs
