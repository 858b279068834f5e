"""Where the reviewer is, and what a key does to that."""

import numpy as np

from core.domain.records import Choice, Decision, Mode, Sentence, Shown, Source
from core.review.open_bag import OpenBag, Order
from core.review.queue import Filter, Queue
from core.review.undoing import Undone, undo
from core.runs.opinions import Opinion
from core.store.consensus import adjudicating
from core.store.entries import ON_SENTENCES
from core.store.project import Project
from core.store.runs import Run
from core.suspects.audit import ALL
from core.suspects.explaining import Advice, advise

BAGS_AHEAD = 4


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
        self._visited: set[int] = set()
        self._advice: tuple[Sentence | None, Advice | None] = None, None

    @property
    def sentence(self) -> Sentence | None:
        return self.bag.sentence(self.cursor) if self.bag else None

    @property
    def opinion(self) -> Opinion | None:
        return self.bag.opinion(self.cursor) if self.bag else None

    @property
    def is_blind(self) -> bool:
        return self.filter.view == "blind"

    @property
    def annotator(self) -> str:
        """The name that decisions are saved under."""
        return adjudicating(self.project.annotator) if self.filter.view == "disputed" else self.project.annotator

    @property
    def advice(self) -> Advice | None:
        """It is fixed once shown, so that the accept key never changes its meaning under the reviewer's hand."""
        if self.bag and self.bag.others_on(self.cursor):  # the learner's advice would repeat what they chose
            return None
        if self._advice[0] != self.sentence or not self._advice[1] or self.is_blind:
            beliefs = self.queue.beliefs
            self._advice = self.sentence, advise(beliefs, self.sentence) if beliefs and self.sentence else None
        return self._advice[1]

    @property
    def is_stop(self) -> bool:
        """Whether the sentence on screen is the one that a queue of sentences put there."""
        stops = self.queue.stops
        sentence = self.sentence
        return bool(
            stops is not None and sentence and self.position is not None and stops[self.position] == sentence.id
        )

    @property
    def is_audit(self) -> bool:
        return bool(self.is_stop and self.sentence and self.sentence.id in self.queue.audits)

    @property
    def finished(self) -> bool:
        return bool(
            len(self.queue.bags) and self.queue.done.all() and not self.queue.beyond and not self.filter.revisits
        )

    def set_queue(self, queue: Queue, wanted: Filter, run: Run | None, stay_on: Sentence | None) -> None:
        """Start at the first open bag, unless there is a sentence to stay on."""
        run = None if wanted.view == "disputed" else run
        stay_on = stay_on and self.project.corpus.sentences([stay_on.id]).get(stay_on.id)  # it may have been removed
        if stay_on and queue.stops is not None and self.bag and (wanted, run) == (self.filter, self.run):
            return self._reorder(queue)
        self.queue = queue
        self.filter = wanted
        self.run = run
        self.bag = self.position = None
        self._visited.clear()
        if stay_on and (not self.is_blind or queue.position(stay_on.bag, stay_on.id) is not None):
            self.open(stay_on.bag, stay_on.id)
            if queue.stops is not None:
                self._reorder(queue)
        elif len(queue.bags) and not self._open_next():
            self.go(0)

    def _reorder(self, queue: Queue) -> None:
        """Take a new order for what lies ahead. The sentence on screen stays, with those seen before it."""
        assert self.bag and self.sentence
        trail = self.queue
        if trail.stops is None or self.position is None:
            stops = np.array([self.sentence.id])
            trail = Queue(np.array([self.sentence.bag]), None, np.array([False]), stops)
            seen = np.array([0])
        else:
            seen = np.append(np.flatnonzero(np.isin(trail.stops[: self.position], list(self._visited))), self.position)
        self.queue = queue.after(trail, seen)
        self.position = len(seen) - 1
        self._mark_done()

    def open(self, bag: int, sentence: int | None = None, relation: str | None = None) -> None:
        """Show a bag at a sentence, or else at its first target that needs deciding."""
        record = self.project.corpus.bags([bag])[bag]
        blind = sentence if self.is_blind else None
        self.bag = OpenBag(
            self.project,
            self.run,
            record,
            self.queue,
            order=self.order,
            relation=relation,
            blind=blind,
            annotator=self.annotator,
        )
        self.position = self.queue.position(bag, sentence)
        place = self.bag.place_of(sentence)
        stops = [*self._stops(), *np.flatnonzero(self.bag.targets), 0]
        self.cursor = int(stops[0]) if place is None else place
        self._visited.add(int(self.bag.ids[self.cursor]))
        self._mark_done()

    def reopen(self, relation: str | None = None) -> None:
        """Read the open bag again, staying on its sentence."""
        if self.bag and self.sentence:
            position = self.position
            self.open(self.bag.bag.id, self.sentence.id, relation or self.bag.relation)
            self.position = position

    def refresh_spans(self) -> None:
        """Show the spans as they now stand, since another window may have corrected them."""
        self.project.refresh_spans()
        self.reopen()

    def upcoming(self, count: int) -> list[int]:
        """The ids of the sentences that will be read next, soonest first: `count` of this bag, and as many beyond."""
        if not self.bag:
            return []
        in_bag: list[int] = np.roll(self.bag.ids, -self.cursor)[:count].tolist()
        after = 0 if self.position is None else self.position + 1
        if self.queue.stops is not None:
            next_stops: list[int] = self.queue.stops[after : after + count].tolist()
            return in_bag[:1] + next_stops + in_bag[1:]
        next_bags = self.queue.bags[after : after + BAGS_AHEAD].tolist()
        members = np.array(self.project.corpus.first_members(next_bags, count), dtype=np.int64)
        targets: list[int] = members[self.queue.is_target(members)].tolist()
        return in_bag + targets

    def go(self, position: int) -> None:
        if 0 <= position < len(self.queue.bags):
            stops = self.queue.stops
            self.open(int(self.queue.bags[position]), None if stops is None else int(stops[position]))

    def step_bag(self, step: int) -> None:
        self.go(0 if self.position is None else self.position + step)

    def step(self, step: int) -> None:
        """The next or previous sentence, going on into the neighbouring bag."""
        before = self.bag
        if not before:
            return
        if 0 <= self.cursor + step < len(before):
            self.cursor += step
            return
        self.step_bag(step)
        if self.bag and self.bag is not before and self.queue.stops is None:
            self.cursor = 0 if step > 0 else len(self.bag) - 1

    def decide(
        self, choice: Choice, accepting: Source | None = None, advance: bool = True, keeping: bool = False
    ) -> Decision:
        """Save, and only then move on. If saving raises, nothing has moved."""
        assert self.bag and self.sentence
        opinion = self.opinion
        advice = self.advice
        shown = None
        if opinion or advice:
            is_suspect = self.is_stop and not self.queue.candidates
            flagged = not self.is_audit and (is_suspect or bool(opinion and opinion.is_flagged))
            run, suggestion = (opinion.run, opinion.suggestion) if opinion else (None, None)
            shown = Shown(run, suggestion, flagged, advice.proposal.choice if advice else None)
        audits = {self.sentence.key: self.filter.split or ALL} if self.is_audit else None
        mode: Mode = "blind" if self.is_blind else "single"
        (decision,) = self.project.decide(
            [(self.sentence, choice)],
            mode,
            shown=shown,
            accepting=accepting,
            audits=audits,
            annotator=self.annotator,
            keeping=keeping,
        )
        self.bag.decisions[decision.key] = decision
        self._mark_done()
        if advance:
            self._advance()
        return decision

    def move_on(self) -> None:
        """After deciding in bulk: go to the next open sentence, unless this one still is."""
        self.reopen()
        self._mark_done()
        if self.bag and self.bag.decision(self.cursor):
            self._advance()

    def reverse_step(self, redo: bool) -> Undone:
        """Undo or redo the last step on a sentence, and show the sentence concerned.

        While labelling blind it stops at a sighted decision, whose sentence is no part of the sample.
        """
        undone = undo(self.project, redo=redo, kinds=ON_SENTENCES, only="blind" if self.is_blind else None)
        if sentences := self.project.corpus.with_keys(item for item, _ in undone.items[:1]):
            here = self.bag.bag.id if self.bag else None
            sentence = max(sentences, key=lambda s: (s.bag == here, self.queue.position(s.bag, s.id) is not None))
            self.open(sentence.bag, sentence.id)
        return undone

    def _stops(self) -> np.ndarray:
        assert self.bag
        return np.flatnonzero(self.bag.targets) if self.filter.revisits else self.bag.waiting()

    def _mark_done(self) -> None:
        if self.bag and self.position is not None:
            if self.queue.stops is None:
                self.queue.done[self.position] = len(self.bag.waiting()) == 0
                return
            place = self.bag.place_of(self.queue.stops[self.position])
            if place is not None:
                self.queue.done[self.position] = self.bag.decision(place) is not None

    def _advance(self) -> None:
        stops = self._stops()
        later = stops[stops > self.cursor]
        if self.queue.stops is not None:
            is_open = self.position is not None and not self.queue.done[self.position]
            if is_open:
                self.go(self.position or 0)
            else:
                self._open_next()
        elif len(later):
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
