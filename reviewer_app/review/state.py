"""Where the reviewer is, and what a key does to that. No Qt."""

from functools import cache
from typing import Literal

import numpy as np

from core.analysis.metrics import ranking
from core.outputs import rows_of
from core.project import Project
from core.queue import Filter, Queue
from core.records import Bag, Choice, Decision, Sentence
from core.review import Opinion, opinion
from core.store.runs import Run

Order = Literal["suspicion", "attention", "file"]
PAGE = 24
HEATMAP_RELATIONS = 6


class OpenBag:
    """One bag in display order. It holds ids and numbers, and fetches texts a page at a time."""

    def __init__(
        self, project: Project, run: Run | None, bag: Bag, queue: Queue, order: Order, relation: str | None
    ) -> None:
        self._corpus, self.run, self.bag = project.corpus, run, bag
        self.keys = project.corpus.members(bag.id)
        self.decisions = project.decisions.of_pair(bag.pair)
        self._sentences: dict[int, Sentence] = {}
        self._opinion = cache(opinion)
        ids = np.fromiter(self.keys, dtype=np.int64)
        rows = rows_of(run.outputs.sentences, ids) if run else np.full(len(ids), -1)
        self.relations, attention = self._attention(rows)
        self.relation = relation if relation in self.relations else next(iter(self.relations), None)
        """The relation that the attention bars answer."""
        targets, rank = queue.is_target(ids), np.zeros(len(ids))
        if order == "attention" and self.relation:
            rank = attention[:, self.relations.index(self.relation)]
        elif order == "suspicion":
            rank = 2.0 * targets + self._suspicion(rows)
        shown = ranking(rank)
        self.ids, self.rows, self.targets, self.attention = (ids[shown], rows[shown], targets[shown], attention[shown])
        self.peaks = np.maximum(attention.max(0), 1e-12)

    def _attention(self, rows: np.ndarray) -> tuple[list[str], np.ndarray]:
        """The bag's labels and its best-scoring relations, with each sentence's weight for each."""
        run = self.run
        if not run or not run.outputs.has_attention or rows.max() < 0:
            return [], np.zeros((len(rows), 0))
        scores = run.outputs.scores[run.outputs.sentences["bag"][rows.max()]]
        best = [run.relations[r] for r in ranking(scores) if run.relations[r] not in run.info.unchecked]
        names = list(dict.fromkeys([*(name for name in self.bag.labels if name in run.relations), *best]))
        names = names[:HEATMAP_RELATIONS]
        weights = run.outputs.attention[rows[:, None], [run.relations.index(name) for name in names]]
        return names, np.where(rows[:, None] >= 0, weights, 0)

    def _suspicion(self, rows: np.ndarray) -> np.ndarray:
        if not self.run:
            return np.zeros(len(rows))
        sentences, suspicion = self.run.outputs.sentences[rows], self.run.outputs.items["suspicion"]
        worst = [
            suspicion[sentences["first_item"] + np.minimum(n, sentences["items"] - 1)]
            for n in range(sentences["items"].max())
        ]
        return np.where(rows >= 0, np.max(worst, axis=0), 0)

    def __len__(self) -> int:
        return len(self.ids)

    def sentence(self, place: int) -> Sentence:
        if int(self.ids[place]) not in self._sentences:
            first = place - place % PAGE
            self._sentences |= self._corpus.sentences(self.ids[first : first + PAGE].tolist())
        return self._sentences[int(self.ids[place])]

    def opinion(self, place: int) -> Opinion | None:
        return self._opinion(self.run, int(self.rows[place])) if self.run and self.rows[place] >= 0 else None

    def decision(self, place: int) -> Decision | None:
        return self.decisions.get(self.keys[int(self.ids[place])])

    def waiting(self) -> np.ndarray:
        """The places of the targets that are still undecided."""
        places = np.flatnonzero(self.targets)
        return places[[self.keys[id_] not in self.decisions for id_ in self.ids[places].tolist()]]

    def place_of(self, sentence: int | None) -> int | None:
        return next(iter(np.flatnonzero(self.ids == sentence).tolist()), None)


