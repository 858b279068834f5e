"""The dependency path between the entities is longer than is usual for the label."""

import numpy as np

from core.suspects.signals.base import DerivedSignal, Evidence, Weights


def _scores(evidence: Evidence) -> np.ndarray:
    edges = evidence.of_sentence("path")
    return evidence.unusual(np.where(edges >= 0, np.log1p(edges.clip(0)), np.nan))


SIGNAL = DerivedSignal(order=8, weights=Weights(relation_by_pair=0.3, na_by_pair=-0.1), scores=_scores)
