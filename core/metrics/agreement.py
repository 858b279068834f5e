"""Agreement between annotators on nominal answers. Items, annotators, answers and labels are numbered from 0.

Alpha comes from counts within each item. Kappa needs counts for each two annotators who share an item, which come
from products of sparse matrices. No step visits every judgement once for each label.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy import sparse


class Paired(NamedTuple):
    """Two annotators, over the items that both judged. Kappa is NaN where chance alone would agree."""

    annotators: np.ndarray
    """[pair, 2]"""
    items: np.ndarray
    observed: np.ndarray
    kappa: np.ndarray


class ByLabel(NamedTuple):
    """Agreement on whether each label holds. NaN where a figure is undefined."""

    observed: np.ndarray
    kappa: np.ndarray
    """The mean over pairs of annotators, weighted by the items that each shares."""
    alpha: np.ndarray


class _Tallies(NamedTuple):
    """On how many of a pair's shared items the first, the second and both gave a label. No entry is all zeros."""

    label: np.ndarray
    pair: np.ndarray
    first: np.ndarray
    second: np.ndarray
    both: np.ndarray


class Judgements:
    def __init__(self, items: np.ndarray, annotators: np.ndarray) -> None:
        """The item and the annotator of each judgement. Nobody judges an item twice."""
        self._items = items
        self._annotators = annotators
        self._width = _size(annotators)
        self._judges = np.bincount(items)
        self._judged = _incidence(items, annotators)
        shared = sparse.triu(self._judged.T @ self._judged, k=1, format="csr").sorted_indices().tocoo()
        self._pairs = np.stack([shared.row, shared.col], axis=1).astype(np.int64)
        self._shared = shared.data

    def paired(self, answers: np.ndarray) -> Paired:
        """Cohen's kappa for each two annotators, from each judgement's answer."""
        tallies = self._tallies(np.arange(len(answers)), answers)
        agreeing = np.bincount(tallies.pair, tallies.both, len(self._pairs))
        expected = np.bincount(tallies.pair, tallies.first * tallies.second, len(self._pairs))
        return Paired(self._pairs, self._shared, agreeing / self._shared, _kappa(self._shared, agreeing, expected))

    def alpha(self, answers: np.ndarray) -> float | None:
        """Krippendorff's. None where only one answer was ever given."""
        counts, differing = self._coincidences(np.arange(len(answers)), answers)
        total = counts.sum()
        expected = total**2 - np.square(counts).sum()
        return float(1 - (total - 1) * differing.sum() / expected) if expected else None

    def by_label(self, judgements: np.ndarray, labels: np.ndarray) -> ByLabel:
        """Judgement `judgements[n]` says that `labels[n]` holds, and denies each label that it is not listed with."""
        size = _size(labels)
        label, pair, first, second, both = self._tallies(judgements, labels)
        shared = self._shared[pair]
        disagreeing = first + second - 2 * both
        observed = 1 - _ratio(np.bincount(label, disagreeing, size), np.full(size, self._shared.sum()))

        # A pair with no tally denied the label throughout, and so has no kappa.
        kappas = _kappa(shared, shared - disagreeing, first * second + (shared - first) * (shared - second))
        weights = np.where(np.isnan(kappas), 0, shared)
        kappa = _ratio(np.bincount(label, weights * np.nan_to_num(kappas), size), np.bincount(label, weights, size))

        counts, differing = self._coincidences(judgements, labels)
        total = self._judges[self._judges > 1].sum()
        alpha = 1 - _ratio((total - 1) * differing, counts * (total - counts))
        return ByLabel(observed, kappa, alpha)

    def _coincidences(self, judgements: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each label, how often it was given on a shared item, and its coincidences with anything else."""
        votes = _incidence(self._items[judgements], labels).tocoo()
        is_shared = self._judges[votes.row] > 1
        judges = self._judges[votes.row[is_shared]]
        label = votes.col[is_shared]
        count = votes.data[is_shared]
        differing = count * (judges - count) / (judges - 1)
        return np.bincount(label, count, _size(labels)), np.bincount(label, differing, _size(labels))

    def _tallies(self, judgements: np.ndarray, labels: np.ndarray) -> _Tallies:
        """A voter is one annotator with one label, and a claim is one item with one label."""
        items = self._items[judgements]
        voters, voter = np.unique(labels * self._width + self._annotators[judgements], return_inverse=True)
        label_of, annotator_of = np.divmod(voters, max(self._width, 1))
        claim = np.unique(items * _size(labels) + labels, return_inverse=True)[1]

        voted = _incidence(voter, items, shape=(len(voters), len(self._judges)))
        beside = (voted @ self._judged).tocoo()  # [voter, annotator]: votes on the items that the annotator judged
        is_other = annotator_of[beside.row] != beside.col
        rows = beside.row[is_other]
        others = beside.col[is_other]
        counts = beside.data[is_other]
        codes, entry = np.unique(self._code(label_of[rows], annotator_of[rows], others), return_inverse=True)
        is_first = annotator_of[rows] < others
        first = np.bincount(entry[is_first], counts[is_first], len(codes))
        second = np.bincount(entry[~is_first], counts[~is_first], len(codes))

        claimed = _incidence(voter, claim)
        alike = sparse.triu(claimed @ claimed.T, k=1)  # [voter, voter]
        alike_codes = self._code(label_of[alike.row], annotator_of[alike.row], annotator_of[alike.col])
        both = np.bincount(np.searchsorted(codes, alike_codes), alike.data, len(codes))

        label, pair_codes = np.divmod(codes, max(self._width**2, 1))
        pair = np.searchsorted(self._code(0, *self._pairs.T), pair_codes)
        return _Tallies(label, pair, first, second, both)

    def _code(self, label: np.ndarray | int, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """One number for a label and two annotators, in either order."""
        return (label * self._width + np.minimum(one, other)) * self._width + np.maximum(one, other)


def _size(numbers: np.ndarray) -> int:
    return int(numbers.max(initial=-1)) + 1


def _incidence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int] | None = None) -> sparse.csr_array:
    """How often each row occurs with each column."""
    ones = np.ones(len(rows), dtype=np.int64)
    return sparse.csr_array((ones, (rows, columns)), shape=shape or (_size(rows), _size(columns)))


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return np.divide(numerator, denominator, out=np.full(len(numerator), np.nan), where=denominator > 0)


def _kappa(items: np.ndarray, agreeing: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """`expected` is the sum, over answers, of the product of how often each of the two gave it."""
    return _ratio(items * agreeing - expected, items**2 - expected)
