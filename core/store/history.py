"""The history of people's work: the only irreplaceable data. Entries are added, and never changed or removed.

The other tables are derived from it for speed. `standing` holds what `what_stands` gives for each item. An item is
an entry's subject or, where `moves` says that the corpus has it under another key now, that key.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from msgspec import DecodeError, json
from sqlalchemy import Connection

from core.domain.errors import Damaged
from core.store.backup import COLUMNS, Backups
from core.store.consensus import is_adjudicating, own_name
from core.store.db import AMONG, Database, among
from core.store.entries import (
    PERSONAL,
    UNDOABLE,
    Entry,
    Kind,
    decision_of,
    in_order,
    now,
    person_of,
    tidy_name,
    what_stands,
    without_seat,
)

_INSERT = f"INSERT INTO history ({COLUMNS}) VALUES ({', '.join('?' * len(Entry._fields))})"
_ITEM = "coalesce((SELECT new FROM moves WHERE old = h.subject), h.subject)"
_LAST_REVERSAL = """(SELECT r.{column} FROM history r WHERE r.subject = h.step AND +r.kind IN ('undo', 'redo')
                     ORDER BY r.clock DESC, r.uid DESC LIMIT 1)"""
_IS_UNDONE = _LAST_REVERSAL.format(column="kind") + " IS 'undo'"
_TOUCHED = f"""
    SELECT {_ITEM} FROM history h WHERE id > ?1 AND kind NOT IN ('undo', 'redo')
    UNION ALL
    SELECT {_ITEM} FROM history h WHERE step IN
        (SELECT subject FROM history WHERE id > ?1 AND +kind IN ('undo', 'redo'))"""
_ADD_STANDING = """
    INSERT INTO standing (item, entry_id, is_settled, person, kind, clock, pair, relations, outcome, flagged, changed)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""


class Draft(NamedTuple):
    """An entry before the history has placed it."""

    kind: Kind
    subject: str
    about: str
    value: str | None
    annotator: str
    may_settle: bool = True
    """False for an unsure answer, which settles nothing even as an adjudication."""


class Stands(NamedTuple):
    item: str
    entry: Entry
    is_settled: bool


class Step(NamedTuple):
    """What was undone or redone, with the item of each entry."""

    entries: list[Entry]
    items: list[str]


class Move(NamedTuple):
    item: str
    pair: str


