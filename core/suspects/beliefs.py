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
from core.suspects.signals import Signals

REVERSED = -1
SURE = 0.75
"""A suggestion below this confidence is shown, but is not on the accept key."""
_ARRAYS = "wrong", "replacement", "replacement_chance", "judged", "judged_wrong"


class Proposal(NamedTuple):
    choice: Choice
    confidence: float
    """The chance that the reviewer would make exactly this choice."""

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
    """For each item, the chance that its label is wrong."""
    replacement: np.ndarray
    """For each sentence, its likeliest relation if no label holds; or `REVERSED`."""
    replacement_chance: np.ndarray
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

    @cached_property
    def _trust_in_negatives(self) -> float:
        """One knowledge base misses almost nothing and another most facts, and only decisions tell which."""
        judged = np.count_nonzero(self.judged_labels == 0)
        return (1 + 5 / (1 + judged / 2)) ** -0.5

    def proposal(self, row: int) -> Proposal:
        """Keep each label that is more likely right than wrong. If there is none, replace them."""
        items, names = self.signals.items_of(row), self.notes.relations
        chances = {int(self.signals.items["label"][item]): float(self.wrong[item]) for item in items}
        if 0 in chances and self.signals.about.by_pair:
            chances[0] = 1 / (1 + (1 / min(max(chances[0], 1e-6), 1 - 1e-6) - 1) ** self._trust_in_negatives)
        confidence = float(np.prod([max(chance, 1 - chance) for chance in chances.values()]))
        labels, instead = [label for label, chance in chances.items() if chance < 0.5], int(self.replacement[row])
        if labels:
            is_checked = self.signals.checked[labels].all()
            return Proposal(_choice(names, labels), confidence if is_checked else min(confidence, 0.5))
        choice = (
            _choice(names, [instead]) if instead != REVERSED else Choice("reversed", _choice(names, chances).relations)
        )
        return Proposal(choice, confidence * float(self.replacement_chance[row]))

    def save(self) -> None:
        notes = np.frombuffer(json.encode(self.notes), np.uint8)
        with replacing(self.signals.folder / "beliefs.npz") as stream:
            np.savez(stream, notes=notes, **{name: getattr(self, name) for name in _ARRAYS})


def _choice(names: list[str], labels: Iterable[int]) -> Choice:
    return Choice("relations", tuple(sorted(names[label] for label in labels if label)))


def load_beliefs(signals: Signals) -> Beliefs | None:
    """What the learner last saved for these signals."""
    try:
        with np.load(signals.folder / "beliefs.npz", allow_pickle=False) as stored:
            notes = json.decode(stored["notes"].tobytes(), type=Notes)
            return Beliefs(signals, notes, *(stored[name] for name in _ARRAYS))
    except OSError, ValueError, EOFError, KeyError, BadZipFile, MsgspecError:
        return None
