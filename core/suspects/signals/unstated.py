"""The sentence does not entail its label's hypothesis. For NA, the hypothesis is the likeliest relation's."""

import numpy as np

from core.suspects.signals.base import Case, DerivedSignal, Evidence, Reason, Weights


def _scores(evidence: Evidence) -> np.ndarray:
    return np.nan_to_num(1 - evidence.stated)


def _reason(case: Case) -> Reason | None:
    asked = case.label if case.is_relation else case.rival
    if not case.was_read or not asked:
        return None
    if case.item["entailed"] > 0:
        return Reason(f"Says {case.claim(asked)}", against=not case.is_relation)
    return Reason(f"Does not say {case.claim(asked)}", against=case.is_relation)


SIGNAL = DerivedSignal(
    order=4,
    weights=Weights(relation_by_pair=0.44, na_by_pair=-0.35, relation_by_sentence=0.12, na_by_sentence=-0.15),
    scores=_scores,
    reason=_reason,
    is_strong=True,
)
