"""The bags behind a mark, and one of them under two runs side by side."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QWidget

from core.api.workbench.compare import Comparison, error_tags, guess_alone, tag_error
from core.api.workbench.corpus import pick_bags
from core.api.workbench.runs import Run
from core.api.workbench.sentences import bag_source, view_bag
from core.domain.labels import listed, short
from core.domain.records import NA, Bag
from reviewer_app.compare.tag_picker import TagPicker
from reviewer_app.keys import first_key
from reviewer_app.look import fix_width, follow
from reviewer_app.session import Session
from reviewer_app.theme import colours
from reviewer_app.widgets.bag_rows import BagRows
from reviewer_app.widgets.basic import Line, button, choice_box, column, row, set_options
from reviewer_app.widgets.sentence_list import SentenceList


def _sign(is_right: bool) -> str:
    return "✓" if is_right else "✕"


class RunSentences(SentenceList):
    """Under each sentence, what the run makes of it alone."""

    run: Run | None = None

    def status(self, place: int) -> tuple[str, str] | None:
        assert self.bag
        run = self.run
        if not run or not run.outputs.has_probabilities:
            return None
        guess = guess_alone(run, int(self.bag.ids[place]))
        text = f"alone: {short(guess.relation)} {guess.probability:.2f}" if guess else "no score"
        return text, colours().muted


class Side(QWidget):
    def __init__(self, pane: EvidencePane, command: str) -> None:
        super().__init__()
        self.run = choice_box("The run on this side")
        self.run.setMinimumContentsLength(11)
        self.verdict = Line()
        self.legend = Line("muted")
        self.sentences = RunSentences()
        self.tag_button = button("", lambda: pane.tag(self))
        follow(self, lambda: self.tag_button.setText(f"Tag ({first_key(command)})"))
        self.tag_button.setToolTip("Tag this error with its cause")
        self.tag_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        header = row(self.run, (self.verdict, 1), self.tag_button)
        self.setLayout(column(header, self.legend, (self.sentences, 1), spacing=2))

    @property
    def run_number(self) -> int:
        return max(self.run.currentIndex(), 0)

    def clear(self) -> None:
        self.sentences.show_bag(None, 0)
        self.verdict.setText("")
        self.legend.setText("")


class EvidenceRows(BagRows):
    def __init__(self, pane: EvidencePane) -> None:
        super().__init__("Bags behind the mark", bag_source(pane.session.project))
        self.pane = pane

    def caption(self, row: int) -> str:
        return listed(self.pane.labels(row))

    def figure(self, row: int) -> str:
        comparison = self.pane.comparison
        assert comparison
        runs = dict.fromkeys(self.pane.pair)
        return " ".join(_sign(comparison.right[run][self.pane.rows[row]]) for run in runs)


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
        self.title = Line("section")
        self.bags = EvidenceRows(self)
        fix_width(self.bags, 245)
        self.left = Side(self, "tag_left")
        self.right = Side(self, "tag_right")
        self.sides = (self.left, self.right)
        self.review_button = button("Open in Review", self.review)
        self.review_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)

        listing = column((self.bags, 1), self.review_button, spacing=4)
        body = row(listing, (self.left, 1), (self.right, 1), spacing=12)
        self.setLayout(column(self.title, (body, 1), margin=8, spacing=4))
        self.setFocusProxy(self.left.sentences)

        self.bags.picked.connect(self.open)
        for side, other in ((self.left, self.right), (self.right, self.left)):
            side.run.activated.connect(self.pair_changed)
            side.run.activated.connect(lambda: self.setFocus())
            side.sentences.verticalScrollBar().valueChanged.connect(other.sentences.verticalScrollBar().setValue)

    @property
    def pair(self) -> tuple[int, int]:
        """The two runs that are shown, by number."""
        return self.left.run_number, self.right.run_number

    def set_comparison(self, comparison: Comparison | None) -> None:
        self.show_bags("", self.rows[:0])
        self.comparison = comparison
        names = comparison.names if comparison else ()
        for side in self.sides:
            set_options(side.run, [(name, name) for name in names])
        self.left.run.setCurrentIndex(0)
        self.right.run.setCurrentIndex(len(names) - 1)
        self.right.setVisible(len(names) != 1)

    def labels(self, place: int) -> list[str]:
        assert self.comparison
        truth = self.comparison.truth
        return [truth.relations[column] for column in np.flatnonzero(truth.matrix[self.rows[place]])]

    def show_bags(self, title: str, rows: np.ndarray, columns: np.ndarray | None = None, current: int = 0) -> None:
        """`columns` names the relation in question for each bag, where the mark is about facts."""
        self.rows = rows
        self.columns = columns
        self.title.setText(f"{title} ({len(rows):,})" if title else "")
        self.bags.message = "No bags." if title else ""
        self.bags.set_bags(self.comparison.truth.bags[rows] if self.comparison else rows)
        self.review_button.setEnabled(len(rows) > 0)
        self.open(current)

    def show_pair(self, first: int, second: int) -> None:
        """Put two runs side by side, on the bags where they disagree."""
        assert self.comparison
        self.left.run.setCurrentIndex(first)
        self.right.run.setCurrentIndex(second)
        title = f"Bags on which {self.comparison.names[first]} and {self.comparison.names[second]} disagree"
        self.show_bags(title, self.comparison.disagreements(first, second))

    def step(self, step: int) -> None:
        if 0 <= self.bags.current + step < len(self.rows):
            self.open(self.bags.current + step)

    def open(self, place: int) -> None:
        has_bag = 0 <= place < len(self.rows)
        self.bags.set_current(place if has_bag else -1)
        tags = error_tags(self.session.project) if has_bag else {}
        for side in self.sides:
            side.tag_button.setEnabled(has_bag)
            if has_bag:
                self._fill(side, place, self.bags.bag(place), tags)
            else:
                side.clear()

    def _fill(self, side: Side, place: int, bag: Bag, tags: dict[tuple[str, str], str]) -> None:
        assert self.comparison
        run = self.comparison.runs[side.run_number]
        relation = self._relation_in_question(place)
        side.verdict.setText(self._verdict(side.run_number, place, relation, tags.get((bag.pair, run.name))))
        side.sentences.run = run
        side.sentences.saliency = "suggestion" if bag.labels == (NA,) else "label"
        side.sentences.show_bag(view_bag(self.session.project, bag.id, None if run.is_imported else run, relation), 0)
        if run.is_imported:
            side.legend.setText("imported scores have no attention or word evidence")
        else:
            side.legend.setText(side.sentences.legend())

    def _relation_in_question(self, place: int) -> str:
        """Both sides attend for one relation: the mark's, else a label, else whatever either run predicts."""
        assert self.comparison
        names = self.comparison.truth.relations
        marked = [] if self.columns is None else [names[self.columns[place]]]
        predicted = [names[self.comparison.predictions[run][self.rows[place]]] for run in self.pair]
        return next((name for name in (*marked, *self.labels(place), *predicted) if name != NA), NA)

    def _verdict(self, run: int, place: int, relation: str, tag: str | None) -> str:
        """What the run predicts, whether that is right, and its score for the relation in question."""
        assert self.comparison
        truth_row = self.rows[place]
        names = self.comparison.truth.relations
        scores = self.comparison.ranked[run].scores[truth_row]
        predicted = self.comparison.predictions[run][truth_row]

        def scored(column: int) -> str:
            name = short(names[column])
            return name if np.isnan(scores[column]) else f"{name} {scores[column]:.2f}"

        parts = [f"{_sign(self.comparison.right[run][truth_row])} {scored(predicted)}"]
        if names[predicted] != relation:
            parts.append(scored(names.index(relation)))
        if tag is not None:
            parts.append(f"tagged {tag}")
        return " · ".join(parts)

    def tag(self, side: Side) -> None:
        if self.comparison is None or self.bags.current < 0 or not side.isVisible():
            return
        pair = self.bags.bag(self.bags.current).pair
        run = side.run.currentText()
        tags = error_tags(self.session.project)
        picker = TagPicker(self, run, used=list(tags.values()), is_tagged=(pair, run) in tags)
        picker.picked.connect(partial(self._save_tag, pair, run))
        picker.show()

    def _save_tag(self, pair: str, run: str, cause: str | None) -> None:
        tag_error(self.session.project, pair, run, cause)
        self.session.say(f"Saved: tagged {cause}" if cause else "Saved: tag removed")
        self.open(self.bags.current)
        self.tagged.emit()

    def review(self) -> None:
        if len(self.rows):
            self.session.review(pick_bags(self.session.project, self.bags.ids.tolist()))
