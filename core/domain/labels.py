"""Relations and choices in words."""

from collections.abc import Iterable

from core.domain.records import NA, Choice


def spoken(label: str) -> str:
    return "no relation" if label == NA else label


def short(label: str) -> str:
    """The last part of a path such as /people/person/place_lived."""
    return label.rstrip("/").rpartition("/")[2] if label.startswith("/") else spoken(label)


def listed(relations: Iterable[str]) -> str:
    return ", ".join(map(short, relations)) or "no relation"


def choice_text(choice: Choice) -> str:
    if choice.verdict == "relations":
        return listed(choice.relations)
    return f"reversed {listed(choice.relations)}" if choice.verdict == "reversed" else choice.verdict.replace("_", " ")
