"""The run under review suspects the label more than is usual for it."""

import numpy as np

from core.suspects.signals.base import DerivedSignal, Evidence, Weights


def _scores(evidence: Evidence) -> np.ndarray:
    if evidence.run_items is None:
        return np.zeros(len(evidence.items))
    return evidence.unusual(evidence.run_items["suspicion"])


SIGNAL = DerivedSignal(
    order=11,
    weights=Weights(relation_by_pair=0.3, na_by_pair=0.3, relation_by_sentence=0.5, na_by_sentence=0.8),
    scores=_scores,
)
