"""DCRE's noise detector marked the label, in the run under review."""

import numpy as np

from core.metrics.noise import Status
from core.suspects.signals.base import DerivedSignal, Evidence, Weights


def _scores(evidence: Evidence) -> np.ndarray:
    if evidence.run_items is None:
        return np.zeros(len(evidence.items))
    return evidence.run_items["status"] == Status.NOISY


SIGNAL = DerivedSignal(order=10, weights=Weights(relation_by_pair=0.1), scores=_scores)
