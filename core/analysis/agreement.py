"""Agreement between annotators on nominal answers. The three arrays have an entry for each judgement."""

from typing import NamedTuple

import numpy as np

from core.analysis.segments import Groups, ranges


class Paired(NamedTuple):
    """Two annotators, over the items that both judged. Kappa is NaN where chance alone would agree."""

    annotators: np.ndarray
    """[pair, 2]"""
    items: np.ndarray
    observed: np.ndarray
    kappa: np.ndarray


class Judgements:
    def __init__(self, items: np.ndarray, annotators: np.ndarray) -> None:
        groups = Groups.by(items)
        later = np.repeat(groups.offsets[1:], groups.sizes) - np.arange(len(items)) - 1
        both = groups.members[
            np.stack([np.repeat(np.arange(len(items)), later), ranges(np.arange(len(items)) + 1, later)])
        ]
        self.first, self.second = np.where(annotators[both[0]] < annotators[both[1]], both, both[::-1])
        self.judges, size = np.bincount(items)[items], annotators.max(initial=0) + 1
        pairs, self.pair = np.unique(annotators[self.first] * size + annotators[self.second], return_inverse=True)
        self.annotators = np.stack(np.divmod(pairs, size), 1)

    def paired(self, answers: np.ndarray) -> Paired:
        """Cohen's kappa for each two annotators."""
        first, second, size = answers[self.first], answers[self.second], answers.max(initial=0) + 1
        items = np.bincount(self.pair, minlength=len(self.annotators))
        observed = np.bincount(self.pair, first == second, len(items)) / items
        (ours, our_counts), (theirs, their_counts) = (
            np.unique(self.pair * size + a, return_counts=True) for a in (first, second)
        )
        common, here, there = np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)
        chance = np.bincount(common // size, our_counts[here] * their_counts[there], len(items)) / items**2
        kappa = np.divide(observed - chance, 1 - chance, out=np.full(len(items), np.nan), where=chance < 1)
        return Paired(self.annotators, items, observed, kappa)

    def alpha(self, answers: np.ndarray) -> float | None:
        """Krippendorff's. None where only one answer was ever given."""
        counts = np.bincount(answers[self.judges > 1]).astype(float)
        expected = counts.sum() ** 2 - np.square(counts).sum()
        differing = 2 * ((answers[self.first] != answers[self.second]) / (self.judges[self.first] - 1)).sum()
        return float(1 - (counts.sum() - 1) * differing / expected) if expected else None
