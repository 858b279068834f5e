"""How the window names pairs, labels and decisions."""

from collections.abc import Iterable

from core.analysis.noise import Flag
from core.records import Bag, Decision
from core.review import Opinion, short


def entity_name(name: str) -> str:
    return name.replace("_", " ")


def pair_text(bag: Bag) -> str:
    return " → ".join(map(entity_name, bag.names))


def listed(relations: Iterable[str]) -> str:
    return ", ".join(map(short, relations)) or "no relation"


def decision_text(decision: Decision) -> str:
    choice = decision.choice
    if choice.verdict == "relations":
        return f"{'corrected to' if decision.outcome == 'corrected' else decision.outcome} {listed(choice.relations)}"
    return f"reversed {listed(choice.relations)}" if choice.verdict == "reversed" else choice.verdict.replace("_", " ")


def flag_text(opinion: Opinion) -> str:
    if opinion.relabelled and opinion.suggestion:
        return f"noisy, relabelled {short(opinion.suggestion)}"
    return "" if opinion.flag == Flag.CLEAN else opinion.flag.name.lower()
