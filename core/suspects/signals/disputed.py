"""Out-of-fold doubt that is strong even with the entities known."""

import numpy as np

from core.suspects.signals.base import DerivedSignal, Evidence, Weights

STRONG = 2
"""In log odds."""


def _scores(evidence: Evidence) -> np.ndarray:
    excess: np.ndarray = evidence.items["full"] - STRONG
    return evidence.trust * excess.clip(0)


SIGNAL = DerivedSignal(order=3, weights=Weights(relation_by_pair=0.03), scores=_scores)
