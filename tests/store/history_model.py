"""What the history should give, worked out with plain sets. It shares no code with the product."""

from dataclasses import dataclass, field
from itertools import count

FILE_LABELS = [{"a"}, {"b"}, {"a", "c"}, set()]
"""Of each sentence."""
DISPUTED = "disputed"
ticks = count()


@dataclass(eq=False)
class Answer:
    step: int
    slot: tuple
    """The kind, what it is about, and whose it is."""
    value: object
    replaces: set = field(default_factory=set)
    settles: set = field(default_factory=set)


class Copy:
    def __init__(self):
        self.answers, self.reversals = set(), {}
        self.own_steps, self.redoable = [], []

    def is_undone(self, step):
        return self.reversals.get(step, (0, False))[1]

    def live(self):
        return sorted((each for each in self.answers if not self.is_undone(each.step)), key=lambda each: each.step)

    def standing(self, *start):
        live = [each for each in self.live() if each.slot[: len(start)] == start]
        return [each for each in live if not any(each in other.replaces for other in live)]

    def do(self, values, settling=()):
        step = next(ticks)
        seen = {each for start in settling for each in self.standing(*start)}
        for slot, value in values.items():
            replaces = {old for each in self.standing(*slot) for old in (each, *each.replaces)}
            settles = {old for each in seen if each.slot != slot for old in (each, *each.replaces)}
            self.answers.add(Answer(step, slot, value, replaces, settles))
        self.own_steps.append(step)
        self.redoable.clear()

    def undo(self):
        for step in reversed(self.own_steps):
            if not self.is_undone(step):
                self.reversals[step] = next(ticks), True
                self.redoable.append(step)
                return True
        return False

    def redo(self):
        if self.redoable:
            self.reversals[self.redoable[-1]] = next(ticks), False
            return self.redoable.pop() is not None
        return False

    def merge(self, other):
        self.answers |= other.answers
        for step, reversal in other.reversals.items():
            self.reversals[step] = max(reversal, self.reversals.get(step, reversal))

    def whole(self, relation):
        merged = {}

        def root(name):
            return root(merged[name]) if name in merged else name

        for each in self.live():
            if each.slot[0] == "merge":
                merged.pop(each.slot[1], None)
                if each.value and root(each.value) != each.slot[1]:
                    merged[each.slot[1]] = each.value
        return root(relation)

    def own_name(self, relation):
        return [relation, *(each.value for each in self.live() if each.slot == ("name", relation))][-1]

    def today(self, relations):
        return frozenset(self.own_name(self.whole(each)) for each in relations) - {"NA"}

    def outcome(self, answers, among, meaning=lambda value: value):
        """What these answers come to: None if there are none. `among` has every adjudication that stands."""
        unsettled = [each for each in answers if not any(each in other.settles for other in among)]
        has_adjudication = any(each.slot[-1].endswith("(adjudicating)") for each in unsettled)
        values = {meaning(each.value) for each in (unsettled if has_adjudication else answers)}
        return DISPUTED if len(values) > 1 else next(iter(values), None)

    def label(self, number):
        sighted = self.standing("decision", number)
        return self.outcome(sighted or self.standing("blind", number), sighted, self.today)

    def gold(self, number):
        blind, sighted = self.standing("blind", number), self.standing("decision", number)
        settled = {self.today(each.value) for each in blind if any(each in other.settles for other in sighted)}
        adjudications = [each for each in sighted if each.slot[-1].endswith("(adjudicating)")]
        return self.outcome(blind + adjudications if len(settled) > 1 else blind, sighted, self.today)

    def verdict(self, number, relation):
        parts = {part: self.standing("verdict", (number, part)) for part in "abc" if self.whole(part) == relation}
        outcomes = {part: self.outcome(answers, answers) for part, answers in parts.items()}
        if "right" in outcomes.values():
            return "right"
        return "unsure" if DISPUTED in outcomes.values() else outcomes[relation]
