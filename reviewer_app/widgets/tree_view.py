"""A dependency diagram: words on a line, each over its label, with arcs above."""

from collections.abc import Sequence
from itertools import accumulate

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from reviewer_app.theme import colours, entity_colour, faded
from reviewer_app.widgets.basic import paint_message
from reviewer_app.widgets.tree_layout import Arc, SoftEdge, Word

GAP = 9
MARGIN = 10
TALLEST_STEP = 17
SOFT_DEPTH = 26
UNDERLINES = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine


def _percent(word: Word) -> str:
    return f"{word.share:.0%}" if word.share and word.share >= 0.01 else ""


class TreeView(QAbstractScrollArea):
    """A diagram that is too wide first shrinks a little, then scrolls, starting at the entity path."""

    def __init__(self) -> None:
        super().__init__()
        self.words: list[Word] = []
        self.arcs: list[Arc] = []
        self.soft: Sequence[SoftEdge] = ()
        self.message = ""
        self.is_mirrored = False
        self.edges: list[float] = []
        self._scale = 1.0
        self.setAccessibleName("Dependency tree")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumHeight(110)

    def show_tree(self, words: list[Word], arcs: list[Arc], soft: Sequence[SoftEdge] = ()) -> None:
        if self.is_mirrored:
            words = words[::-1]
            last = len(words) - 1
            arcs = [arc._replace(head=last - arc.head, dependent=last - arc.dependent) for arc in arcs]
            soft = [edge._replace(start=last - edge.start, end=last - edge.end) for edge in soft]
        self.words = words
        self.arcs = arcs
        self.soft = soft
        self.message = ""
        self._arrange()

    def show_message(self, message: str) -> None:
        self.show_tree([], [])
        self.message = message

    def _fonts(self) -> tuple[QFont, QFont, QFont]:
        plain = QFont(self.font())
        bold = QFont(self.font())
        small = QFont(self.font())
        for font, change in ((plain, 1), (bold, 1), (small, -1.5)):
            font.setPointSizeF(max((self.font().pointSizeF() + change) * self._scale, 7.5))
        bold.setBold(True)
        return plain, bold, small

    def _arrange(self) -> None:
        room = self.viewport().width()
        for self._scale in (1.0, 0.85):
            plain, bold, small = map(QFontMetricsF, self._fonts())
            widths = [
                max(
                    (bold if word.on_path else plain).horizontalAdvance(word.text),
                    small.horizontalAdvance(word.label),
                    small.horizontalAdvance(_percent(word)),
                )
                + GAP * self._scale
                for word in self.words
            ]
            if sum(widths) + 2 * MARGIN <= room:
                break
        self.edges = list(accumulate(widths, initial=max((room - sum(widths)) / 2, MARGIN)))
        bar = self.horizontalScrollBar()
        bar.setRange(0, max(int(self.edges[-1] + MARGIN - room), 0))
        bar.setPageStep(room)
        path = [place for place, word in enumerate(self.words) if word.on_path]
        entities = [place for place, word in enumerate(self.words) if word.entity is not None]
        for wanted in filter(None, (path, entities)):  # centre on the whole path if it fits
            left = self.edges[wanted[0]]
            right = self.edges[wanted[-1] + 1]
            bar.setValue(int(min((left + right - room) / 2, left - MARGIN)))
            if right - left < room:
                break
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def wheelEvent(self, event: QWheelEvent) -> None:
        bar = self.horizontalScrollBar()
        turn = event.angleDelta()
        bar.setValue(bar.value() - (turn.x() or turn.y()))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.words:
            paint_message(self.viewport(), self.message)
            return
        plain, bold, small = self._fonts()
        line = QFontMetricsF(plain).height()
        c = colours()
        peak = max(word.share or 0 for word in self.words)
        bottom = self.viewport().height() - 2 - (SOFT_DEPTH if self.soft else 0)
        base = bottom - (2.8 if peak else 2) * line
        step = min(TALLEST_STEP, (base - 6) / max((arc.level for arc in self.arcs), default=1))
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(-self.horizontalScrollBar().value(), 0)
            for word, left, right in zip(self.words, self.edges, self.edges[1:]):
                box = QRectF(left, base, right - left, line)
                colour = entity_colour(word.entity) if word.entity is not None else c.text if word.kept else c.muted
                if word.share:
                    painter.fillRect(box.adjusted(2, 0, -2, 0), faded(c.tint, 0.6 * word.share / peak))
                painter.setPen(faded(colour, 1 if word.kept else 0.7))
                painter.setFont(bold if word.on_path else plain)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, word.text)
                if word.entity is not None:
                    painter.setPen(QPen(QColor(colour), 1, UNDERLINES[word.entity]))
                    painter.drawLine(box.bottomLeft() + QPointF(3, 0), box.bottomRight() - QPointF(3, 0))
                painter.setPen(faded(c.accent if word.on_path else c.muted, 1 if word.kept else 0.6))
                painter.setFont(small)
                painter.drawText(box.translated(0, line - 1), Qt.AlignmentFlag.AlignCenter, word.label)
                painter.setPen(QColor(c.text))
                painter.drawText(box.translated(0, 1.8 * line - 1), Qt.AlignmentFlag.AlignCenter, _percent(word))
            for arc in sorted(self.arcs, key=lambda arc: arc.on_path):
                self._draw_arc(painter, arc, base - 1, step)
            for edge in self.soft:
                self._draw_soft_edge(painter, edge, bottom)

    def _draw_soft_edge(self, painter: QPainter, edge: SoftEdge, top: float) -> None:
        """It hangs under the words, and ends in a dot at the word that is attended to."""
        start, end = ((self.edges[place] + self.edges[place + 1]) / 2 for place in (edge.start, edge.end))
        depth = top + 1.3 * min(SOFT_DEPTH, 8 + abs(end - start) / 12)
        colour = faded(colours().flag, 0.45 + edge.weight)
        path = QPainterPath(QPointF(start, top))
        path.cubicTo(start, depth, end, depth, end, top)
        painter.strokePath(path, QPen(colour, 0.8 + 3 * edge.weight))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawEllipse(QPointF(end, top + 1), 3, 3)

    def _draw_arc(self, painter: QPainter, arc: Arc, base: float, step: float) -> None:
        start, end = ((self.edges[place] + self.edges[place + 1]) / 2 for place in (arc.head, arc.dependent))
        direction = 1 if end > start else -1
        start += direction * 5
        top = base - arc.level * step
        bend = direction * min(6, step, abs(end - start) / 2)
        path = QPainterPath(QPointF(start, base))
        path.lineTo(start, top + abs(bend))
        path.quadTo(start, top, start + bend, top)
        path.lineTo(end - bend, top)
        path.quadTo(end, top, end, top + abs(bend))
        path.lineTo(end, base - 4)
        colour = QColor(colours().accent) if arc.on_path else faded(colours().muted, 0.9 if arc.kept else 0.3)
        painter.strokePath(path, QPen(colour, 2.2 if arc.on_path else 1, UNDERLINES[arc.joins_sentences]))
        tip = QPainterPath(QPointF(end, base + 1))
        tip.lineTo(end - 3.5, base - 5)
        tip.lineTo(end + 3.5, base - 5)
        painter.fillPath(tip, colour)
