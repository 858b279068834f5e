"""What the learner believes of every label, given the decisions so far."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from msgspec import MsgspecError, Struct, json

from core.domain.files import replacing
from core.domain.records import Choice
from core.store.outputs import rows_of
from core.suspects.audit import Progress
from core.suspects.stored import Signals

REVERSED = -1
SURE = 0.75
"""A suggestion below this confidence is shown, but is not on the accept key."""
FILE = "beliefs.npz"
_STORED_NAMES = {
    "wrong": "wrong",
    "replacement": "replacement",
    "replacement_probability": "replacement_chance",
    "judged": "judged",
    "judged_wrong": "judged_wrong",
}
"""Each array's name in the file."""


class Proposal(NamedTuple):
    choice: Choice
    confidence: float
    """The probability that the reviewer would make exactly this choice."""

    @property
    def is_sure(self) -> bool:
        return self.confidence >= SURE


class Notes(Struct, frozen=True):
    relations: list[str]
    """The corpus's, then those that only decisions name."""
    progress: dict[str, Progress]
    """For each split, and for "all"."""


@dataclass(frozen=True)
class Beliefs:
    signals: Signals
    notes: Notes
    wrong: np.ndarray
    """For each item, the probability that its label is wrong."""
    replacement: np.ndarray
    """For each sentence, its likeliest relation if no label holds; or `REVERSED`."""
    replacement_probability: np.ndarray
    judged: np.ndarray
    """The decided items, oldest first."""
    judged_wrong: np.ndarray

    @cached_property
    def suspicion(self) -> np.ndarray:
        """For each sentence, that of its most suspect label."""
        return np.maximum.reduceat(self.wrong, self.signals.sentences["first_item"])

    def suspicion_of(self, ids: np.ndarray) -> np.ndarray:
        return self.suspicion[rows_of(self.signals.sentences, ids)]

    @cached_property
    def judged_labels(self) -> np.ndarray:
        return self.signals.items["label"][self.judged]

    def proposal(self, row: int) -> Proposal:
        """Keep each label that is more likely right than wrong. If there is none, replace them."""
        labels: np.ndarray = self.signals.items["label"]
        wrong = {int(labels[item]): float(self.wrong[item]) for item in self.signals.items_of(row)}
        if 0 in wrong and self.signals.about.by_pair:
            wrong[0] = self._tempered(wrong[0])
        confidence = float(np.prod([max(probability, 1 - probability) for probability in wrong.values()]))

        kept = [label for label, probability in wrong.items() if probability < 0.5]
        if kept:
            if not self.signals.checked[kept].all():
                confidence = min(confidence, 0.5)
            return Proposal(Choice("relations", self._names(kept)), confidence)
        replacement = int(self.replacement[row])
        if replacement == REVERSED:
            choice = Choice("reversed", self._names(wrong))
        else:
            choice = Choice("relations", self._names([replacement]))
        return Proposal(choice, confidence * float(self.replacement_probability[row]))

    def _tempered(self, wrong: float) -> float:
        """The probability that an NA is wrong, drawn towards a half."""
        wrong = min(max(wrong, 1e-6), 1 - 1e-6)
        odds_of_right = 1 / wrong - 1
        return 1 / (1 + odds_of_right**self._trust_in_negatives)

    @cached_property
    def _trust_in_negatives(self) -> float:
        """One knowledge base misses almost nothing and another most facts, and only decisions tell which."""
        judged = np.count_nonzero(self.judged_labels == 0)
        return (1 + 5 / (1 + judged / 2)) ** -0.5

    def _names(self, labels: Iterable[int]) -> tuple[str, ...]:
        """Without NA."""
        return tuple(sorted(self.notes.relations[label] for label in labels if label))

    def save(self) -> None:
        notes = np.frombuffer(json.encode(self.notes), np.uint8)
        arrays = {stored: getattr(self, name) for name, stored in _STORED_NAMES.items()}
        with replacing(self.signals.folder / FILE) as stream:
            np.savez(stream, notes=notes, **arrays)


def load_beliefs(signals: Signals) -> Beliefs | None:
    """What the learner last saved for these signals."""
    try:
        with np.load(signals.folder / FILE, allow_pickle=False) as file:
            notes = json.decode(file["notes"].tobytes(), type=Notes)
            arrays = {name: file[stored] for name, stored in _STORED_NAMES.items()}
    except OSError, ValueError, EOFError, KeyError, BadZipFile, MsgspecError:
        return None
    return Beliefs(signals, notes, **arrays)
