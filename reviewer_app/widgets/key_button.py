"""A button that shows the key which presses it."""

from collections.abc import Callable

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton

from reviewer_app.keys import BY_NAME, first_key
from reviewer_app.look import follow, scaled
from reviewer_app.theme import colours, faded
from reviewer_app.widgets.basic import tooltip
from reviewer_app.widgets.rows import draw_text


class KeyButton(QAbstractButton):
    """A choice with its key, and optionally a probability as a figure and a bar."""

    def __init__(self, name: str, text: str, action: Callable[[], object], strong: bool = False) -> None:
        """`name` is that of its command."""
        super().__init__()
        self.name = name
        self.strong = strong
        follow(self, self._learn_key)
        self.caption = text
        self.amount: float | None = None
        self.setAccessibleName(text or BY_NAME[name].title)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.clicked.connect(lambda: action())

    def _learn_key(self) -> None:
        self.key = first_key(self.name)
        self.setAccessibleDescription(f"Key: {self.key}" if self.key else "")
        self.update()

    def show_choice(self, caption: str, amount: float | None = None, detail: str = "", enabled: bool = True) -> None:
        self.caption = caption
        self.amount = amount
        self.setAccessibleName(caption or BY_NAME[self.name].title)
        self.setToolTip(tooltip(detail))
        self.setEnabled(enabled)
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(scaled(100), self.fontMetrics().height() + (14 if self.strong else 7))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        c = colours()
        area = self.rect()
        live = self.isEnabled()
        if not self.caption:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            if live and (self.strong or self.underMouse()):
                painter.setBrush(QColor(c.selected))
                painter.drawRoundedRect(area, 5, 5)
            height = self.fontMetrics().height() + 1
            cap = QRect(
                4, (area.height() - height) // 2, max(self.fontMetrics().horizontalAdvance(self.key) + 8, 20), height
            )
            text = area.adjusted(cap.right() + 8, 0, -6, 0)
            if self.amount is not None and not self.strong:
                painter.setBrush(faded(c.accent, 0.5))
                painter.drawRect(text.left(), area.bottom() - 1, round(text.width() * self.amount), 2)
            painter.setBrush(QColor(c.window))
            painter.setPen(QColor(c.line))
            painter.drawRoundedRect(cap, 4, 4)
            draw_text(painter, cap, self.key, c.text if live else c.muted, Qt.AlignmentFlag.AlignHCenter)
            if self.amount is not None:
                draw_text(painter, text, f"{self.amount:.2f}", c.muted, Qt.AlignmentFlag.AlignRight)
                text.adjust(0, 0, -self.fontMetrics().horizontalAdvance("0.00 "), 0)
            font = self.font()
            font.setBold(self.strong and live)
            painter.setFont(font)
            draw_text(painter, text, self.caption, c.text if live else c.muted)
