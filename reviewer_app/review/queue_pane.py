"""The left pane: filters, the queue of bags, and the counts of decisions."""

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from core.api.wording import outcomes
from core.api.workbench.evidence import flagged_in_bag
from core.api.workbench.review import Filter, Reviewer
from core.api.workbench.sentences import bag_source
from core.api.workbench.suspects import hit_rates, progress_of, statement
from core.domain.labels import spoken
from core.domain.records import Tally
from reviewer_app.keys import first_key
from reviewer_app.look import follow
from reviewer_app.theme import colours
from reviewer_app.widgets.bag_rows import BagRows
from reviewer_app.widgets.basic import Line, card, choice_box, choose, column, label, row, set_options
from reviewer_app.words import pair_text

VIEWS = {
    "suspects": "Suspects",
    "audit": "Random checks",
    "blind": "Blind sample",
    "flagged": "Run's flags",
    "relabelled": "Relabelled",
    "all": "All bags",
    "decided": "Decided",
    "unsure": "Unsure",
    "candidates": "Candidates",
    "guessed": "Guessed spans",
    "second": "Second opinion",
    "disputed": "To adjudicate",
}


class BagList(BagRows):
    def __init__(self, reviewer: Reviewer) -> None:
        super().__init__("Queue of bags", bag_source(reviewer.project))
        self.reviewer = reviewer

    def refresh(self) -> None:
        position = self.reviewer.position
        scrolled = self.verticalScrollBar().value()
        stays = position == self.current
        if self.ids is not self.reviewer.queue.bags:
            self.set_bags(self.reviewer.queue.bags)
        self.set_current(-1 if position is None else position)
        if stays and self.reviewer.queue.stops is not None:
            self.verticalScrollBar().setValue(scrolled)
        elif position is not None and self.reviewer.queue.stops is not None:
            self.verticalScrollBar().setValue(max(position - 2, 0))  # keep what lies ahead in view

    def _flags(self, row: int) -> int:
        run = self.reviewer.run
        return flagged_in_bag(run, int(self.ids[row])) if run else 0

    def sign(self, row: int) -> tuple[str, str]:
        queue = self.reviewer.queue
        if queue.done[row]:
            return "✓", colours().done
        is_flagged = queue.stops is None and self._flags(row) > 0
        return "⚑" if is_flagged else "", colours().flag

    def caption(self, row: int) -> str:
        return self.bag(row).split if self.reviewer.is_blind else super().caption(row)

    def describe(self, row: int) -> str:
        return pair_text(self.bag(row)) if self.reviewer.is_blind else super().describe(row)

    def figure(self, row: int) -> str:
        queue = self.reviewer.queue
        if queue.stops is None:
            flags = self._flags(row)
            return f"{flags:,} of {self.bag(row).size:,}" if flags else super().figure(row)
        stop = queue.stops[row]
        candidates = queue.candidates
        if candidates and stop in candidates.sentences:
            return f"{candidates.likeness[candidates.sentences.index(stop)]:.2f}"
        if not queue.beliefs or queue.done[row]:
            return ""
        if stop in queue.audits:
            return "random"
        if row == self.current:
            return ""
        (suspicion,) = queue.beliefs.suspicion_of(queue.stops[row : row + 1])
        return f"{suspicion:.0%}"


class QueuePane(QWidget):
    filter_changed = Signal()
    left = Signal()
    """The user is done with the filters, and the keys should decide again."""

    def __init__(self, reviewer: Reviewer) -> None:
        super().__init__()
        self.search = QLineEdit(clearButtonEnabled=True)
        follow(self, lambda: self.search.setPlaceholderText(f"Search sentences  ( {first_key('search')} )"))
        self.search.setAccessibleName("Search sentences")
        self.view = choice_box("Which sentences to stop at", [(text, view) for view, text in VIEWS.items()])
        self.split = choice_box("Split")
        self.relation = choice_box("Distant label")
        self.run = choice_box("The run whose flags and suggestions are shown")
        self.bags = BagList(reviewer)
        self.size_line = Line("muted")
        self.tally_line = Line()
        self.outcomes_line = Line("muted")
        self.estimate = label(wrap=True)
        self.reviewer = reviewer
        self._tally = Tally()
        self.setLayout(
            column(
                self.search,
                row(self.view, self.split, spacing=6),
                row(self.relation, self.run, spacing=6),
                (card(column(self.bags, margin=1)), 1),
                column(self.size_line, self.tally_line, self.outcomes_line, self.estimate, spacing=0),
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
        self._tally = tally
        self._show_counts()

    def refresh(self) -> None:
        queue = self.reviewer.queue
        self.bags.refresh()
        count = len(queue.bags) + queue.beyond
        unit = "bags" if queue.stops is None else "sentences"
        self.size_line.setText(f"{count - np.count_nonzero(queue.done):,} of {count:,} {unit} open")
        for control in (self.search, self.relation):
            control.setEnabled(not self.reviewer.is_blind and not queue.candidates)
        self._show_counts()

    def _show_counts(self) -> None:
        """While labelling blind there are none: they would tell whether a choice matched the distant label."""
        reviewer = self.reviewer
        tally = self._tally
        progress = progress_of(reviewer.queue, reviewer.filter.split)
        hits = ""
        if progress:
            hits = hit_rates(progress)
        elif tally.flagged:
            hits = f"{tally.hits / tally.flagged:.0%} hit"
        is_hidden = reviewer.is_blind or reviewer.filter.view == "second"
        self.tally_line.setText(" · ".join(filter(None, [f"{tally.total:,} done", "" if is_hidden else hits])))
        self.outcomes_line.setText("" if is_hidden else outcomes(tally))
        self.estimate.setText(statement(progress) if progress else "")
        self.estimate.setVisible(bool(progress))
