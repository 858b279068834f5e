"""What relations are called and which are merged, and the guidelines and hypotheses that people wrote for them.

Entries name a relation by its *identity*, the first name that it had. So they mean the same whatever is renamed,
merged or restored later, here or in another copy.
"""

from collections.abc import Collection, Iterable

from core.domain.records import NA, Choice
from core.store.entries import ON_RELATIONS, Entry, Kind
from core.store.history import Draft, History


class Names:
    def __init__(self, entries: Iterable[tuple[Entry, bool]]) -> None:
        """From the `name` and `merge` entries, oldest first, each with whether it is undone."""
        self._called: dict[str, list[str]] = {}
        """By identity, its names from the first to today's."""
        self._merged: dict[str, str] = {}
        given_up: dict[str, str] = {}
        for entry, is_undone in entries:
            if entry.kind == "name" and entry.value:
                given_up[entry.value] = entry.subject
            if not is_undone:
                self._apply(entry)
        self._identities = given_up | {name: identity for identity, names in self._called.items() for name in names}
        self._identities |= {identity: identity for identity in (*self._called, *self._merged)}
        self.renames = {name: self.today(name) for name in self._identities if self.today(name) != name}
        """Each name that means a relation of another name now. One that was given up still does, for the runs and
        the files that have it."""

    def _apply(self, entry: Entry) -> None:
        if entry.kind == "name":
            names = self._called.setdefault(entry.subject, [entry.subject])
            if entry.value in names:
                del names[names.index(entry.value) + 1 :]
            else:
                names.append(entry.value or entry.subject)
            return
        self._merged.pop(entry.subject, None)
        if entry.value and self._whole(entry.value) != entry.subject:  # two copies may merge each into the other
            self._merged[entry.subject] = entry.value

    def _whole(self, identity: str) -> str:
        while identity in self._merged:
            identity = self._merged[identity]
        return identity

    def own_name(self, identity: str) -> str:
        return self._called.get(identity, [identity])[-1]

    def identity(self, stored: str) -> str:
        """Of a name in an entry, a run or a file."""
        return self._identities.get(stored, stored)

    def identity_of_shown(self, name: str) -> str:
        """Of a name that a person chose today."""
        is_an_identity = self.own_name(name) == name and name in self._called
        renamed = (each for each in self._called if self.own_name(each) == name and not self.is_merged(each))
        return name if is_an_identity and not self.is_merged(name) else next(renamed, self.identity(name))

    def today(self, stored: str) -> str:
        return self.own_name(self._whole(self.identity(stored)))

    def is_merged(self, identity: str) -> bool:
        return identity in self._merged

    def parts(self, name: str) -> list[str]:
        """The identities that go by this name, its own first."""
        others = sorted({self.identity(each) for each, today in self.renames.items() if today == name})
        return list(dict.fromkeys([self.identity_of_shown(name), *others]))

    def retired(self) -> dict[str, str]:
        """The renames that can be restored."""
        names = {*self._merged, *(name for names in self._called.values() for name in names)}
        return {old: new for old, new in self.renames.items() if old in names}

    def as_today(self, stored: Iterable[str]) -> tuple[str, ...]:
        """Relations, sorted and without NA."""
        return tuple(sorted({self.renames.get(name, name) for name in stored} - {NA}))

    def as_meant(self, choice: Choice, file_labels: Collection[str], keeping: bool) -> Choice:
        """A choice with identities for its relations, taking the sentence's own where they go by the same name."""
        meant = set(map(self.identity, file_labels)) if keeping else set()
        for name in choice.relations:
            own = [self.identity(label) for label in file_labels if self.today(label) == name]
            meant.update(own or [self.identity_of_shown(name)])
        return Choice(choice.verdict, tuple(sorted(meant)), choice.note)


class Relations:
    def __init__(self, history: History) -> None:
        self._history = history

    def names(self) -> Names:
        return Names(self._history.of_kinds(ON_RELATIONS))

    def _texts(self, kind: Kind) -> dict[str, str]:
        """A relation's own text comes before that of one which was merged into it."""
        names = self.names()
        entries = [each.entry for each in self._history.standing(kind)]
        entries.sort(key=lambda entry: not names.is_merged(names.identity(entry.subject)))
        return {names.today(entry.subject): entry.value or "" for entry in entries}

    def _set_text(self, kind: Kind, relation: str, text: str) -> None:
        self._history.append([Draft(kind, self.names().identity_of_shown(relation), "", text, "")], seat="")

    def guidelines(self) -> dict[str, str]:
        return self._texts("guideline")

    def set_guideline(self, relation: str, text: str) -> None:
        self._set_text("guideline", relation, text)

    def hypotheses(self) -> dict[str, str]:
        return {relation: text for relation, text in self._texts("hypothesis").items() if text}

    def set_hypothesis(self, relation: str, text: str) -> None:
        self._set_text("hypothesis", relation, text)
