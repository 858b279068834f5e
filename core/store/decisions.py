"""The decisions on sentences that stand, blind and sighted, under today's keys and names."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec import DecodeError, json
from msgspec.structs import replace

from core.domain.errors import Damaged
from core.domain.records import Choice, Decision
from core.store.consensus import answer, consensus, gold, is_disputed, teaching
from core.store.db import AMONG, among
from core.store.entries import person_of
from core.store.history import Draft, History
from core.store.relation_names import Names, Relations

_decode = json.Decoder(Decision).decode

_DECISIONS = "(SELECT * FROM standing WHERE outcome IS NOT NULL)"
_SEVERAL = f"SELECT item FROM {_DECISIONS} GROUP BY item HAVING count(*) > 1"

Everyone = dict[str, list[Decision]]
"""By sentence key, the standing decisions from the oldest.

An annotator has a blind one and a sighted one at most, unless they gave different answers in two copies.
"""


def kind_of(decision: Decision) -> str:
    """What a tally counts it by: its outcome, and whether it was flagged, changed and disputed."""
    flagged = bool(decision.shown and decision.shown.flagged)
    return f"{decision.outcome} {flagged:d}{decision.changed:d}{decision.disputed:d}"


def _renamed(choice: Choice, names: Names) -> Choice:
    relations = names.as_today(choice.relations)
    return Choice(choice.verdict if relations else "relations", relations, choice.note)


def _without_repeats(said: list[Decision]) -> list[Decision]:
    """The same answer, given by one person in two copies, counts once. A note is never dropped for that."""
    latest: dict[object, Decision] = {}
    for decision in said:
        identity = decision.annotator, decision.mode == "blind", answer(decision)
        if earlier := latest.pop(identity, None):
            notes = dict.fromkeys(filter(None, [earlier.choice.note, decision.choice.note]))
            choice = replace(decision.choice, note="; ".join(notes))
            decision = replace(decision, choice=choice, is_settled=decision.is_settled and earlier.is_settled)
        latest[identity] = decision
    return list(latest.values())


class Decisions(Relations):
    def __init__(self, history: History) -> None:
        super().__init__(history)
        self.db = history.db

    def append(self, decisions: Sequence[Decision], seat: str) -> None:
        """Store decisions, whose relations are identities, as one undo step. Durable on return."""
        drafts = [
            Draft(
                kind="blind" if each.mode == "blind" else "decision",
                subject=each.key,
                about="",
                value=json.encode(each).decode(),
                annotator=each.annotator,
                may_settle=answer(each) is not None,
            )
            for each in decisions
        ]
        self._history.append(drafts, seat)

    def renames(self) -> dict[str, str]:
        return self.names().renames

    def everyone(self, condition: str = "1", *parameters: str) -> Everyone:
        sql = f"""SELECT item, s.pair, person, is_settled, value
                  FROM {_DECISIONS} s CROSS JOIN history h ON h.id = entry_id
                  WHERE {condition} ORDER BY s.clock, uid"""
        rows = self.db.rows(sql, *parameters)
        if not rows:
            return {}
        names = self.names()
        everyone = defaultdict(list)
        spellings = self._history.spellings({row[2] for row in rows})
        for key, pair, person, is_settled, stored in rows:
            annotator = spellings[person]
            try:
                decision = _decode(stored)
            except DecodeError, TypeError:
                raise Damaged(self.db.path, "a decision cannot be read") from None
            if is_settled or decision.key != key or decision.annotator != annotator:
                decision = replace(decision, key=key, pair=pair, annotator=annotator, is_settled=bool(is_settled))
            if names.renames and not names.renames.keys().isdisjoint(decision.choice.relations):
                decision = replace(decision, choice=_renamed(decision.choice, names))
            everyone[key].append(decision)
        return {key: said if len(said) == 1 else _without_repeats(said) for key, said in everyone.items()}

    def everyone_on(self, keys: Iterable[str]) -> Everyone:
        return self.everyone(f"item {AMONG}", among(keys))

    def everyone_on_pair(self, pair: str) -> Everyone:
        return self.everyone("s.pair = ?", pair)

    def shared(self) -> Everyone:
        """The sentences that have several decisions."""
        return self.everyone(f"item IN ({_SEVERAL})")

    def all(self) -> dict[str, Decision]:
        """What stands for each sentence, once everyone's decisions are taken together."""
        return _each(consensus, self.everyone())

    def of_keys(self, keys: Iterable[str]) -> dict[str, Decision]:
        return _each(consensus, self.everyone_on(keys))

    def sighted(self) -> dict[str, Decision]:
        """As `all`, without anything that is gold. Only these may teach a model."""
        return _each(teaching, self.everyone())

    def blind(self, annotator: str | None = None) -> dict[str, Decision]:
        """The gold labels that people gave; or just those of the sentences that this annotator labelled."""
        labelled = "SELECT item FROM standing WHERE kind = 'blind' AND (?1 = '' OR person = ?1)"
        return _each(gold, self.everyone(f"item IN ({labelled})", person_of(annotator or "")))

    def disputes(self) -> Everyone:
        return {key: said for key, said in self.shared().items() if is_disputed(said)}

    def counts(self) -> tuple[int, int, int]:
        """Standing decisions, with each annotator's counted; their sentences; and those that several decided."""
        sql = f"""SELECT total(n), count(*), total(n > 1)
                  FROM (SELECT count(DISTINCT person) AS n FROM {_DECISIONS} GROUP BY item)"""
        decisions, sentences, shared = map(int, self.db.rows(sql)[0])
        return decisions, sentences, shared

    def keys(self, outcome: str | None = None, annotator: str | None = None) -> list[str]:
        """The sentences that anyone has decided, or this annotator; or those for which this outcome stands."""
        if not outcome:
            sql = f"SELECT json_group_array(DISTINCT item) FROM {_DECISIONS} WHERE ?1 = '' OR person = ?1"
            return json.decode(self.db.value(sql, person_of(annotator or "")))
        sql = f"SELECT json_group_array(item) FROM standing WHERE outcome = ? AND item NOT IN ({_SEVERAL})"
        shared = [key for key, said in self.shared().items() if consensus(said).outcome == outcome]
        return json.decode(self.db.value(sql, outcome)) + shared

    def stored_relations(self) -> set[str]:
        """Every relation that a standing decision names, as it names it."""
        rows = self.db.rows("SELECT DISTINCT kind, relations FROM standing WHERE kind IN ('decision', 'blind')")
        return {name for _, relations in rows for name in json.decode(relations)}

    def relations(self) -> set[str]:
        return set(self.names().as_today(self.stored_relations()))

    def kinds_of_unshared(self) -> dict[str, str]:
        """As `kind_of` gives them, for the sentences that have one decision."""
        sql = f"""SELECT json_group_object(item, outcome || ' ' || flagged || changed || 0)
                  FROM (SELECT item, outcome, flagged, changed FROM {_DECISIONS} GROUP BY item HAVING count(*) = 1)"""
        return json.decode(self.db.value(sql))


def _each(combine: Callable[[list[Decision]], Decision | None], everyone: Everyone) -> dict[str, Decision]:
    combined = zip(everyone, map(combine, everyone.values()))
    return {key: decision for key, decision in combined if decision}
