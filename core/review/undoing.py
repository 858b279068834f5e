"""Undo and redo, for every kind of work, with what the step was in words."""

from collections.abc import Sequence
from typing import Self

from core.domain.plurals import counted
from core.store.consensus import is_adjudicating, own_name
from core.store.entries import UNDOABLE, Entry, Kind, decision_of
from core.store.history import Step
from core.store.marks import Key
from core.store.project import Project
from core.store.relation_names import Names

_UNITS: dict[Kind, str] = {
    "decision": "decision",
    "blind": "blind label",
    "span": "span correction",
    "verdict": "verdict",
    "tag": "tag",
}
_MODES = {"bulk": " in bulk", "file": " from a file"}
LISTED_NAMES = 3


class Undone(int):
    """How many sentences, facts or relations the step covered; 0 if there was no such step."""

    message: str
    items: list[Key]

    def __new__(cls, items: Sequence[Key] = (), message: str = "") -> Self:
        undone = super().__new__(cls, len(items))
        undone.items = list(items)
        undone.message = message
        return undone


def undo(
    project: Project,
    *,
    redo: bool = False,
    annotator: str | None = None,
    kinds: Sequence[Kind] = UNDOABLE,
    only: Kind | None = None,
) -> Undone:
    """Take back the last step that was made from this seat, under any name, or the last one of an `annotator`."""
    seats = [annotator] if annotator else [project.seat, project.annotator]
    before = project.decisions.names()
    step = project.history.reverse(seats, redo=redo, annotator=annotator, kinds=kinds, only=only)
    if step is None:
        return Undone()
    project.catch_up()
    after = project.decisions.names()
    items = _items(step, after)
    if step.entries[0].kind in _UNITS:
        what = _work_in_words(step.entries, len(items))
    elif redo:
        what = _change_in_words(step.entries[0].subject, before, after)
    else:
        what = _change_in_words(step.entries[0].subject, after, before)
    return Undone(items, f"{'Redone' if redo else 'Undone'}: {what}")


def _items(step: Step, names: Names) -> list[Key]:
    """Sentences by their keys, and facts and tags by their pairs."""
    abouts = [
        names.today(entry.about) if entry.kind == "verdict" else entry.about if entry.kind == "tag" else ""
        for entry in step.entries
    ]
    return list(dict.fromkeys(zip(step.items, abouts)))


def _work_in_words(entries: list[Entry], count: int) -> str:
    first = entries[0]
    what = counted(count, "adjudication" if is_adjudicating(first.annotator) else _UNITS[first.kind])
    if first.kind == "decision":
        what += _MODES.get(decision_of(first).mode, "")
    names = list(dict.fromkeys(own_name(entry.annotator) for entry in entries))
    return f"{what} by {', '.join(names) if len(names) <= LISTED_NAMES else counted(len(names), 'annotator')}"


def _change_in_words(identity: str, without: Names, with_it: Names) -> str:
    if with_it.is_merged(identity):
        return f"merging {with_it.own_name(identity)} into {with_it.today(identity)}"
    if without.is_merged(identity):
        return f"restoring {with_it.today(identity)}"
    return f"renaming {without.today(identity)} to {with_it.today(identity)}"