class History:
    def __init__(self, path: Path, create: bool = True, second_backup: Path | None = None) -> None:
        self.backups = Backups(path.parent, second_backup)
        self.db = Database(path, create, self.backups.follow)
        try:
            if self.db.is_writable and self._state("derived") != self.last():  # it was migrated a moment ago
                with self.db.write() as connection:
                    _derive(connection)
        except BaseException:
            self.db.close()
            raise

    # Writing

    def append(self, drafts: Sequence[Draft], seat: str, topic: Callable[[str], str] = str) -> None:
        """Store one step. It is durable on return.

        Each draft replaces what stands of its kind, on its subject and its topic; for a personal kind, only the
        annotator's own. `topic` gives what two values of `about` share if they mean the same.
        """
        if not drafts:
            return
        with self.db.write() as connection:
            items = {draft.subject: draft.subject for draft in drafts}
            items |= {old: move.item for old, move in _moves_around(connection, items).items()}
            standing = _standing_on(connection, items.values())
            step = uuid4().hex
            clock = _tick(connection)
            written = now()
            entries = []
            for number, draft in enumerate(drafts):
                others = standing.get(items[draft.subject])
                replaces, settles = _answered_by(draft, others, topic) if others else ("", "")
                entries.append(
                    Entry(
                        uid=f"{step}-{number:x}" if number else step,
                        clock=clock + number,
                        step=step,
                        kind=draft.kind,
                        subject=draft.subject,
                        about=draft.about,
                        value=draft.value,
                        annotator=draft.annotator,
                        time=written,
                        replaces=replaces,
                        settles=settles,
                        seat=person_of(seat),
                    )
                )
            connection.exec_driver_sql(_INSERT, entries)
            _derive(connection)

    def add(self, entries: Iterable[Entry]) -> list[Entry]:
        """Store entries as they are, all or none. Returns those that were new."""
        by_uid: dict[str, Entry] = {}
        for entry in entries:
            by_uid.setdefault(entry.uid, entry)
        with self.db.write() as connection:
            known = connection.exec_driver_sql(f"SELECT uid FROM history WHERE uid {AMONG}", (among(by_uid),))
            for uid in known.scalars():
                del by_uid[uid]
            if by_uid:
                connection.exec_driver_sql(_INSERT, list(by_uid.values()))
                _derive(connection)
        return list(by_uid.values())

    def merge(self, entries: Iterable[Entry]) -> list[Entry]:
        """Add another copy's entries. Nobody here made them, so nobody here can undo them by accident."""
        return self.add(map(without_seat, sorted(entries, key=in_order)))

    def set_moves(self, moves: Mapping[str, Move], stamp: str) -> None:
        """Say where subjects are now. `stamp` names the corpus and the former sentences that this follows from."""
        with self.db.write() as connection:
            run = connection.exec_driver_sql
            before = {old: Move(new, pair) for old, new, pair in run("SELECT old, new, pair FROM moves")}
            changes = before.items() ^ moves.items()
            run("DELETE FROM moves")
            if moves:
                run("INSERT INTO moves VALUES (?, ?, ?)", [(old, *move) for old, move in moves.items()])
            _derive_items(connection, {item for old, move in changes for item in (old, move.item)})
            run("INSERT OR REPLACE INTO state VALUES ('moves', ?)", (stamp,))

    # Undo and redo

    def reverse(
        self,
        seats: Collection[str],
        *,
        redo: bool = False,
        annotator: str | None = None,
        kinds: Sequence[Kind] = UNDOABLE,
        only: Kind | None = None,
    ) -> Step | None:
        """Undo the last step of these kinds that was made here from one of these seats, or redo the last undone.

        A step that has an entry of `annotator` counts too, from whichever seat. With `only`, a last step of another
        kind is left alone.
        """
        with self.db.write() as connection:
            run = connection.exec_driver_sql
            step = _step_to_reverse(connection, seats, annotator, kinds, redo)
            sql = f"SELECT {_ITEM}, {COLUMNS} FROM history h WHERE step = ? ORDER BY id"
            rows = run(sql, (step,)).all()
            entries = [Entry._make(row[1:]) for row in rows]
            if step is None or only not in (None, entries[0].kind):
                return None
            uid = uuid4().hex
            kind: Kind = "redo" if redo else "undo"
            run(_INSERT, [Entry(uid, _tick(connection), uid, kind, step, time=now(), seat=entries[0].seat)])
            _derive(connection)
        return Step(entries, [row[0] for row in rows])

    # Reading

    def _state(self, name: str) -> Any:
        return self.db.value("SELECT value FROM state WHERE name = ?", name) or 0

    def last(self) -> int:
        """A number that grows with every entry."""
        return self.db.value("SELECT max(id) FROM history") or 0

    def has(self, uid: str) -> bool:
        return bool(self.db.value("SELECT 1 FROM history WHERE uid = ?", uid))

    def moves_stamp(self) -> str:
        return self._state("moves") or ""

    def moved(self, subjects: Iterable[str]) -> dict[str, str]:
        return dict(self.db.rows(f"SELECT old, new FROM moves WHERE old {AMONG}", among(subjects)))

    def touched(self, after: int, limit: int) -> list[str]:
        """The items on which something may have changed since `last` was this; at most `limit`, with repeats."""
        return [item for (item,) in self.db.rows(f"{_TOUCHED} LIMIT ?2", after, limit)]

    def entries(self) -> list[Entry]:
        return [Entry(*row) for row in self.db.stream(f"SELECT {COLUMNS} FROM history ORDER BY id")]

    def of_kinds(self, kinds: Sequence[Kind]) -> list[tuple[Entry, bool]]:
        """Every such entry from the oldest, each with whether its step is undone."""
        sql = f"SELECT {_IS_UNDONE}, {COLUMNS} FROM history h WHERE kind {AMONG} ORDER BY clock, uid"
        return [(Entry._make(row[1:]), bool(row[0])) for row in self.db.rows(sql, among(kinds))]

    def last_of(self, kind: Kind) -> int:
        return self.db.value("SELECT max(id) FROM history WHERE kind = ?", kind) or 0

    def digest_of(self, kind: Kind) -> object:
        """It changes when what stands of this kind does."""
        return self.db.value("SELECT group_concat(entry_id) FROM standing WHERE kind = ?", kind)

    def with_reversals(self, kinds: Sequence[Kind]) -> list[Entry]:
        """Every such entry, and the undoing and redoing of their steps."""
        sql = f"""SELECT {COLUMNS} FROM history WHERE kind IN (SELECT value FROM json_each(?1)) OR subject IN
                      (SELECT step FROM history WHERE kind IN (SELECT value FROM json_each(?1)))"""
        return list(map(Entry._make, self.db.rows(sql, among(kinds))))

    def subjects(self, kinds: Sequence[Kind]) -> set[str]:
        """Of every such entry, since one that does not stand may come to."""
        return {subject for (subject,) in self.db.rows(f"SELECT subject FROM history WHERE kind {AMONG}", among(kinds))}

    def standing(self, kind: Kind, items: Iterable[str] | None = None) -> list[Stands]:
        """From the oldest."""
        condition = "s.kind = ?" if items is None else f"+s.kind = ? AND item {AMONG}"
        columns = ", ".join(f"h.{name}" for name in Entry._fields)
        sql = f"""SELECT item, is_settled, {columns} FROM standing s CROSS JOIN history h ON h.id = entry_id
                  WHERE {condition} ORDER BY h.clock, h.uid"""
        rows = self.db.rows(sql, kind) if items is None else self.db.rows(sql, kind, among(items))
        return [Stands(row[0], Entry._make(row[2:]), bool(row[1])) for row in rows]

    def spellings(self, people: Iterable[str]) -> dict[str, str]:
        """By `person_of`, the name as its earliest entry spells it."""
        return dict(self.db.rows(f"SELECT person, name FROM people WHERE person {AMONG}", among(people)))

    def spelled(self, annotator: str) -> str:
        return self.spellings([person_of(annotator)]).get(person_of(annotator), tidy_name(annotator))

    def faults(self) -> list[str]:
        if faults := self.db.faults():
            return faults
        with self.db.snapshot() as connection:
            run = connection.exec_driver_sql
            items = set(run(_TOUCHED, (0,)).scalars())
            stored = set(map(tuple, run("SELECT * FROM standing")))
            try:
                if stored != set(_standing_rows(connection, items)):
                    faults.append("the standing decisions do not follow from the history")
            except DecodeError, TypeError:
                faults.append("a decision cannot be read")
            if run("SELECT count(*) != coalesce(max(id), 0) FROM history").scalar():
                faults.append("rows are missing from the history")
        if count := self.backups.differences(self.entries):
            faults.append(f"{count:,} rows of its backup are missing or changed")
        return [str(Damaged(self.db.path, fault)) for fault in faults]


