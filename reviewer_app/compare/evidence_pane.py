"""The bags behind a mark, and one of them under two runs side by side."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QWidget

from core.domain.labels import listed, short
from core.domain.records import NA, Bag
from core.evaluation.comparing.comparison import Comparison
from core.review.queue import Queue
from core.store.outputs import rows_of
from core.store.runs import Run
from reviewer_app.compare.tag_picker import TagPicker
from reviewer_app.keys import first_key
from reviewer_app.look import fix_width, follow
from reviewer_app.open_bag import OpenBag
from reviewer_app.session import Session
from reviewer_app.theme import colours
from reviewer_app.widgets.bag_rows import BagRows
from reviewer_app.widgets.basic import Line, button, choice_box, column, row, set_options
from reviewer_app.widgets.sentence_list import SentenceList


class RunSentences(SentenceList):
    """Under each sentence, what the run makes of it alone."""

    run: Run | None = None

    def status(self, place: int) -> tuple[str, str] | None:
        assert self.bag
        run = self.run
        if not run or not run.outputs.has_probabilities:
            return None
        (found,) = rows_of(run.outputs.sentences, [int(self.bag.ids[place])])
        scores = run.outputs.probabilities[found].astype(float)
        if found < 0 or np.isnan(scores).all():
            return "no score", colours().muted
        return f"alone: {short(run.relations[np.nanargmax(scores)])} {np.nanmax(scores):.2f}", colours().muted


class Side(QWidget):
    def __init__(self, pane: EvidencePane, command: str) -> None:
        super().__init__()
        self.run = choice_box("The run on this side")
        self.run.setMinimumContentsLength(11)
        self.verdict, self.legend, self.sentences = Line(), Line("muted"), RunSentences()
        self.tag_button = button("", lambda: pane.tag(self))
        follow(self, lambda: self.tag_button.setText(f"Tag ({first_key(command)})"))
        self.tag_button.setToolTip("Tag this error with its cause")
        self.tag_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(
            column(row(self.run, (self.verdict, 1), self.tag_button), self.legend, (self.sentences, 1), spacing=2)
        )


class EvidenceRows(BagRows):
    def __init__(self, pane: EvidencePane) -> None:
        super().__init__("Bags behind the mark", pane.session.project.corpus)
        self.pane = pane

    def caption(self, row: int) -> str:
        return listed(self.pane.labels(row))

    def figure(self, row: int) -> str:
        comparison = self.pane.comparison
        assert comparison
        runs = dict.fromkeys(self.pane.pair)
        return " ".join("✓" if comparison.right[run][self.pane.rows[row]] else "✕" for run in runs)


class EvidencePane(QFrame):
    pair_changed = Signal()
    tagged = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("card")
        self.session = session
        self.comparison: Comparison | None = None
        self.rows = np.zeros(0, dtype=np.int64)
        self.columns: np.ndarray | None = None
        self.title, self.bags = Line("section"), EvidenceRows(self)
        fix_width(self.bags, 245)
        self.sides = Side(self, "tag_left"), Side(self, "tag_right")
        self.review_button = button("Open in Review", self.review)
        self.review_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        left = column((self.bags, 1), self.review_button, spacing=4)
        self.setLayout(
            column(self.title, (row(left, (self.sides[0], 1), (self.sides[1], 1), spacing=12), 1), margin=8, spacing=4)
        )
        self.bags.picked.connect(self.open)
        for side, other in (self.sides, self.sides[::-1]):
            side.run.activated.connect(self.pair_changed)
            side.run.activated.connect(lambda: self.setFocus())
            side.sentences.verticalScrollBar().valueChanged.connect(other.sentences.verticalScrollBar().setValue)
        self.setFocusProxy(self.sides[0].sentences)

    @property
    def pair(self) -> tuple[int, int]:
        """The two runs that are shown, by number."""
        return max(self.sides[0].run.currentIndex(), 0), max(self.sides[1].run.currentIndex(), 0)

    def set_comparison(self, comparison: Comparison | None) -> None:
        self.show_bags("", self.rows[:0])
        self.comparison, names = comparison, comparison.names if comparison else ()
        for side, default in zip(self.sides, (0, len(names) - 1)):
            set_options(side.run, [(name, name) for name in names])
            side.run.setCurrentIndex(default)
        self.sides[1].setVisible(len(names) != 1)

    def labels(self, place: int) -> list[str]:
        assert self.comparison
        truth = self.comparison.truth
        return [truth.relations[column] for column in truth.matrix[self.rows[place]].nonzero()[0]]

    def show_bags(self, title: str, rows: np.ndarray, columns: np.ndarray | None = None, current: int = 0) -> None:
        """`columns` names the relation in question for each bag, where the mark is about facts."""
        self.rows, self.columns = rows, columns
        self.title.setText(f"{title} ({len(rows):,})" if title else "")
        self.bags.message = "No bags." if title else ""
        self.bags.set_bags(self.comparison.truth.bags[rows] if self.comparison else rows)
        self.review_button.setEnabled(len(rows) > 0)
        self.open(current)

    def show_pair(self, first: int, second: int) -> None:
        """Put two runs side by side, on the bags where they disagree."""
        assert self.comparison
        for side, run in zip(self.sides, (first, second)):
            side.run.setCurrentIndex(run)
        title = f"Bags on which {self.comparison.names[first]} and {self.comparison.names[second]} disagree"
        self.show_bags(title, self.comparison.disagreements(first, second))

    def step(self, step: int) -> None:
        if 0 <= self.bags.current + step < len(self.rows):
            self.open(self.bags.current + step)

    def open(self, place: int) -> None:
        has_bag = 0 <= place < len(self.rows)
        self.bags.set_current(place if has_bag else -1)
        tags = self.session.project.tags.all() if has_bag else {}
        for side, run in zip(self.sides, self.pair):
            side.tag_button.setEnabled(has_bag)
            if has_bag:
                self._fill(side, run, place, self.bags.bag(place), tags)
            else:
                side.sentences.show_bag(None, 0)
                side.verdict.setText("")
                side.legend.setText("")

    def _fill(self, side: Side, number: int, place: int, bag: Bag, tags: dict[tuple[str, str], str]) -> None:
        assert self.comparison
        comparison, run, at = self.comparison, self.comparison.runs[number], self.rows[place]
        names, scores, best = (
            comparison.truth.relations,
            comparison.ranked[number].scores[at],
            comparison.predictions[number][at],
        )
        # Both sides attend for one relation: the mark's, else a label, else whatever either run predicts.
        asked = [] if self.columns is None else [names[self.columns[place]]]
        guessed = [names[comparison.predictions[n][at]] for n in self.pair]
        relation = next((name for name in (*asked, *self.labels(place), *guessed) if name != NA), NA)

        def scored(column: int) -> str:
            return short(names[column]) + ("" if np.isnan(scores[column]) else f" {scores[column]:.2f}")

        parts = [f"{'✓' if comparison.right[number][at] else '✕'} {scored(best)}"]
        parts += [scored(names.index(relation))] * (names[best] != relation)
        parts += [f"tagged {tags[bag.pair, run.name]}"] if (bag.pair, run.name) in tags else []
        side.verdict.setText(" · ".join(parts))
        shown = OpenBag(self.session.project, None if run.is_imported else run, bag, Queue.empty(), "file", relation)
        side.sentences.run, side.sentences.saliency = run, "suggestion" if bag.labels == (NA,) else "label"
        side.sentences.show_bag(shown, 0)
        side.legend.setText(
            "imported scores have no attention or word evidence" if run.is_imported else side.sentences.legend()
        )

    def tag(self, side: Side) -> None:
        if self.comparison is None or self.bags.current < 0 or not side.isVisible():
            return
        project, key = self.session.project, (self.bags.bag(self.bags.current).pair, side.run.currentText())

        def picked(tag: str | None) -> None:
            project.tags.add({key: tag}, project.annotator)
            self.session.say(f"Saved: tagged {tag}" if tag else "Saved: tag removed")
            self.open(self.bags.current)
            self.tagged.emit()

        tags = project.tags.all()
        picker = TagPicker(self, key[1], list(tags.values()), key in tags)
        picker.picked.connect(picked)
        picker.show()

    def review(self) -> None:
        if len(self.rows):
            self.session.review(self.session.project.corpus.match_bags(self.bags.ids.tolist()))
