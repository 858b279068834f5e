"""A list of bags that holds their ids, and reads only the page on screen."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter

from core.api.workbench.sentences import BagSource
from core.domain.labels import listed, spoken
from core.domain.plurals import counted
from core.domain.records import Bag
from reviewer_app.look import scaled
from reviewer_app.theme import colours
from reviewer_app.widgets.rows import PaintedRows, draw_text
from reviewer_app.words import pair_text

PAGE = 32


class BagRows(PaintedRows):
    def __init__(self, name: str, source: BagSource) -> None:
        super().__init__(name)
        self.ids = np.zeros(0, dtype=np.int64)
        self._page = lru_cache(maxsize=16)(lambda page: source.bags(self.ids[page * PAGE : (page + 1) * PAGE].tolist()))
        self.size_rows(2, 10)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def set_bags(self, ids: np.ndarray) -> None:
        self.ids = ids
        self._page.cache_clear()
        self.set_count(len(ids))

    def bag(self, row: int) -> Bag:
        return self._page(row // PAGE)[int(self.ids[row])]

    def sign(self, row: int) -> tuple[str, str]:
        """A symbol before the pair, and its colour."""
        return "", colours().text

    def caption(self, row: int) -> str:
        return f"{listed(self.bag(row).labels)} · {self.bag(row).split}"

    def figure(self, row: int) -> str:
        return f"{self.bag(row).size:,}"

    def describe(self, row: int) -> str:
        bag = self.bag(row)
        labels = ", ".join(map(spoken, bag.labels))
        return f"{pair_text(bag)}\nDistant: {labels}\n{bag.split}: {counted(bag.size, 'sentence')}"

    def paint_row(self, painter: QPainter, area: QRect, row: int) -> None:
        c = colours()
        figure = self.figure(row)
        first = QRect(
            area.left() + 8 + scaled(18), area.top() + 4, area.width() - 14 - scaled(18), area.height() // 2 - 4
        )
        second = first.translated(0, first.height())
        draw_text(painter, QRect(area.left() + 8, first.top(), scaled(18), first.height()), *self.sign(row))
        draw_text(painter, first, pair_text(self.bag(row)), c.text)
        draw_text(painter, second, figure, c.muted, Qt.AlignmentFlag.AlignRight)
        second.adjust(0, 0, -painter.fontMetrics().horizontalAdvance(figure) - 8, 0)
        draw_text(painter, second, self.caption(row), c.muted)
