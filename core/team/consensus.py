"""What counts when several people have judged one thing."""

from collections.abc import Callable, Hashable, Sequence
from typing import Protocol, TypeVar

_ADJUDICATING = " (adjudicating)"


class Said(Protocol):
    @property
    def annotator(self) -> str: ...


Judgement = TypeVar("Judgement", bound=Said)


def adjudicating(annotator: str) -> str:
    """Adjudications are kept under a name of their own, so that they never replace that person's own choice."""
    return annotator.removesuffix(_ADJUDICATING) + _ADJUDICATING


def is_adjudication(said: Said) -> bool:
    return said.annotator.endswith(_ADJUDICATING)


def settled[Judgement: Said](
    said: Sequence[Judgement], answer: Callable[[Judgement], Hashable | None]
) -> Judgement | None:
    """The judgement that stands, of each person's in order of time; None while they disagree.

    An `answer` of None is unsure, and contradicts nobody. An adjudication settles all that came before it.
    """
    if len(said) == 1:
        return said[0]
    sure = [each for each in said if answer(each) is not None]
    sure = sure[max((place for place, each in enumerate(sure) if is_adjudication(each)), default=0) :]
    return None if len(set(map(answer, sure))) > 1 else (sure or said)[-1]