def _tick(connection: Connection) -> int:
    """The time in microseconds, but past every entry here, even one from a machine whose clock runs ahead."""
    latest = connection.exec_driver_sql("SELECT max(clock) FROM history").scalar() or 0
    return max(time.time_ns() // 1000, latest + 1)


def _moves_around(connection: Connection, keys: Collection[str]) -> dict[str, Move]:
    """The moves from and to these keys."""
    if not connection.exec_driver_sql("SELECT 1 FROM moves LIMIT 1").scalar():
        return {}
    rows = connection.exec_driver_sql(f"SELECT * FROM moves WHERE old {AMONG} OR new {AMONG}", (among(keys),) * 2)
    return {old: Move(new, pair) for old, new, pair in rows}


class _Answer(NamedTuple):
    uid: str
    kind: Kind
    about: str
    person: str


def _standing_on(connection: Connection, items: Iterable[str]) -> dict[str, list[_Answer]]:
    sql = f"""SELECT item, uid, s.kind, about, person FROM standing s CROSS JOIN history ON id = entry_id
              WHERE item {AMONG}"""
    standing = defaultdict(list)
    for item, *fields in connection.exec_driver_sql(sql, (among(sorted(items)),)):
        standing[item].append(_Answer(*fields))
    return standing


def _answered_by(draft: Draft, standing: list[_Answer], topic: Callable[[str], str]) -> tuple[str, str]:
    """What a draft replaces, and what it settles."""
    is_adjudication = draft.may_settle and is_adjudicating(draft.annotator)
    replaces = []
    settles = []
    for other in standing:
        if topic(other.about) != topic(draft.about):
            continue
        is_own = draft.kind not in PERSONAL or other.person == person_of(draft.annotator)
        if other.kind == draft.kind and is_own:
            replaces.append(other.uid)
        elif is_adjudication and other.kind in PERSONAL:
            settles.append(other.uid)
    return " ".join(replaces), " ".join(settles)


def _step_to_reverse(
    connection: Connection, seats: Collection[str], annotator: str | None, kinds: Sequence[Kind], redo: bool
) -> str | None:
    """Redo reaches the steps that were undone here since the last new one, the latest first."""
    run = connection.exec_driver_sql
    people = set(map(person_of, seats))
    sql = f"""SELECT step, seat, id, {_IS_UNDONE},
                     {_LAST_REVERSAL.format(column="id")},
                     {_LAST_REVERSAL.format(column="seat")}
              FROM history h WHERE uid = step AND seat != '' AND +kind {AMONG} ORDER BY id DESC"""

    def names_annotator(step: str) -> bool:
        names = run("SELECT DISTINCT annotator FROM history WHERE step = ?", (step,)).scalars().all()
        return any(person_of(own_name(name)) == person_of(annotator or "") for name in names)

    newest = 0
    redoable = []
    with run(sql, (among(kinds),)) as steps:
        for step, seat, id_, is_undone, reversed_at, reversed_from in steps:
            if seat not in people and not (annotator and names_annotator(step)):
                continue
            newest = newest or id_
            if not is_undone and not redo:
                return step
            if not is_undone:
                break
            if reversed_from and reversed_at > newest:
                redoable.append((reversed_at, step))
    return max(redoable)[1] if redo and redoable else None


def _derive(connection: Connection) -> None:
    """Bring the derived tables in step with the entries that were added."""
    run = connection.exec_driver_sql
    derived = run("SELECT value FROM state WHERE name = 'derived'").scalar() or 0
    _derive_items(connection, set(run(_TOUCHED, (derived,)).scalars()))
    names = run("SELECT annotator, min(clock) FROM history WHERE id > ? GROUP BY annotator", (derived,))
    if people := [(person_of(name), tidy_name(name), clock) for name, clock in names]:
        run(
            """INSERT INTO people VALUES (?1, ?2, ?3)
               ON CONFLICT DO UPDATE SET name = ?2, clock = ?3 WHERE (?3, ?2) < (clock, name)""",
            people,
        )
    run("INSERT OR REPLACE INTO state SELECT 'derived', max(id) FROM history")


def _derive_items(connection: Connection, items: set[str]) -> None:
    connection.exec_driver_sql(f"DELETE FROM standing WHERE item {AMONG}", (among(sorted(items)),))
    if rows := list(_standing_rows(connection, items)):
        connection.exec_driver_sql(_ADD_STANDING, rows)


def _standing_rows(connection: Connection, items: set[str]) -> Iterator[tuple[Any, ...]]:
    """A row of `standing` for each entry that stands on these items."""
    run = connection.exec_driver_sql
    moves = _moves_around(connection, items)
    subjects = (items - moves.keys()) | {old for old, move in moves.items() if move.item in items}
    sql = f"""SELECT id, uid, clock, step, kind, subject, about, value, annotator, '', replaces, settles FROM history
              WHERE subject {AMONG} AND +kind NOT IN ('undo', 'redo', 'sentence')"""
    ids = {}
    by_item = defaultdict(list)
    for id_, *fields in run(sql, (among(sorted(subjects)),)).all():
        entry = Entry(*fields)
        ids[entry.uid] = id_
        by_item[moves[entry.subject].item if entry.subject in moves else entry.subject].append(entry)
    steps = among({entry.step for entries in by_item.values() for entry in entries})
    sql = f"SELECT step FROM (SELECT value AS step FROM json_each(?)) h WHERE {_IS_UNDONE}"
    undone = set(run(sql, (steps,)).scalars())
    for item, entries in by_item.items():
        for entry, is_settled in what_stands(entries, undone):
            row = item, ids[entry.uid], is_settled, person_of(entry.annotator), entry.kind, entry.clock
            yield row + _columns_of(entry, moves.get(entry.subject))


def _columns_of(entry: Entry, move: Move | None) -> tuple[Any, ...]:
    """What decisions are looked up and counted by."""
    if entry.kind not in ("decision", "blind"):
        return None, None, None, None, None
    decision = decision_of(entry)
    relations = json.encode(decision.choice.relations).decode()
    is_flagged = bool(decision.shown and decision.shown.flagged)
    return move.pair if move else decision.pair, relations, decision.outcome, is_flagged, decision.changed