class Reviewer:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.run: Run | None = None
        self.filter = Filter()
        self.order: Order = "suspicion"
        self.queue = Queue.empty()
        self.position: int | None = None
        """The open bag's place in the queue; None if it is not in it."""
        self.bag: OpenBag | None = None
        self.cursor = 0

    @property
    def sentence(self) -> Sentence | None:
        return self.bag.sentence(self.cursor) if self.bag else None

    @property
    def opinion(self) -> Opinion | None:
        return self.bag.opinion(self.cursor) if self.bag else None

    @property
    def finished(self) -> bool:
        return bool(len(self.queue.bags) and self.queue.done.all() and not self.filter.revisits)

    def set_queue(self, queue: Queue, wanted: Filter, run: Run | None, stay_on: Sentence | None) -> None:
        """Start at the first open bag, unless there is a sentence to stay on."""
        self.queue, self.filter, self.run = queue, wanted, run
        self.bag = self.position = None
        if stay_on:
            self.open(stay_on.bag, stay_on.id)
        elif len(queue.bags) and not self._open_next():
            self.go(0)

    def open(self, bag: int, sentence: int | None = None, relation: str | None = None) -> None:
        """Show a bag at a sentence, or else at its first target that needs deciding."""
        record = self.project.corpus.bags([bag])[bag]
        self.bag = OpenBag(self.project, self.run, record, self.queue, self.order, relation)
        self.position, place = self.queue.position(bag), self.bag.place_of(sentence)
        stops = [*self._stops(), *np.flatnonzero(self.bag.targets), 0]
        self.cursor = int(stops[0]) if place is None else place
        self._mark_done()

    def reopen(self, relation: str | None = None) -> None:
        """Read the open bag again, staying on its sentence."""
        if self.bag and self.sentence:
            self.open(self.bag.bag.id, self.sentence.id, relation or self.bag.relation)

    def go(self, position: int) -> None:
        if 0 <= position < len(self.queue.bags):
            self.open(int(self.queue.bags[position]))

    def step_bag(self, step: int) -> None:
        self.go(0 if self.position is None else self.position + step)

    def step(self, step: int) -> None:
        """The next or previous sentence, going on into the neighbouring bag."""
        if not (before := self.bag):
            return
        if 0 <= self.cursor + step < len(before):
            self.cursor += step
            return
        self.step_bag(step)
        if self.bag and self.bag is not before:
            self.cursor = 0 if step > 0 else len(self.bag) - 1

    def decide(self, choice: Choice, accepting: bool = False, advance: bool = True) -> Decision:
        """Save, and only then move on. If saving raises, nothing has moved."""
        assert self.bag and self.sentence
        shown = self.opinion.shown if self.opinion else None
        (decision,) = self.project.decide([(self.sentence, choice)], shown=shown, accepting=accepting)
        self.bag.decisions[decision.key] = decision
        self._mark_done()
        if advance:
            self._advance()
        return decision

    def reverse_step(self, redo: bool) -> int:
        """Undo or redo, and show the sentence concerned. Returns how many sentences changed."""
        decisions, annotator = self.project.decisions, self.project.annotator
        keys = decisions.redo(annotator) if redo else decisions.undo(annotator)
        if found := self.project.corpus.with_keys(keys[:1]):
            here = self.bag.bag.id if self.bag else None
            sentence = max(found, key=lambda s: (s.bag == here, self.queue.position(s.bag) is not None))
            self.open(sentence.bag, sentence.id)
        return len(keys)

    def _stops(self) -> np.ndarray:
        assert self.bag
        return np.flatnonzero(self.bag.targets) if self.filter.revisits else self.bag.waiting()

    def _mark_done(self) -> None:
        if self.bag and self.position is not None:
            self.queue.done[self.position] = len(self.bag.waiting()) == 0

    def _advance(self) -> None:
        stops = self._stops()
        if len(later := stops[stops > self.cursor]):
            self.cursor = int(later[0])
        elif not self._open_next() and len(stops) and not self.filter.revisits:
            self.cursor = int(stops[0])

    def _open_next(self) -> bool:
        """Open the next bag with work in it, wrapping round to any that were passed over."""
        after = -1 if self.position is None else self.position
        if self.filter.revisits:
            self.go(after + 1)
            return after + 1 < len(self.queue.bags)
        todo = np.flatnonzero(~self.queue.done)
        for position in np.concatenate([todo[todo > after], todo[todo < after]]):
            self.go(int(position))
            if not self.queue.done[position]:  # it may have been decided elsewhere since the queue was built
                return True
        return False
