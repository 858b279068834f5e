"""How the window names pairs, labels and decisions."""

from collections import Counter
from collections.abc import Iterable
from unicodedata import bidirectional

from core.domain.labels import choice_text, listed
from core.domain.records import Bag, Choice, Decision


def entity_name(name: str) -> str:
    return name.replace("_", " ")


def is_right_to_left(text: str) -> bool:
    """By most of its letters, since the first word is often a foreign name."""
    if text.isascii():
        return False
    kinds = Counter(map(bidirectional, text[:300]))
    return kinds["R"] + kinds["AL"] > kinds["L"]


def arrowed(names: Iterable[str]) -> str:
    """Right-to-left names are isolated. They would otherwise change places, and the arrow point at the head."""
    shown = [entity_name(name) for name in names]
    if any(bidirectional(letter) in ("R", "AL") for name in shown if not name.isascii() for letter in name):
        return "\u200e" + "\u200e → \u200e".join(f"\u2068{name}\u2069" for name in shown)
    return " → ".join(shown)


def pair_text(bag: Bag) -> str:
    return arrowed(bag.names)


def decision_text(decision: Decision) -> str:
    text = choice_text(decision.choice)
    if decision.mode == "bulk":
        text += " (in bulk)"
    if decision.choice.verdict != "relations" or decision.mode == "blind":
        return text
    return f"{'corrected to' if decision.outcome == 'corrected' else decision.outcome} {text}"


def proposal_text(choice: Choice, labels: tuple[str, ...]) -> str:
    if choice.verdict == "relations" and set(choice.labels or ()) <= set(labels):
        dropped = [label for label in labels if label not in (choice.labels or ())]
        return f"drop {listed(dropped)}" if dropped else f"keep {listed(labels)}"
    return choice_text(choice)
