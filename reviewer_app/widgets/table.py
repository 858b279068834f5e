"""A read-only table of plain values."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QKeyEvent, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QTableView,
)

from core.api.workbench.drawing import UNAVAILABLE, shown
from reviewer_app.look import follow, scaled
from reviewer_app.widgets.basic import paint_message, tooltip

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()


def plain_view(view: QTableView, name: str) -> None:
    """Whole-row selection, with no grid and no row numbers."""
    view.setAccessibleName(name)
    view.setShowGrid(False)
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)
    view.verticalHeader().hide()
    view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)


class _Cells(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.headers: Sequence[str] = ()
        self.rows: Sequence[Sequence[Any]] = ()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return self._alignment(section)
        return self.headers[section] if role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        value = self.rows[index.row()][index.column()]
        if role == Qt.ItemDataRole.DisplayRole:
            return None if value is None else shown(value)
        if role == Qt.ItemDataRole.ToolTipRole and isinstance(value, str):
            return tooltip(value)
        return self._alignment(index.column()) if role == Qt.ItemDataRole.TextAlignmentRole else None

    def _alignment(self, section: int) -> Qt.AlignmentFlag:
        """A column that holds figures is set to the right."""
        is_text = all(isinstance(row[section], str) and row[section] != UNAVAILABLE for row in self.rows[:40])
        return (Qt.AlignmentFlag.AlignLeft if is_text else Qt.AlignmentFlag.AlignRight) | Qt.AlignmentFlag.AlignVCenter


class TableView(QTableView):
    """A small read-only table. The `wide` column takes the spare room; `empty` shows when there are no rows."""

    def __init__(self, name: str, wide: int = 0, empty: str = "") -> None:
        super().__init__()
        plain_view(self, name)
        self.cells = _Cells()
        self.wide = wide
        self.empty = empty
        self._natural = 0
        self.setModel(self.cells)
        self.horizontalHeader().setResizeContentsPrecision(60)
        self.horizontalHeader().setHighlightSections(False)
        self.setProperty("framed", True)
        self._narrowest = 0
        follow(self, self._fit)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter does what a click does."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.clicked.emit(self.currentIndex())
            self.activated.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def fill(self, headers: Sequence[str], rows: Sequence[Sequence[Any]], narrowest: int = 0) -> None:
        self.cells.beginResetModel()
        self.cells.headers = headers
        self.cells.rows = rows
        self.cells.endResetModel()
        self.horizontalHeader().setVisible(bool(rows))
        self._narrowest = narrowest
        self._fit()

    def _fit(self) -> None:
        header = self.horizontalHeader()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.resizeColumnsToContents()
        for section in range(header.count()):
            header.resizeSection(section, min(max(header.sectionSize(section) + 8, self._narrowest), scaled(260)))
        self._natural = min(header.sectionSize(self.wide), scaled(190))
        self._spread()

    def _spread(self) -> None:
        header = self.horizontalHeader()
        if self.wide < header.count():
            spare = self.viewport().width() - header.length() + header.sectionSize(self.wide)
            header.resizeSection(self.wide, max(spare, self._natural))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._spread()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.cells.rows:
            paint_message(self.viewport(), self.empty)
