"""Where the reviewer is, and what a key does to that. No Qt."""

import numpy as np

from core.project import Project
from core.queue import Filter, Queue
from core.records import Choice, Decision, Sentence
from core.review import Opinion
from core.store.runs import Run
from reviewer_app.open_bag import OpenBag, Order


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
