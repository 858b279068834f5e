"""What a model says of a whole corpus, as arrays that are mapped from disk and never loaded whole."""

from bisect import bisect_left
from dataclasses import dataclass, field, fields
from enum import IntEnum
from pathlib import Path

import numpy as np

from core.domain.errors import FileError
from core.store.mapped import mapped


class Role(IntEnum):
    """How a run used a bag."""

    UNUSED = 0
    TRAINED = 1
    SELECTED = 2
    """Scored after each epoch to choose the weights that were kept."""


SENTENCE = np.dtype(
    [
        ("id", "<i8"),
        ("bag", "<i4"),  # row of `bags`
        ("suggestion", "<i2"),  # a relation, or -1; for DCRE, the generated label
        ("confidence", "<f4"),
        ("first_item", "<i8"),
        ("items", "<i2"),
        ("first_token", "<i8"),
        ("tokens", "<i4"),
        ("distance", "<i4"),  # tokens between the entities
        ("evidence_for", "<i2", 2),  # the relation that each column of `evidence` argues for
    ]
)
ITEM = np.dtype(
    [
        ("sentence", "<i4"),  # row of `sentences`
        ("label", "<i2"),
        ("status", "u1"),
        ("flag", "u1"),
        ("relabelled", "?"),
        ("attention", "<f4"),  # the detector's, among the bag's sentences with this label
        ("suspicion", "<f4"),
    ]
)
BAG = np.dtype(
    [
        ("id", "<i8"),
        ("split", "u1"),  # index into SPLITS
        ("role", "u1"),
        ("flags", "<i4"),
        ("priority", "<f4"),
    ]
)
SYNTAX = np.dtype(
    [
        ("head", "<i2"),
        ("kept", "?"),  # whether the word was in the model's graph
        ("to", "<i2", 2),  # the words of its two strongest soft edges, and their weights out of 255
        ("weight", "u1", 2),
    ]
)
SUPPORT = np.dtype([("sentence", "<i2", 3), ("chance", "<f2", 3)])
SEEN = "seen"
EXTRAS = ("syntax", "support", "vectors", SEEN)


@dataclass(frozen=True)
class Outputs:
    """Rows of `sentences` and `bags` ascend by id. An item is one sentence with one distant label.

    An imported run has NaN for each score that its file lacked, and empty arrays for what it cannot know.
    """

    sentences: np.ndarray
    items: np.ndarray
    bags: np.ndarray
    scores: np.ndarray
    """[bag, relation]: the aggregator's scores, which need not sum to one."""
    sampled: np.ndarray
    """[2, bag of several sentences, relation]: the scores from one of its sentences, and from two."""
    probabilities: np.ndarray
    """[sentence, relation]: each sentence classified alone."""
    attention: np.ndarray
    """[sentence, relation]: sums to one over a bag. No columns for a model without attention."""
    evidence: np.ndarray
    """[token, 2]: each word's contribution to a relation, scaled to ±127 within its sentence."""
    extras: dict[str, np.ndarray] = field(default_factory=dict)
    """What only some runs have: `SYNTAX` for each token; `SUPPORT`, a vector and `Seen` flags for each sentence."""

    @classmethod
    def _array_names(cls) -> list[str]:
        """Those that every run has."""
        return [each.name for each in fields(cls) if each.name != "extras"]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        arrays = {name: getattr(self, name) for name in self._array_names()}
        for name, array in (arrays | self.extras).items():
            np.save(folder / f"{name}.npy", array, allow_pickle=False)

    @classmethod
    def open(cls, folder: Path) -> Outputs:
        try:
            optional = {name: folder / f"{name}.npy" for name in EXTRAS}
            extras = {name: mapped(path) for name, path in optional.items() if path.exists()}
            arrays = {name: mapped(folder / f"{name}.npy") for name in cls._array_names()}
            return cls(**arrays, extras=extras)
        except (OSError, ValueError, EOFError) as error:
            raise FileError(
                folder, f"the run's outputs are damaged ({error}). Put back a copy, or train again"
            ) from None

    @property
    def item_bags(self) -> np.ndarray:
        """The row of each item's bag."""
        return self.sentences["bag"][self.items["sentence"]]

    def item_ids(self, by_sentence: bool) -> np.ndarray:
        """The id of each item's sentence, or of its bag."""
        if by_sentence:
            return self.sentences["id"][self.items["sentence"]]
        return self.bags["id"][self.item_bags]

    def bag_ids(self, role: Role) -> np.ndarray:
        return self.bags["id"][self.bags["role"] == role]

    @property
    def has_probabilities(self) -> bool:
        return self.probabilities.shape[1] > 0

    @property
    def has_attention(self) -> bool:
        return self.attention.shape[1] > 0


def rows_of(table: np.ndarray, ids: np.ndarray | list[int]) -> np.ndarray:
    """The row of each id in `sentences` or `bags`, or -1 for one that was imported after the run."""
    known = table["id"]
    ids = np.asarray(ids, dtype=np.int64)
    if len(known) and known[-1] - known[0] + 1 == len(known):
        rows = ids - known[0]
    elif len(ids) > 200:
        rows = np.searchsorted(known, ids)
    else:  # np.searchsorted would first copy the whole mapped column
        rows = np.array([bisect_left(known, id_) for id_ in ids], dtype=np.int64)
    rows = np.clip(rows, 0, len(known) - 1)
    return np.where(known[rows] == ids, rows, -1)
