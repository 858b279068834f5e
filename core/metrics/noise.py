"""DCRE's noise detector, and the flags and suspicion that the review queue is made from."""

from enum import IntEnum

import numpy as np

from core.domain.records import NA
from core.metrics.segments import Groups

MIN_EXAMPLES = 2
"""A model cannot vouch for a relation with fewer training sentences than this."""

SURE = 0.5
UNKNOWN = 0.5
"""The suspicion of an unchecked label: nothing is known either way."""


class Status(IntEnum):
    """The detector's view of a sentence within the bag of one label."""

    NONE = 0
    VALID = 1
    IGNORED = 2
    NOISY = 3


class Flag(IntEnum):
    CLEAN = 0
    UNCHECKED = 1
    NOISY = 2
    DISPUTED = 3
    """The model is sure of a label that the sentence lacks."""


def detect(
    relevance: np.ndarray, offsets: np.ndarray, positive: np.ndarray, threshold: float
) -> tuple[np.ndarray, np.ndarray]:
    """Attention and `Status` for sentences that lie bag after bag (Shang et al. 2020).

    `relevance` is each sentence's logit for its bag's label, and `positive` is false for NA bags.
    A bag's first best sentence is valid even below the threshold. NA bags yield no noise.
    """
    starts = offsets[:-1]
    sizes = np.diff(offsets)
    below_best = relevance - np.repeat(np.maximum.reduceat(relevance, starts), sizes)
    weights = np.exp(below_best, dtype=np.float64)
    attention = weights / np.repeat(np.add.reduceat(weights, starts), sizes)
    status = np.where((attention < threshold) & np.repeat(positive, sizes), Status.NOISY, Status.IGNORED)
    best = np.flatnonzero(below_best == 0)
    status[best[np.searchsorted(best, starts)]] = Status.VALID
    return attention, status


def best_relation(probabilities: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The most probable of the allowed relations for each row; -1 where all of them score 0."""
    masked = np.where(allowed, probabilities, 0)
    return np.where(masked.max(1) > 0, masked.argmax(1), -1)


def doubt(probabilities: np.ndarray, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A sentence's labels compete for one softmax, so each is judged against the relations that it lacks."""
    own = probabilities[rows, labels].astype(np.float64)
    others = np.clip(1 - np.bincount(rows, own)[rows], 0, 1)
    return others / np.maximum(others + own, 1e-12)


def assess(
    probabilities: np.ndarray, rows: np.ndarray, labels: np.ndarray, status: np.ndarray, checked: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A `Flag` and a suspicion in 0…1 (higher is more likely wrong) for each sentence and label.

    Item `i` gives sentence `rows[i]` the label `labels[i]`. `checked` marks the relations that the
    model saw enough of.
    """
    top = best_relation(probabilities, checked)[rows]
    top_probability = np.where(top >= 0, probabilities[rows, top], 0)
    width = probabilities.shape[1]
    top_is_label = np.isin(rows.astype(np.int64) * width + top, rows.astype(np.int64) * width + labels)
    noisy = status == Status.NOISY

    flags = np.where(noisy, Flag.NOISY, Flag.CLEAN)
    flags[~noisy & ~top_is_label & (top_probability >= SURE)] = Flag.DISPUTED
    flags[~checked[labels]] = Flag.UNCHECKED
    return flags, np.where(checked[labels], 0.9 * doubt(probabilities, rows, labels) + 0.1 * noisy, UNKNOWN)


def unchecked_notice(names: list[str]) -> list[str]:
    if not names:
        return []
    shown = ", ".join("no relation" if name == NA else name for name in names[:8])
    more = f" and {len(names) - 8} more" if len(names) > 8 else ""
    return [f"Too few sentences to check or suggest: {shown}{more}. Their labels show as unchecked."]


def label_bags(bags: np.ndarray, labels: np.ndarray) -> Groups:
    """Items grouped by bag and label, which is how training and the detector see them."""
    return Groups.by(bags.astype(np.int64) * (int(labels.max(initial=0)) + 1) + labels)
