"""Counting one label for each instance, as SemEval, TACRED and Peng et al. do. Class 0 is NA."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

_DIRECTION = re.compile(r"\(e[12], ?e[12]\)$")
SKIPPED = -1


def has_directions(relations: Iterable[str]) -> bool:
    """Whether relations are spelled as in SemEval: Cause-Effect(e2,e1)."""
    return any(map(_DIRECTION.search, relations))


class Counts(NamedTuple):
    """The first three are [row, relation], over the relations that macro F1 averages or micro F1 counts."""

    right: np.ndarray
    claimed: np.ndarray
    true: np.ndarray
    averaged: np.ndarray
    correct: np.ndarray
    """With `asked`, a count for each row, NA included."""
    asked: np.ndarray

    def scores(self) -> tuple[float, float, float]:
        """Micro F1, macro F1 and accuracy."""
        right = self.right.sum(0)
        claimed = self.claimed.sum(0)
        true = self.true.sum(0)
        each = (2 * right / np.maximum(claimed + true, 1))[self.averaged]
        micro = 2 * right.sum() / max(claimed.sum() + true.sum(), 1)
        return float(micro), float(each.sum() / max(len(each), 1)), float(self.correct.sum() / self.asked.sum())


class Instances(NamedTuple):
    """Labelled instances. Several may share a row of scores, where a file repeats a sentence."""

    rows: np.ndarray
    labels: np.ndarray
    relations: Sequence[str]

    @classmethod
    def of(cls, truth: np.ndarray, relations: Sequence[str]) -> Instances:
        rows, labels = truth.nonzero()
        return cls(rows, labels, relations)

    def within(self, chosen: np.ndarray) -> Instances:
        """Those of the rows that a mask chooses, with the rows numbered afresh."""
        kept = chosen[self.rows]
        return Instances(np.cumsum(chosen)[self.rows[kept]] - 1, self.labels[kept], self.relations)

    def counts(self, predictions: np.ndarray) -> Counts:
        """As SemEval's official scorer: both directions are one relation, and those that occur are averaged.

        A prediction in the wrong direction is claimed and not right. One that is `SKIPPED` claims nothing.
        """
        names, group = np.unique([_DIRECTION.sub("", name) for name in self.relations], return_inverse=True)
        predicted = predictions[self.rows]
        size = len(predictions)

        def counted(classes: np.ndarray) -> np.ndarray:
            cells = (self.rows * len(names) + group[classes])[classes > 0]
            return np.bincount(cells, minlength=size * len(names)).reshape(size, -1).astype(np.int32)

        is_right = predicted == self.labels
        true = counted(self.labels)
        return Counts(
            right=counted(np.where(is_right, self.labels, 0)),
            claimed=counted(predicted),
            true=true,
            averaged=true.sum(0) > 0,
            correct=np.bincount(self.rows, is_right, minlength=size),
            asked=np.bincount(self.rows, minlength=size),
        )
