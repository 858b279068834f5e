"""What a signal is: something that gives each label a score, and a reason for it.

A new judge of labels is a `Signal`. The ranking job hands it the sentences, and stores what it says.
Bagwise's own share costly measurements, which the job stores in their place, so each is a `DerivedSignal`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from core.domain.records import Row, Sentence
from core.metrics.segments import Groups
from core.store.runs import Run
from core.suspects.features import premise
from core.suspects.hypotheses import filled, turned
from core.suspects.stored import Signals

STATED = 4.5
"""The log odds of entailment that a sentence gets when it plainly states a well-worded hypothesis."""
FEW = 5
"""A figure for one relation counts by half when it rests on so many sentences."""


@runtime_checkable
class Signal(Protocol):
    weight: float
    """What a score of 1 adds to the log odds that a label is wrong, before any decision."""

    def judge(self, sentences: Sequence[Sentence], labels: Sequence[str]) -> Iterable[tuple[float, str]]:
        """A score and a reason for each sentence with its label. A sentence comes once for each of its labels.

        A positive score speaks against the label, a negative one for it, and 0 or NaN says nothing.
        """


class Weights(NamedTuple):
    """For a relation's label and for NA, in a corpus whose labels go by entity pair and in one where they do not.

    Labels that go by pair can be told from the entities whatever the text says, so there the text must speak.
    The figures were set by eye from a logistic fit to each developing half in benchmarks/judged.py.
    """

    relation_by_pair: float = 0
    na_by_pair: float = 0
    relation_by_sentence: float = 0
    na_by_sentence: float = 0

    def for_items(self, signals: Signals) -> np.ndarray:
        if signals.about.by_pair:
            relation, na = self.relation_by_pair, self.na_by_pair
        else:
            relation, na = self.relation_by_sentence, self.na_by_sentence
        return np.where(signals.items["label"] == 0, np.float32(na), np.float32(relation))


class Reason(NamedTuple):
    text: str
    against: bool
    """Whether it speaks against the label."""


class Evidence:
    """The measurements of every item, from which scores are derived."""

    def __init__(self, signals: Signals, run: Run | None) -> None:
        self.signals = signals
        self.items: np.ndarray = signals.items
        self.labels: np.ndarray = signals.items["label"]
        self.run_items: np.ndarray | None = None
        """The run's outputs, if it saw exactly these items."""
        if run and run.revision == signals.about.revision and len(run.outputs.items) == len(signals.items):
            self.run_items = run.outputs.items

    def of_sentence(self, field: str) -> np.ndarray:
        """For each item, this field of its sentence."""
        values: np.ndarray = self.signals.sentences[field]
        return values[self.items["sentence"]]

    @cached_property
    def trust(self) -> np.ndarray:
        """How far out-of-fold doubt counts.

        A rare label is improbable whether it is right or wrong, and the only label is certain either way.
        """
        examples = np.array(self.signals.about.examples)
        has_rivals = np.count_nonzero(examples) > 1
        by_relation: np.ndarray = examples / (examples + 2 * FEW) * has_rivals * self.signals.checked
        return by_relation[self.labels]

    @cached_property
    def stated(self) -> np.ndarray:
        """Entailment with awkward wordings made good: a relation's best sentences are taken to state it."""
        odds: np.ndarray = self.items["entailed"]
        read = np.flatnonzero(self.items["vector"] >= 0)
        lifts = np.zeros(len(self.signals.checked), dtype=np.float32)
        if len(read):
            groups = Groups.by(self.labels[read])
            for part in np.split(read[groups.members], groups.offsets[1:-1]):
                shortfall = max(STATED - np.quantile(odds[part], 0.98), 0)
                lifts[self.labels[part[0]]] = shortfall * len(part) / (len(part) + FEW)
        lifts[0] = 0
        return odds + lifts[self.labels]

    def unusual(self, values: np.ndarray) -> np.ndarray:
        """How far each item's value lies from the mean of its label. NaN gives 0."""
        is_known = ~np.isnan(values)
        totals = np.bincount(self.labels, np.where(is_known, values, 0))
        counts = np.bincount(self.labels, is_known)
        usual: np.ndarray = (totals + FEW * totals.sum() / max(counts.sum(), 1)) / (counts + FEW)
        return np.where(is_known, values - usual[self.labels], 0)


class Case:
    """One item that is to be explained."""

    def __init__(self, signals: Signals, item: int, sentence: Sentence | Row) -> None:
        self._sentence = sentence
        self.about = signals.about
        self.item = signals.items[item]
        self.owner = signals.sentences[self.item["sentence"]]
        """The measurements of the item's sentence."""
        label = int(self.item["label"])
        rival = int(self.owner["rivals"][0])
        self.label = self.about.relations[label]
        self.rival = self.about.relations[rival] if rival > 0 else None
        """The likeliest relation that the sentence is not labelled with."""
        self.is_relation = label != 0
        self.is_checked = bool(signals.checked[label])
        self.was_read = bool(self.item["vector"] >= 0)
        """By the entailment model."""

    def claim(self, relation: str, tail_first: bool = False) -> str:
        """The relation's hypothesis about this sentence's entities, in quotes."""
        hypothesis = self.about.hypotheses[relation]
        if tail_first:
            hypothesis = turned(hypothesis)
        return f"“{filled(hypothesis, *premise(self._sentence).names)}”"


@dataclass(frozen=True, kw_only=True)
class DerivedSignal:
    order: int
    """Entry points have no order, and a sum of floats needs one to give the same figures everywhere."""
    weights: Weights
    scores: Callable[[Evidence], np.ndarray]
    """One for each item. An unknown one is 0."""
    reason: Callable[[Case], Reason | None] | None = None
    is_strong: bool = False
    """Whether its reason comes before the others."""
