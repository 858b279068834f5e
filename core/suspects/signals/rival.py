"""The sentence entails another relation more than its own."""

import numpy as np

from core.suspects.signals import turned
from core.suspects.signals.base import Case, DerivedSignal, Evidence, Reason, Weights


def _scores(evidence: Evidence) -> np.ndarray:
    return np.nan_to_num(evidence.of_sentence("rival_entailed") - evidence.stated).clip(0)


def _reason(case: Case) -> Reason | None:
    if not (case.was_read and case.is_relation and case.rival) or turned.is_reversed(case):
        return None
    if case.owner["rival_entailed"] > max(case.item["entailed"] + 2, 1):
        return Reason(f"Says instead {case.claim(case.rival)}", against=True)
    return None


SIGNAL = DerivedSignal(
    order=5, weights=Weights(relation_by_sentence=0.1), scores=_scores, reason=_reason, is_strong=True
)
