"""The sentence-by-relation attention heatmap, whose rows line up with the sentences beside it."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QHelpEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QToolTip

from core.api.workbench.sentences import HEATMAP_RELATIONS
from core.domain.labels import short, spoken
from reviewer_app.look import follow, scaled
from reviewer_app.theme import colours
from reviewer_app.widgets.basic import tooltip
from reviewer_app.widgets.rows import draw_text
from reviewer_app.widgets.sentence_list import SentenceList

CELL = 25


class Heatmap(pg.GraphicsView):
    """Scene coordinates are pixels. Colour is relative to the column's largest weight; figures are per cent."""

    relation_picked = Signal(str)

    def __init__(self, sentences: SentenceList) -> None:
        super().__init__(background=None)
        self.sentences = sentences
        self.rows: list[tuple[int, int, int]] = []
        self.top = 0
        self.image = pg.ImageItem(axisOrder="row-major")
        self.addItem(self.image)
        follow(self, self._fit)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName("Attention by sentence and relation")
        sentences.rows_moved.connect(self.refresh)

    def _fit(self) -> None:
        """With large text the sentences need the room more, so the cells grow at half the pace."""
        self.cell = (CELL + scaled(CELL)) // 2
        self.setFixedWidth(self.cell * HEATMAP_RELATIONS + 8)

    def refresh(self) -> None:
        bag = self.sentences.bag
        c = colours()
        self.setBackground(c.base)
        self.top = self.mapFromGlobal(self.sentences.viewport().mapToGlobal(QPoint(0, 0))).y()
        self.rows = self.sentences.visible_rows() if bag and bag.relations else []
        self.image.setVisible(bool(self.rows))
        if bag and self.rows:
            places, tops, heights = np.array(self.rows).T
            pixels = np.repeat(bag.attention[places] / bag.peaks, heights, axis=0)[-tops[0] :][
                : self.height() - self.top
            ]
            shades = pg.ColorMap([0, 1], [c.window, c.accent]).getLookupTable(nPts=64)
            self.image.setImage(pixels, levels=(0, 1), lut=shades)
            self.image.setRect(QRectF(0, self.top, self.cell * len(bag.relations), len(pixels)))
        self.viewport().update()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if event is not None:
            self.refresh()

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        bag = self.sentences.bag
        c = colours()
        if not bag or not self.rows:
            return
        font = QFont(self.font())
        font.setPointSizeF(font.pointSizeF() * self.cell / scaled(CELL) - 1.5)
        for column, relation in enumerate(bag.relations):
            font.setBold(relation == bag.relation)
            painter.save()
            painter.setFont(font)
            painter.translate(column * self.cell, self.top - 4)
            painter.rotate(-90)
            draw_text(
                painter, QRect(0, 0, self.top - 6, self.cell), short(relation), c.text if font.bold() else c.muted
            )
            painter.restore()
            painter.fillRect(column * self.cell + self.cell - 1, self.top, 1, self.height(), QColor(c.base))
        font.setBold(False)
        painter.setFont(font)
        painter.setClipRect(0, self.top, self.width(), self.height())
        for place, top, height in self.rows:
            painter.fillRect(0, self.top + top + height - 1, self.width(), 1, QColor(c.base))
            for column, weight in enumerate(bag.attention[place].tolist()):
                colour = c.on_accent if weight / bag.peaks[column] > 0.6 else c.text
                cell = QRect(column * self.cell, self.top + top, self.cell - 1, height)
                draw_text(painter, cell, f"{100 * weight:.0f}", colour, Qt.AlignmentFlag.AlignHCenter)

    def _relation_at(self, x: float) -> str | None:
        relations = self.sentences.bag.relations if self.sentences.bag else []
        return relations[int(x // self.cell)] if 0 <= x // self.cell < len(relations) else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if relation := self._relation_at(event.position().x()):
            self.relation_picked.emit(relation)

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return bool(super().viewportEvent(event))
        if relation := self._relation_at(event.pos().x()):
            text = (
                f"Each sentence's share of the bag's attention for {spoken(relation)}, in per cent. Click for its bars."
            )
            QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return bool(super().viewportEvent(event))
