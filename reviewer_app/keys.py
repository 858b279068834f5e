"""Which keys each command has: its usual ones, unless the user has changed them."""

from collections.abc import Sequence

from PySide6.QtGui import QKeySequence

from core.domain.errors import BagwiseError
from reviewer_app.actions import ACTIONS, Action
from reviewer_app.look import LOOK

BY_NAME = {action.name: action for action in ACTIONS}
RESERVED = ("Esc", "Tab", "Shift+Tab", "Shift+Backtab")
_ARROWS = {"Right": "→", "Left": "←", "Up": "↑", "Down": "↓"}


def keys_of(name: str) -> Sequence[str]:
    return LOOK.chosen.keys.get(name, BY_NAME[name].keys)


def keys_text(name: str, most: int = 2) -> str:
    """As this system writes them."""
    native = QKeySequence.SequenceFormat.NativeText
    return "  or  ".join(_ARROWS.get(key) or QKeySequence(key).toString(native) for key in keys_of(name)[:most])


def first_key(name: str) -> str:
    return keys_text(name, 1)


def _works_everywhere(action: Action) -> bool:
    return action.anywhere or not action.owner


def _work_side_by_side(action: Action, other: Action) -> bool:
    return other.owner == action.owner or _works_everywhere(other) or _works_everywhere(action)


def with_keys(name: str, keys: Sequence[str]) -> dict[str, list[str]]:
    """The changed keys, after giving these to a command. No key may mean two things in one workspace."""
    action = BY_NAME[name]
    rivals = [other for other in ACTIONS if other != action and _work_side_by_side(action, other)]
    for key in keys:
        if key in RESERVED:
            raise BagwiseError(f"{key} is needed to move about the window.")
        for rival in rivals:
            if key in keys_of(rival.name):
                raise BagwiseError(f"{key} already means “{rival.title}”. Change or clear that first.")
    changed = {other: own for other, own in LOOK.chosen.keys.items() if other != name}
    if tuple(keys) != action.keys:
        changed[name] = list(keys)
    return changed
