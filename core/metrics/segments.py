"""Ragged data as flat arrays plus offsets."""

from typing import NamedTuple

import numpy as np


def offsets_of(sizes: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """`arange(start, start + size)` for each segment, end to end."""
    offsets = offsets_of(sizes)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], sizes)


def chunks(sizes: np.ndarray, budget: int) -> list[slice]:
    """Cut a run of segments into slices whose sizes add up to about `budget`."""
    cuts = np.flatnonzero(np.diff(offsets_of(sizes)[:-1] // budget, prepend=-1)).tolist()
    return [slice(start, end) for start, end in zip(cuts, [*cuts[1:], len(sizes)])]


class Groups(NamedTuple):
    """Group `i` holds `members[offsets[i]:offsets[i + 1]]`."""

    members: np.ndarray
    offsets: np.ndarray

    @classmethod
    def by(cls, keys: np.ndarray) -> Groups:
        """The positions of `keys`, grouped by value in ascending order."""
        return cls(np.argsort(keys, kind="stable"), offsets_of(np.unique(keys, return_counts=True)[1]))

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def firsts(self) -> np.ndarray:
        return self.members[self.offsets[:-1]]

    def sample(self, most: int, rng: np.random.Generator) -> Groups:
        """Up to `most` random members of each group."""
        order = np.lexsort((rng.random(len(self.members)), np.repeat(np.arange(len(self.sizes)), self.sizes)))
        sizes = np.minimum(self.sizes, most)
        return Groups(self.members[order[ranges(self.offsets[:-1], sizes)]], offsets_of(sizes))

    def take(self, groups: np.ndarray) -> Groups:
        sizes = self.offsets[groups + 1] - self.offsets[groups]
        return Groups(self.members[ranges(self.offsets[groups], sizes)], offsets_of(sizes))
