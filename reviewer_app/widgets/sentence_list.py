"""The open bag's sentences, each with its attention bar, its flag or decision, and its word tints."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRect, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QResizeEvent, QTextLayout
from PySide6.QtWidgets import QAbstractItemView

from core.api.workbench.evidence import attention_legend, flag_text, saliency_method, word_saliency
from core.api.workbench.sentences import OpenBag
from core.domain.labels import listed
from reviewer_app.look import follow, scaled
from reviewer_app.theme import colours
from reviewer_app.widgets.marked_text import as_shown, lay_out
from reviewer_app.widgets.rows import PaintedRows, draw_text
from reviewer_app.words import choice_text, decision_text

BAR = 46
PADDING = 7


def percent(weight: float) -> str:
    return f"{weight:.0%}" if weight >= 0.0095 else f"{weight:.1%}" if weight >= 0.0005 else "0%"


class SentenceList(PaintedRows):
    rows_moved = Signal()
    indent = 66

    def __init__(self) -> None:
        self.bag: OpenBag | None = None
        self._layouts: dict[int, QTextLayout] = {}
        self._fitting = False
        super().__init__("Sentences of the bag")
        self.saliency: str | None = "label"
        """What the tints argue for: "label", "suggestion" or nothing."""
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.size_rows(4, 12)
        follow(self, self.relayout, at_once=False)
        self.verticalScrollBar().valueChanged.connect(self._fit_visible)

    def show_bag(self, bag: OpenBag | None, cursor: int) -> None:
        if bag is not self.bag:
            self.bag = bag
            self._layouts.clear()
            self.set_count(len(bag) if bag else 0)
            self.verticalScrollBar().setValue(0)
        if bag:
            # The rows that share the screen with the cursor must have their real heights before scrolling.
            room = self.viewport().height()
            for place in range(min(cursor + 1, len(bag) - 1), -1, -1):
                room -= self._fit(place)
                if room < 0 and place < cursor:
                    break
            self.set_current(cursor)
        self._fit_visible()

    def step(self, step: int) -> None:
        self.show_bag(self.bag, min(max(self.current + step, 0), self.count - 1))

    def legend(self) -> str:
        """What the bars and the current sentence's tints stand for."""
        bag = self.bag
        if not bag or not bag.run or bag.rows[self.current] < 0:
            return ""
        bars = attention_legend(bag.run, bag.relation)
        method = (
            saliency_method(bag.run, bag.rows[self.current], self.saliency == "suggestion") if self.saliency else ""
        )
        return f"{bars} · tints: {method}" if method else bars

    def relayout(self) -> None:
        self._layouts.clear()
        self.step(0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._layouts.clear()
        self.step(0)

    @property
    def gutter(self) -> int:
        return scaled(self.indent)

    def visible_rows(self) -> list[tuple[int, int, int]]:
        """Each row on screen, with its top and its height."""
        rows = []
        place = self.rowAt(0)
        while 0 <= place < self.count:
            top = self.rowViewportPosition(place)
            if top >= self.viewport().height():
                break
            rows.append((place, top, self._fit(place)))
            place += 1
        return rows

    def _fit_visible(self) -> None:
        if not self._fitting:
            self._fitting = True
            self.visible_rows()
            self._fitting = False
            self.rows_moved.emit()

    def _fit(self, place: int) -> int:
        under = self.fontMetrics().height() if self.status(place) else 0
        height = int(self.text_layout(place).boundingRect().height()) + under + 2 * PADDING + 2
        if self.rowHeight(place) != height:
            self.setRowHeight(place, height)
        return height

    def text_layout(self, place: int) -> QTextLayout:
        assert self.bag
        if place not in self._layouts:
            if len(self._layouts) > 300:
                self._layouts.clear()
            saliency: Sequence[float] = []
            run = self.bag.run
            row = self.bag.rows[place]
            if run and row >= 0 and self.saliency:
                saliency = word_saliency(run, row, self.saliency == "suggestion")
            font = QFont(self.font())
            font.setPointSizeF(font.pointSizeF() + 1.5)
            width = self.viewport().width() - self.gutter - PADDING
            self._layouts[place] = lay_out(as_shown(self.bag.sentence(place)), saliency, font, width)
        return self._layouts[place]

    def describe(self, row: int) -> str:
        assert self.bag
        opinion = self.bag.opinion(row)
        status = self.status(row) or ("", "")
        return "\n".join(
            [self.bag.sentence(row).text, status[0], *(f.reason for f in (opinion.findings if opinion else ()))]
        )

    def status(self, place: int) -> tuple[str, str] | None:
        """The line under a sentence, and its colour."""
        assert self.bag
        c = colours()
        decision = self.bag.decision(place)
        opinion = self.bag.opinion(place)
        labels = self.bag.sentence(place).labels
        if self.bag.is_blind:
            return (f"✓ {choice_text(decision.choice)}", c.done) if decision else ("undecided", c.muted)
        own = "" if labels == self.bag.bag.labels else f" · distant: {listed(labels)}"
        if self.bag.sentence(place).guessed:
            own += " · an entity occurs twice: check the spans"
        others = self.bag.others_on(place)
        if self.bag.hides(place):
            return f"undecided · others' choices show once you have made yours{own}", c.muted
        own += "".join(f" · {each.annotator}: {choice_text(each.choice)}" for each in others[:3])
        if len(others) > 3:
            own += f" · and {len(others) - 3} more"
        if decision:
            note = f" · {decision.choice.note}" if decision.choice.note else ""
            sign, colour = ("?", c.muted) if decision.outcome == "unsure" else ("✓", c.done)
            return f"{sign} {decision_text(decision)}{own}{note}", colour
        doubt = 0 if self.bag.doubts is None else self.bag.doubts[place]
        flag = flag_text(opinion) if opinion else ""
        parts = []
        if doubt >= 0.5:
            parts.append(f"{doubt:.0%} suspect")
        if flag:
            parts.append(flag)
        if doubt >= 0.5 or (opinion and opinion.is_flagged):
            return f"⚑ {' · '.join(parts)}{own}", c.flag
        return (flag or "undecided") + own, c.muted

    def paint_row(self, painter: QPainter, area: QRect, row: int) -> None:
        assert self.bag
        bag = self.bag
        c = colours()
        line = self.fontMetrics().height()
        if bag.relation and bag.rows[row] >= 0:
            column = bag.relations.index(bag.relation)
            weight = float(bag.attention[row, column])
            bar = scaled(BAR)
            track = QRect(area.left() + 11, area.top() + PADDING + 6, bar, 7)
            painter.fillRect(track, QColor(c.line))
            track.setWidth(max(round(bar * weight / bag.peaks[column]), 1))
            painter.fillRect(track, QColor(c.accent))
            draw_text(painter, QRect(track.left(), track.bottom() + 3, bar + 6, line), percent(weight), c.muted)
        painter.setPen(QColor(c.text))
        self.text_layout(row).draw(painter, QPointF(area.left() + self.gutter, area.top() + PADDING))
        status = QRect(
            area.left() + self.gutter, area.bottom() - PADDING - line + 2, area.width() - self.gutter - PADDING, line
        )
        if said := self.status(row):
            draw_text(painter, status, *said)
