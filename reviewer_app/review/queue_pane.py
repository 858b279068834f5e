"""The left pane: filters, the queue of bags, and the counts of decisions."""

from functools import lru_cache

from PySide6.QtCore import QRect, Qt, QTimer, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QLineEdit, QWidget

from core.outputs import rows_of
from core.queue import Filter
from core.records import Bag, Tally
from core.review import spoken
from core.wording import outcomes
from reviewer_app.review.rows import PaintedRows, draw_text
from reviewer_app.review.state import Reviewer
from reviewer_app.review.words import listed
from reviewer_app.theme import colours
from reviewer_app.widgets.basic import Line, card, choice_box, choose, column, row, set_options
from reviewer_app.widgets.marked_text import entity_name

VIEWS = {"flagged": "Flagged", "relabelled": "Relabelled", "all": "All bags", "decided": "Decided", "unsure": "Unsure"}
PAGE = 32


def pair_text(bag: Bag) -> str:
    return " → ".join(map(entity_name, bag.names))


class BagList(PaintedRows):
    def __init__(self, reviewer: Reviewer) -> None:
        super().__init__("Queue of bags")
        self.reviewer, self._queue = reviewer, reviewer.queue
        self._page = lru_cache(maxsize=16)(self._read_page)
        self.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().height() + 10)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def refresh(self) -> None:
        if self._queue is not self.reviewer.queue:
            self._queue = self.reviewer.queue
            self._page.cache_clear()
            self.set_count(len(self._queue.bags))
        self.set_current(-1 if self.reviewer.position is None else self.reviewer.position)

    def _read_page(self, page: int) -> list[tuple[Bag, int]]:
        ids, run = self._queue.bags[page * PAGE : (page + 1) * PAGE].tolist(), self.reviewer.run
        bags = self.reviewer.project.corpus.bags(ids)
        flags = (
            [run.outputs.bags["flags"][r] if r >= 0 else 0 for r in rows_of(run.outputs.bags, ids)]
            if run
            else [0] * len(ids)
        )
        return [(bags[id_], int(count)) for id_, count in zip(ids, flags)]

    def describe(self, row: int) -> str:
        bag, flags = self._page(row // PAGE)[row % PAGE]
        labels = ", ".join(map(spoken, bag.labels))
        return f"{pair_text(bag)}\n{labels}\n{bag.split}: {bag.size:,} sentences, {flags:,} flagged"

    def paint_row(self, painter: QPainter, area: QRect, row: int) -> None:
        (bag, flags), c = self._page(row // PAGE)[row % PAGE], colours()
        first = QRect(area.left() + 26, area.top() + 4, area.width() - 32, area.height() // 2 - 4)
        second = first.translated(0, first.height())
        sign = QRect(area.left() + 8, first.top(), 18, first.height())
        if self._queue.done[row]:
            draw_text(painter, sign, "✓", c.done)
        elif flags:
            draw_text(painter, sign, "⚑", c.flag)
        draw_text(painter, first, pair_text(bag), c.text)
        count = f"{flags:,} of {bag.size:,}" if flags else f"{bag.size:,}"
        draw_text(painter, second, count, c.muted, Qt.AlignmentFlag.AlignRight)
        room = second.adjusted(0, 0, -painter.fontMetrics().horizontalAdvance(count) - 8, 0)
        draw_text(painter, room, f"{listed(bag.labels)} · {bag.split}", c.muted)


class QueuePane(QWidget):
    filter_changed = Signal()
    left = Signal()
    """The user is done with the filters, and the keys should decide again."""

    def __init__(self, reviewer: Reviewer) -> None:
        super().__init__()
        self.search = QLineEdit(placeholderText="Search sentences  ( / )", clearButtonEnabled=True)
        self.search.setAccessibleName("Search sentences")
        self.view = choice_box("Which sentences to stop at", [(text, view) for view, text in VIEWS.items()])
        self.split = choice_box("Split")
        self.relation = choice_box("Distant label")
        self.run = choice_box("The run whose flags and suggestions are shown")
        self.bags = BagList(reviewer)
        self.size_line, self.tally_line, self.outcomes_line = Line("muted"), Line(), Line("muted")
        self.setLayout(
            column(
                self.search,
                row(self.view, self.split, spacing=6),
                row(self.relation, self.run, spacing=6),
                (card(column(self.bags, margin=1)), 1),
                column(self.size_line, self.tally_line, self.outcomes_line, spacing=0),
                spacing=6,
            )
        )
        self._pause = QTimer(self, singleShot=True, interval=150)
        self._pause.timeout.connect(self.filter_changed)
        self.search.textChanged.connect(lambda: self._pause.start())
        self.search.returnPressed.connect(self._confirm_search)
        for box in (self.view, self.split, self.relation):
            box.activated.connect(self.filter_changed)
        for box in (self.view, self.split, self.relation, self.run):
            box.activated.connect(self.left)

    def _confirm_search(self) -> None:
        if self._pause.isActive():
            self._pause.stop()
            self.filter_changed.emit()
        self.left.emit()

    def filter(self) -> Filter:
        return Filter(
            self.view.currentData(), self.split.currentData(), self.relation.currentData(), self.search.text()
        )

    def set_filter(self, wanted: Filter) -> None:
        choose(self.view, wanted.view)
        choose(self.split, wanted.split)
        choose(self.relation, wanted.relation)
        self.search.setText(wanted.search)
        self._pause.stop()

    def set_choices(self, splits: list[str], relations: list[str]) -> None:
        set_options(self.split, [("All splits", None), *((split, split) for split in splits)])
        set_options(self.relation, [("All labels", None), *((spoken(name), name) for name in relations)])

    def show_tally(self, tally: Tally) -> None:
        hits = f" · {tally.hits / tally.flagged:.0%} of flags hit" if tally.flagged else ""
        self.tally_line.setText(f"{tally.total:,} done{hits}")
        self.outcomes_line.setText(outcomes(tally))
