"""The left pane: filters, the queue of bags, and the counts of decisions."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from core.outputs import rows_of
from core.queue import Filter
from core.records import Tally
from core.review import spoken
from core.wording import outcomes
from reviewer_app.review.state import Reviewer
from reviewer_app.theme import colours
from reviewer_app.widgets.bag_rows import BagRows
from reviewer_app.widgets.basic import Line, card, choice_box, choose, column, row, set_options

VIEWS = {"flagged": "Flagged", "relabelled": "Relabelled", "all": "All bags", "decided": "Decided", "unsure": "Unsure"}


class BagList(BagRows):
    def __init__(self, reviewer: Reviewer) -> None:
        super().__init__("Queue of bags", reviewer.project.corpus)
        self.reviewer = reviewer

    def refresh(self) -> None:
        if self.ids is not self.reviewer.queue.bags:
            self.set_bags(self.reviewer.queue.bags)
        self.set_current(-1 if self.reviewer.position is None else self.reviewer.position)

    def _flags(self, row: int) -> int:
        run = self.reviewer.run
        found = rows_of(run.outputs.bags, self.ids[row : row + 1])[0] if run else -1
        return int(run.outputs.bags["flags"][found]) if run and found >= 0 else 0

    def sign(self, row: int) -> tuple[str, str]:
        return (
            ("✓", colours().done) if self.reviewer.queue.done[row] else ("⚑" * bool(self._flags(row)), colours().flag)
        )

    def figure(self, row: int) -> str:
        return f"{flags:,} of {self.bag(row).size:,}" if (flags := self._flags(row)) else super().figure(row)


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

    def offer_picked(self) -> None:
        """Switch to the sentences that another workspace picked."""
        if self.view.findData("picked") < 0:
            self.view.addItem("Picked", "picked")
        self.set_filter(Filter("picked"))

    def set_choices(self, splits: list[str], relations: list[str]) -> None:
        set_options(self.split, [("All splits", None), *((split, split) for split in splits)])
        set_options(self.relation, [("All labels", None), *((spoken(name), name) for name in relations)])

    def show_tally(self, tally: Tally) -> None:
        hits = f" · {tally.hits / tally.flagged:.0%} of flags hit" if tally.flagged else ""
        self.tally_line.setText(f"{tally.total:,} done{hits}")
        self.outcomes_line.setText(outcomes(tally))
