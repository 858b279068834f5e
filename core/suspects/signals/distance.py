"""The entities are further apart than is usual for the label."""

import numpy as np

from core.suspects.signals.base import Case, DerivedSignal, Evidence, Reason, Weights

FAR = 20
"""In words."""


def _scores(evidence: Evidence) -> np.ndarray:
    return evidence.unusual(np.log1p(evidence.of_sentence("distance")))


def _reason(case: Case) -> Reason | None:
    if case.owner["distance"] <= FAR or case.owner["listed"]:
        return None
    return Reason(f"The two names are {case.owner['distance']} words apart.", against=case.is_relation)


SIGNAL = DerivedSignal(order=7, weights=Weights(relation_by_pair=0.3, na_by_pair=-0.5), scores=_scores, reason=_reason)
