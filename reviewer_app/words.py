"""How the window names pairs, labels and decisions."""

from core.analysis.noise import Flag
from core.records import Bag, Choice, Decision
from core.reviewing.opinions import Opinion, choice_text, listed, short


def entity_name(name: str) -> str:
    return name.replace("_", " ")


def pair_text(bag: Bag) -> str:
    return " → ".join(map(entity_name, bag.names))


def decision_text(decision: Decision) -> str:
    text = choice_text(decision.choice) + " (in bulk)" * (decision.mode == "bulk")
    if decision.choice.verdict != "relations" or decision.mode == "blind":
        return text
    return f"{'corrected to' if decision.outcome == 'corrected' else decision.outcome} {text}"


def proposal_text(choice: Choice, labels: tuple[str, ...]) -> str:
    if choice.verdict == "relations" and set(choice.labels or ()) <= set(labels):
        dropped = [label for label in labels if label not in (choice.labels or ())]
        return f"drop {listed(dropped)}" if dropped else f"keep {listed(labels)}"
    return choice_text(choice)


def flag_text(opinion: Opinion) -> str:
    if opinion.relabelled and opinion.suggestion:
        return f"noisy, relabelled {short(opinion.suggestion)}"
    return "" if opinion.flag == Flag.CLEAN else opinion.flag.name.lower()
