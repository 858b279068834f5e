"""The dependency path between the entities has a conjunction."""

import numpy as np

from core.suspects.signals.base import Case, DerivedSignal, Evidence, Reason, Weights


def _scores(evidence: Evidence) -> np.ndarray:
    return evidence.of_sentence("listed")


def _reason(case: Case) -> Reason | None:
    if not case.owner["listed"]:
        return None
    return Reason("The two names are in separate clauses or items of a list.", against=case.is_relation)


SIGNAL = DerivedSignal(order=9, weights=Weights(relation_by_pair=0.55, na_by_pair=-0.5), scores=_scores, reason=_reason)
