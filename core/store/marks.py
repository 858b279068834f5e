"""What stands of people's verdicts on facts, their tags on errors, and who was given what."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec import json

from core.domain.records import NA, SPLITS
from core.store.consensus import agreed
from core.store.corpus import Corpus
from core.store.entries import RIGHT, UNSURE, WRONG, person_of
from core.store.history import Draft, History
from core.store.relation_names import Names, Relations

__all__ = ["RIGHT", "UNSURE", "WRONG", "Assignments", "Key", "Mark", "Tags", "Verdicts", "verdict_of"]

Key = tuple[str, str]
"""An entity pair with a relation (for a verdict) or a run's name (for a tag); or a sentence's key."""

_DISPUTED = "disputed"


class Mark(NamedTuple):
    annotator: str
    value: str
    is_settled: bool = False


def verdict_of(mark: Mark) -> str | None:
    return None if mark.value == UNSURE else mark.value


def _outcome(marks: list[Mark]) -> str:
    mark = agreed(marks, verdict_of)
    return mark.value if mark else _DISPUTED


class Verdicts:
    """Each annotator has a verdict of their own on a fact. Where they disagree, it stands as unsure."""

    def __init__(self, history: History, corpus: Corpus, seat: str) -> None:
        self._history = history
        self._corpus = corpus
        self._seat = seat

    def _by_part(self, names: Names, pairs: Iterable[str] | None = None) -> dict[Key, dict[str, list[Mark]]]:
        """By fact under today's name, the verdicts on each of the relations that were merged into it."""
        standing = [each for each in self._history.standing("verdict", pairs) if each.entry.value]
        spellings = self._history.spellings({person_of(each.entry.annotator) for each in standing})
        facts: dict[Key, dict[str, list[Mark]]] = defaultdict(dict)
        for pair, entry, is_settled in standing:
            mark = Mark(spellings[person_of(entry.annotator)], entry.value or "", is_settled)
            marks = facts[pair, names.today(entry.about)].setdefault(names.identity(entry.about), [])
            if mark not in marks:
                marks.append(mark)
        return facts

    def everyone(self) -> dict[Key, list[Mark]]:
        """The verdicts that bear on each fact, from the oldest.

        A merged relation holds if any of its parts does. That a part which was merged into it is wrong says
        nothing of the whole.
        """
        names = Relations(self._history).names()
        everyone = {}
        for (pair, relation), parts in self._by_part(names).items():
            ranked = [
                ((_outcome(marks) == RIGHT, _outcome(marks) == _DISPUTED, not names.is_merged(part)), marks)
                for part, marks in parts.items()
            ]
            rank, marks = max(ranked, key=lambda each: each[0])
            if any(rank) and relation != NA:
                everyone[pair, relation] = marks
        return everyone

    def all(self) -> dict[Key, str]:
        outcomes = {key: _outcome(marks) for key, marks in self.everyone().items()}
        return {key: UNSURE if outcome == _DISPUTED else outcome for key, outcome in outcomes.items()}

    def by(self, annotator: str) -> dict[Key, str]:
        """Where the annotator gave two answers in two copies, they have none until they give it again."""
        person = person_of(annotator)
        own = {
            key: [mark for mark in marks if person_of(mark.annotator) == person]
            for key, marks in self.everyone().items()
        }
        outcomes = {key: _outcome(marks) for key, marks in own.items() if marks}
        return {key: outcome for key, outcome in outcomes.items() if outcome != _DISPUTED}

    def disputes(self) -> dict[Key, list[Mark]]:
        return {key: marks for key, marks in self.everyone().items() if _outcome(marks) == _DISPUTED}

    def add(self, verdicts: Mapping[Key, str], annotator: str) -> None:
        """Store verdicts as one undo step. Durable on return."""
        names = Relations(self._history).names()
        drafts = [
            Draft("verdict", pair, part, verdict, annotator, may_settle=verdict != UNSURE)
            for (pair, relation), verdict in verdicts.items()
            for part in self._parts_meant(names, pair, relation, verdict)
        ]
        self._history.append(drafts, self._seat, names.identity)

    def _parts_meant(self, names: Names, pair: str, relation: str, verdict: str) -> list[str]:
        """If a merged relation is wrong, so is each part. If it is right, that goes to the parts that were claimed."""
        parts = names.parts(names.today(names.identity_of_shown(relation)))
        if len(parts) == 1 or verdict != RIGHT:
            return parts
        judged = self._by_part(names, [pair]).get((pair, relation), {})
        claimed = {part for part, marks in judged.items() if any(mark.value == RIGHT for mark in marks)}
        bags = [bag for split in SPLITS for bag in self._corpus.bags_of_pairs([pair], split).values()]
        for labels in self._corpus.file_labels(self._corpus.match_bags(bags).sentences.tolist()).values():
            claimed.update(map(names.identity, labels))
        return [part for part in parts if part in claimed] or parts[:1]


class Tags:
    def __init__(self, history: History, seat: str) -> None:
        self._history = history
        self._seat = seat

    def all(self) -> dict[Key, str]:
        """Of two that were given in two copies, the later."""
        return {(pair, entry.about): entry.value for pair, entry, _ in self._history.standing("tag") if entry.value}

    def add(self, tags: Mapping[Key, str | None], annotator: str) -> None:
        """None removes a tag."""
        self._history.append([Draft("tag", *key, tag, annotator) for key, tag in tags.items()], self._seat)


class Assignments:
    """Who has been given each sentence or fact in a packet."""

    def __init__(self, history: History) -> None:
        self._history = history

    def all(self) -> dict[Key, list[str]]:
        names = Relations(self._history).names()
        given: dict[Key, list[str]] = defaultdict(list)
        for item, entry, _ in self._history.standing("assigned"):
            given[item, names.today(entry.about)] += json.decode(entry.value or "[]")
        return {key: list(dict.fromkeys(annotators)) for key, annotators in given.items()}

    def add(self, given: Mapping[Key, list[str]], annotator: str) -> None:
        drafts = [Draft("assigned", *key, json.encode(names).decode(), annotator) for key, names in given.items()]
        self._history.append(drafts, seat="")
