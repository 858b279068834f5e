"""Held-out metrics over a matrix of scores: a row for each bag, a column for each relation."""

import numpy as np
from msgspec import Struct

CUTOFFS = (100, 200, 300)
THRESHOLD = 0.5


class Metrics(Struct, frozen=True):
    auc: float
    """The trapezoid area under the curve, with no point added at recall zero, as in OpenNRE."""
    average_precision: float
    max_f1: float
    p_at: dict[str, float | None]
    """None where there are fewer candidates than the cut-off."""
    micro_f1: float
    macro_f1: float
    accuracy: float
    facts: int


def ranking(scores: np.ndarray) -> np.ndarray:
    """The indices of a vector by descending score; ties keep their order."""
    order = np.argsort(-scores)  # two vectorised sorts are several times as fast as one stable sort
    ranked = scores[order]
    level = np.concatenate([[0], np.cumsum(ranked[1:] != ranked[:-1])])
    return np.sort(level * len(scores) + order) % max(len(scores), 1)


def held_out(scores: np.ndarray, truth: np.ndarray, negative: int) -> Metrics | None:
    """Rank every bag against every relation but the `negative` column. None when no fact is true.

    `truth` is boolean and shaped like `scores`. Ties go by row, then by column.
    """
    candidates, facts = np.delete(scores, negative, axis=1), np.delete(truth, negative, axis=1)
    total = int(facts.sum())
    if total == 0:
        return None
    # Recall moves only at a hit, so the hits' ranks determine the whole curve.
    ranks = np.flatnonzero(facts.ravel()[ranking(candidates.ravel())]) + 1
    hits = np.arange(1, total + 1)
    precision = hits / ranks
    precision_before = (hits - 1) / np.maximum(ranks - 1, 1)

    predicted = candidates >= THRESHOLD
    right, claimed, true = (predicted & facts).sum(0), predicted.sum(0), facts.sum(0)
    top = scores.argmax(1)
    top_is_true = np.where(top == negative, ~facts.any(1), truth[np.arange(len(top)), top])
    return Metrics(
        auc=float(((precision + precision_before) / 2)[ranks > 1].sum() / total),
        average_precision=float(precision.mean()),
        max_f1=float((2 * hits / (ranks + total)).max()),
        p_at={str(n): int((ranks <= n).sum()) / n if n <= candidates.size else None for n in CUTOFFS},
        micro_f1=float(2 * right.sum() / (claimed.sum() + total)),
        macro_f1=float((2 * right / np.maximum(claimed + true, 1)).mean()),
        accuracy=float(top_is_true.mean()),
        facts=total,
    )
