"""The sentence entails its label from tail to head."""

import numpy as np

from core.suspects.signals.base import Case, DerivedSignal, Evidence, Reason, Weights


def _scores(evidence: Evidence) -> np.ndarray:
    lead: np.ndarray = evidence.items["turned"] - evidence.items["entailed"]
    return np.nan_to_num(lead - 2).clip(0)


def is_reversed(case: Case) -> bool:
    return case.was_read and bool(case.item["turned"] > max(case.item["entailed"] + 3, 1))


def _reason(case: Case) -> Reason | None:
    if not is_reversed(case):
        return None
    return Reason(f"Says it the other way round: {case.claim(case.label, tail_first=True)}", against=True)


SIGNAL = DerivedSignal(
    order=6,
    weights=Weights(relation_by_pair=0.05, relation_by_sentence=0.05),
    scores=_scores,
    reason=_reason,
    is_strong=True,
)
