"""Out-of-fold doubt about the label, from the words round the entities."""

import numpy as np

from core.domain.labels import short
from core.suspects.signals.base import Case, DerivedSignal, Evidence, Reason, Weights


def _scores(evidence: Evidence) -> np.ndarray:
    return evidence.trust * evidence.items["context"]


def is_decisive(case: Case) -> bool:
    """Where a relation was given to the pair, the entities would only repeat the label."""
    return case.about.by_pair and case.is_relation


def wording_reason(case: Case, odds: float) -> Reason | None:
    """`odds` are the out-of-fold log odds against the label."""
    if not case.is_checked or not case.rival:
        return None
    if odds <= 0:
        return Reason(f"Worded like other sentences labelled {short(case.label)}.", against=False)
    if case.owner["rival_logs"][0] > np.log(0.5):
        return Reason(f"Worded like other sentences labelled {short(case.rival)}.", against=True)
    return Reason(f"Not worded like other sentences labelled {short(case.label)}.", against=True)


def _reason(case: Case) -> Reason | None:
    return wording_reason(case, case.item["context"]) if is_decisive(case) else None


SIGNAL = DerivedSignal(order=1, weights=Weights(relation_by_pair=0.17, na_by_pair=0.1), scores=_scores, reason=_reason)
