"""A table of results, whose cells can carry bars or shading."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from core.api.workbench.drawing import UNAVAILABLE, Grid
from reviewer_app.widgets.table import Index, TableView


class Fill(NamedTuple):
    """From `start` to `end`, as shares of the cell's width."""

    start: float
    end: float
    colour: QColor


class GridTable(TableView):
    def __init__(self, name: str, empty: str = "") -> None:
        super().__init__(name, empty=empty)
        self.grid: Grid | None = None
        self.fills: Callable[[int, int], Fill | None] = lambda row, column: None
        self.setItemDelegate(_Filler(self))
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)

    def show_grid(self, grid: Grid | None, narrowest: int = 0) -> None:
        self.grid = grid
        self.wide = 0
        rows = [[UNAVAILABLE if cell is None else cell for cell in row] for row in grid.rows] if grid else []
        self.fill(grid.headers if grid else (), rows, narrowest)


class _Filler(QStyledItemDelegate):
    def __init__(self, table: GridTable) -> None:
        super().__init__(table)
        self.table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        fill = self.table.fills(index.row(), index.column())
        if fill and abs(fill.end - fill.start) >= 0.005:
            cell = QRectF(option.rect).adjusted(2, 2, -1, -2)
            left, right = (cell.left() + share * cell.width() for share in sorted((fill.start, fill.end)))
            painter.fillRect(QRectF(left, cell.top(), right - left, cell.height()), fill.colour)
