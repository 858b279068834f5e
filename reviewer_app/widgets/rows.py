"""A one-column list whose rows are painted on demand, however many there are."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QRect, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractItemView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from reviewer_app.look import follow
from reviewer_app.theme import colours
from reviewer_app.widgets.basic import paint_message, tooltip
from reviewer_app.widgets.table import ROOT, Index, plain_view

_ONE_LINE = int(Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine)


class PaintedRows(QTableView):
    """A table view, since a list view would measure every row. Its owner decides which row is current."""

    picked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        plain_view(self, name)
        self.count = 0
        self.current = -1
        self.message = ""
        self._rows = _Rows(self)
        self.setModel(self._rows)
        self.setItemDelegate(_Painter(self))
        self.horizontalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAutoScroll(False)

    def size_rows(self, lines: int, padding: int) -> None:
        follow(self, lambda: self.verticalHeader().setDefaultSectionSize(lines * self.fontMetrics().height() + padding))

    def paint_row(self, painter: QPainter, area: QRect, row: int) -> None:
        raise NotImplementedError

    def describe(self, row: int) -> str:
        """The row in words, for its tooltip and for screen readers."""
        raise NotImplementedError

    def set_count(self, count: int) -> None:
        self._rows.beginResetModel()
        self.count = count
        self.current = -1
        self._rows.endResetModel()

    def set_current(self, row: int) -> None:
        self.current = row
        if row >= 0:
            self.updateGeometries()
            self.scrollTo(self._rows.index(min(row + 1, self.count - 1)))
            self.scrollTo(self._rows.index(row))
            self.setCurrentIndex(self._rows.index(row))
        self.viewport().update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        row = self.rowAt(int(event.position().y()))
        if row >= 0:
            self.picked.emit(row)

    def keyboardSearch(self, search: str) -> None:
        """Typing must not start Qt's search, which would read every row."""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.count:
            paint_message(self.viewport(), self.message)


class _Rows(QAbstractListModel):
    def __init__(self, view: PaintedRows) -> None:
        super().__init__(view)
        self.view = view

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.view.count

    def data(self, index: Index, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return self.view.describe(index.row())
        return tooltip(self.view.describe(index.row())) if role == Qt.ItemDataRole.ToolTipRole else None


class _Painter(QStyledItemDelegate):
    def __init__(self, view: PaintedRows) -> None:
        super().__init__(view)
        self.view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        area: QRect = option.rect
        painter.save()
        if index.row() == self.view.current:
            painter.fillRect(area, QColor(colours().selected))
            painter.fillRect(area.left(), area.top(), 3, area.height(), QColor(colours().accent))
        painter.fillRect(area.left(), area.bottom(), area.width(), 1, QColor(colours().window))
        self.view.paint_row(painter, area, index.row())
        painter.restore()


def draw_text(
    painter: QPainter, area: QRect, text: str, colour: str, side: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft
) -> None:
    """One line, shortened to fit."""
    painter.setPen(QColor(colour))
    painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, area.width())
    painter.drawText(area, int(side) | _ONE_LINE, shown)
