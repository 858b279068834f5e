"""What counts when several answers stand on one thing."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Protocol

from core.domain.records import Choice, Decision

_ADJUDICATING = " (adjudicating)"


class Said(Protocol):
    @property
    def annotator(self) -> str: ...

    @property
    def is_settled(self) -> bool: ...


def adjudicating(annotator: str) -> str:
    """Adjudications are kept under a name of their own, so that they never replace that person's own choice."""
    return own_name(annotator) + _ADJUDICATING


def own_name(annotator: str) -> str:
    return annotator.removesuffix(_ADJUDICATING)


def is_adjudicating(annotator: str) -> bool:
    return annotator.endswith(_ADJUDICATING)


def agreed[Judgement: Said](
    said: Sequence[Judgement], answer_of: Callable[[Judgement], Hashable | None]
) -> Judgement | None:
    """The judgement that counts, of several in order of time; None while they disagree.

    An answer of None is unsure. It contradicts nobody, and an adjudication that is unsure settles nothing.
    """
    if len(said) == 1:
        return said[0]
    sure = [each for each in said if answer_of(each) is not None]
    unsettled = [each for each in sure if not each.is_settled]
    if any(is_adjudicating(each.annotator) for each in unsettled):
        sure = unsettled
    if len(set(map(answer_of, sure))) > 1:
        return None
    return (sure or said)[-1]


def answer(decision: Decision) -> tuple[str, tuple[str, ...]] | None:
    """What two decisions must share to agree."""
    return None if decision.choice.verdict == "unsure" else (decision.choice.verdict, decision.choice.relations)


def _together(said: Sequence[Decision]) -> Decision:
    """A disagreement stands as unsure, so it teaches nothing and changes no label."""
    if decision := agreed(said, answer):
        return decision
    return Decision(
        key=said[0].key,
        pair=said[0].pair,
        choice=Choice("unsure"),
        outcome="unsure",
        changed=False,
        annotator=", ".join(sorted({each.annotator for each in said})),
        time=said[-1].time,
        mode="single",
        disputed=True,
    )


def consensus(said: Sequence[Decision]) -> Decision:
    """A sentence's label: by the sighted decisions, or by the blind ones if there is no other."""
    if len(said) == 1:
        return said[0]
    return _together([each for each in said if each.mode != "blind"] or said)


def _has_adjudicated_gold(said: Sequence[Decision]) -> bool:
    settled = {answer(each) for each in said if each.mode == "blind" and each.is_settled}
    return len(settled - {None}) > 1


def gold(said: Sequence[Decision]) -> Decision | None:
    """By the blind decisions. An adjudication counts only if it settled a disagreement among them."""
    if _has_adjudicated_gold(said):
        return _together([each for each in said if each.mode == "blind" or is_adjudicating(each.annotator)])
    blind = [each for each in said if each.mode == "blind"]
    return _together(blind) if blind else None


def teaching(said: Sequence[Decision]) -> Decision | None:
    """What a model may learn from: nothing that is gold."""
    sighted = [each for each in said if each.mode != "blind"]
    if len(said) > 1 and _has_adjudicated_gold(said):
        sighted = [each for each in sighted if not is_adjudicating(each.annotator)]
    return _together(sighted) if sighted else None


def is_disputed(said: Sequence[Decision]) -> bool:
    return any(each and each.disputed for each in (consensus(said), gold(said)))


def choices_by_name(said: Sequence[Decision]) -> dict[str, Choice]:
    """Every answer under a name of its own, although one annotator may have several."""
    has_sighted = {each.annotator for each in said if each.mode != "blind"}
    used: Counter[str] = Counter()
    choices = {}
    for decision in said:
        name = decision.annotator
        if decision.mode == "blind" and name in has_sighted:
            name += " (blind)"
        used[name] += 1
        choices[name if used[name] == 1 else f"{name} ({used[name]})"] = decision.choice
    return choices
