"""Held-out metrics over a matrix of scores: a row for each bag, a column for each relation, NA first.

NaN marks a score that a model did not give. Such a candidate is never retrieved.
"""

import numpy as np
from msgspec import Struct

from core.metrics.classification import SKIPPED, Counts, Instances

CUTOFFS = (100, 200, 300)
NA_COLUMN = 0
THRESHOLD = 0.5
TOP_ONLY_BELOW = 0.5
"""Scores for under this share of the candidates are taken as a model's top predictions alone."""


class Metrics(Struct, frozen=True):
    """None stands for a metric that the scores cannot support."""

    auc: float | None
    """The trapezoid area under the curve, with no point added at recall zero, as in OpenNRE."""
    average_precision: float | None
    """As in scikit-learn: tied scores enter together."""
    max_f1: float | None
    p_at: dict[str, float | None]
    micro_f1: float | None
    macro_f1: float | None
    accuracy: float | None
    facts: int

    def named(self) -> dict[str, float | None]:
        return {
            "AUC (trapezoid)": self.auc,
            "Average precision": self.average_precision,
            "Max F1": self.max_f1,
            **{f"P@{n}": value for n, value in self.p_at.items()},
            "Micro F1": self.micro_f1,
            "Macro F1": self.macro_f1,
            "Accuracy": self.accuracy,
        }


def ranking(scores: np.ndarray) -> np.ndarray:
    """The indices of a vector by descending score, NaN last; ties keep their order."""
    order = np.argsort(-scores)  # two vectorised sorts are several times as fast as one stable sort
    ranked = scores[order]
    keys = np.zeros(len(scores), np.int64)
    np.cumsum(ranked[1:] != ranked[:-1], out=keys[1:])
    keys *= len(scores)
    keys += order
    keys.sort()
    return np.remainder(keys, max(len(scores), 1), out=keys)


def trapezoid(ranks: np.ndarray, facts: int) -> float:
    """The area under the curve. Recall moves only at a hit, so the hits' ranks (from 1) determine it."""
    hits = np.arange(1, len(ranks) + 1)
    return float((hits / ranks + (hits - 1) / np.maximum(ranks - 1, 1))[ranks > 1].sum() / (2 * facts))


class Ranked:
    """Every scored candidate, which is a bag with a relation other than NA, best first.

    Ties go by bag, then by relation. `truth` is boolean and shaped like `scores`. With `instances`, F1 and
    accuracy count each one's best relation; otherwise every relation that reaches the threshold.
    """

    def __init__(
        self, scores: np.ndarray, truth: np.ndarray, instances: Instances | None = None, threshold: float = THRESHOLD
    ) -> None:
        self.scores = scores
        self.truth = truth
        self.instances = instances
        self.threshold = threshold
        flat = scores[:, 1:].ravel()
        self.width = max(scores.shape[1] - 1, 1)
        given = ~np.isnan(flat)
        order = ranking(flat) if given.all() else np.flatnonzero(given)[ranking(flat[given])]
        self.order: np.ndarray = order.astype(np.int32 if len(flat) < 2**31 else np.int64)
        self.descending = flat[self.order]
        self.ranks = np.flatnonzero(truth[:, 1:].ravel()[self.order]) + 1
        self.facts = int(truth[:, 1:].sum())
        relations = given.reshape(len(scores), -1).any(0).sum()
        self.top_only = len(self.ranks) < self.facts and len(self.order) < TOP_ONLY_BELOW * len(scores) * relations

    def candidates(self, places: slice | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns of the candidates at these places in the ranking."""
        rows, columns = np.divmod(self.order[places], self.width)
        return rows, columns + 1

    def count_from(self, threshold: float | np.ndarray) -> np.ndarray:
        """How many candidates score at least this."""
        return len(self.descending) - np.searchsorted(
            self.descending[::-1], np.asarray(threshold, self.descending.dtype)
        )

    def hits_in(self, count: int | np.ndarray) -> np.ndarray:
        return np.searchsorted(self.ranks, count, side="right")

    def precision_at(self, count: int) -> float | None:
        return float(self.hits_in(count) / count) if 0 < count <= len(self.order) else None

    def curve(self, points: int = 1200) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Recall, precision and rank at up to about so many places along the curve."""
        hits = self.ranks[:: max(2 * len(self.ranks) // points, 1)]
        ranks = np.unique(np.concatenate([hits - 1, hits, self.ranks[-1:], [1]]).clip(1))[: len(self.order)]
        retrieved = self.hits_in(ranks)
        return retrieved / max(self.facts, 1), retrieved / ranks, ranks

    @property
    def has_threshold(self) -> bool:
        """Whether the scores are probabilities, and reach down to the threshold."""
        if len(self.order) == 0 or self.descending[0] > 1 + 1e-6 or self.descending[-1] < 0:
            return False
        return not self.top_only or self.descending[-1] < self.threshold

    def predictions(self) -> np.ndarray:
        """Each bag's best column. Where NA has no score, the threshold stands in for it."""
        scores = np.nan_to_num(self.scores, nan=-np.inf)
        stand_in = np.nextafter(self.threshold, 0, dtype=scores.dtype) if self.has_threshold else -np.inf
        scores[np.isnan(self.scores[:, NA_COLUMN]), NA_COLUMN] = stand_in
        return scores.argmax(1)

    def is_right(self, predictions: np.ndarray) -> np.ndarray:
        return np.where(
            predictions == 0, ~self.truth[:, 1:].any(1), self.truth[np.arange(len(predictions)), predictions]
        )

    def best_threshold(self) -> float:
        """The score at which F1 peaks."""
        f1 = np.arange(1, len(self.ranks) + 1) / (self.ranks + self.facts)
        return float(self.descending[self.ranks[f1.argmax()] - 1]) if len(f1) else THRESHOLD

    def counts(self) -> Counts:
        if self.instances:
            return self.instances.counts(np.where(np.isnan(self.scores).all(1), SKIPPED, self.predictions()))
        predicted = self.scores[:, 1:] >= self.threshold
        facts = self.truth[:, 1:]
        correct = self.is_right(self.predictions())
        return Counts(
            right=predicted & facts,
            claimed=predicted,
            true=facts,
            averaged=np.ones(facts.shape[1], dtype=bool),
            correct=correct,
            asked=np.ones_like(correct),
        )

    def metrics(self) -> Metrics:
        """There must be at least one true fact."""
        ranks = self.ranks
        total = self.facts
        is_whole = not self.top_only
        has_threshold = self.has_threshold
        with_ties = self.count_from(self.descending[ranks - 1])
        micro_f1, macro_f1, accuracy = self.counts().scores()
        has_instances = self.instances is not None
        return Metrics(
            auc=trapezoid(ranks, total) if is_whole else None,
            average_precision=float((self.hits_in(with_ties) / with_ties).sum() / total) if is_whole else None,
            max_f1=float((2 * np.arange(1, len(ranks) + 1) / (ranks + total)).max(initial=0)) if is_whole else None,
            p_at={str(n): self.precision_at(n) for n in CUTOFFS},
            micro_f1=micro_f1 if has_threshold or has_instances else None,
            macro_f1=macro_f1 if has_threshold or has_instances else None,
            accuracy=accuracy if (has_threshold and is_whole) or has_instances else None,
            facts=total,
        )


def held_out(scores: np.ndarray, truth: np.ndarray) -> Metrics | None:
    """None when no fact is true."""
    return Ranked(scores, truth).metrics() if truth[:, 1:].any() else None
