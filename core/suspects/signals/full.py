"""Out-of-fold doubt about the label, from the context, the entities, the path and the sentence's vector."""

import numpy as np

from core.suspects.signals import context
from core.suspects.signals.base import Case, DerivedSignal, Evidence, Reason, Weights
from core.suspects.stored import About


def _scores(evidence: Evidence) -> np.ndarray:
    doubt: np.ndarray = evidence.items["full"]
    return evidence.trust * (doubt - _usual_doubt(evidence.signals.about))


def _usual_doubt(about: About) -> float:
    """Among many relations even a right label gets a low probability, so doubt is measured from near a guess's."""
    if about.by_pair:
        return 0
    examples = np.array(about.examples)
    shares: np.ndarray = examples[examples > 0] / examples.sum()
    perplexity = np.exp(-shares @ np.log(shares))
    return 0.75 * np.log(max(perplexity - 1, 1))


def _reason(case: Case) -> Reason | None:
    return None if context.is_decisive(case) else context.wording_reason(case, case.item["full"])


SIGNAL = DerivedSignal(
    order=2,
    weights=Weights(relation_by_pair=0.02, na_by_pair=0.4, relation_by_sentence=1.35, na_by_sentence=0.75),
    scores=_scores,
    reason=_reason,
)
