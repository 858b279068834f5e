"""The only irreplaceable data: decisions, their undo history, and what people wrote about relations."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from uuid import uuid4

from msgspec import DecodeError, json
from msgspec.structs import replace
from sqlalchemy import Connection

from core.errors import Damaged
from core.records import NA, Choice, Decision, Mode
from core.store.backup import TEXTS, Backup, Contents
from core.store.db import Database, among
from core.store.journal import HISTORY, MARKS, Entries, now
from core.team.consensus import is_adjudication, settled

_decision = json.Decoder(Decision).decode

_LATEST = """(SELECT CASE action WHEN 'decide' THEN id ELSE restores END FROM history h
              WHERE h.key = t.key AND h.annotator = t.annotator ORDER BY clock DESC, uid DESC LIMIT 1)"""
_APPLY = (
    """DELETE FROM standing WHERE (key, annotator) IN (SELECT key, annotator FROM history WHERE id > ?)""",
    f"""INSERT INTO standing
        SELECT key, annotator, id, pair, json_extract(decision, '$.choice.relations'),
               json_extract(decision, '$.outcome'), coalesce(json_extract(decision, '$.shown.flagged'), 0),
               json_extract(decision, '$.changed'), clock
        FROM history WHERE id IN (SELECT {_LATEST} FROM history t WHERE id > ?)""",
)
_STANDING_ID = "(SELECT history_id FROM standing s WHERE s.key = {} AND s.annotator = {})"
_SHARED = "SELECT key FROM standing GROUP BY key HAVING count(*) > 1"
_AMONG = "IN (SELECT value FROM json_each(?))"

Everyone = dict[str, list[Decision]]
"""By sentence key, each annotator's standing decision, oldest first."""


def answer(decision: Decision) -> tuple[str, tuple[str, ...]] | None:
    """What two decisions must share to agree."""
    return None if decision.choice.verdict == "unsure" else (decision.choice.verdict, decision.choice.relations)


def consensus(said: Sequence[Decision]) -> Decision:
    """A disagreement stands as unsure, so it teaches nothing and changes no label."""
    if decision := settled(said, answer):
        return decision
    names = ", ".join(sorted(each.annotator for each in said))
    return Decision(
        said[0].key, said[0].pair, Choice("unsure"), "unsure", False, names, said[-1].time, "single", disputed=True
    )


def kind_of(decision: Decision) -> str:
    """What a tally counts it by: its outcome, and whether it was flagged, changed and disputed."""
    flagged = bool(decision.shown and decision.shown.flagged)
    return f"{decision.outcome} {flagged:d}{decision.changed:d}{decision.disputed:d}"


class Decisions:
    """Each annotator has at most one standing decision on a sentence: that of their last row by the clock.

    The history keeps relations as they were named at the time. Reading gives them today's names.
    """

    def __init__(self, path: Path, create: bool = True) -> None:
        self.backup = Backup(path)
        self.db = Database(path, create, self.backup.follow)

    # Writing

    def append(self, decisions: Sequence[Decision]) -> None:
        """Store decisions, as one undo step for each of their annotators. Durable on return."""
        if decisions:
            with self.db.write() as connection:
                for annotator in dict.fromkeys(each.annotator for each in decisions):
                    last = _insert(connection, [each for each in decisions if each.annotator == annotator])
                    connection.exec_driver_sql("DELETE FROM steps WHERE annotator = ? AND undone = 1", (annotator,))
                    connection.exec_driver_sql("INSERT INTO steps VALUES (?, 0, ?)", (annotator, last + 1))

    def carry(self, moves: Mapping[str, tuple[str, str]]) -> None:
        """Move the standing decisions of each key to another key and pair, in their order."""
        with self.db.write() as connection:
            run, last = connection.exec_driver_sql, HISTORY.last(connection)
            sql = (
                f"SELECT decision FROM standing s JOIN history ON id = history_id WHERE s.key {_AMONG} ORDER BY s.clock"
            )
            found = map(_decision, run(sql, (among(moves),)).scalars())
            if moved := [replace(each, key=moves[each.key][0], pair=moves[each.key][1]) for each in found]:
                _insert(connection, moved)
                run(
                    f"""INSERT INTO history (uid, clock, step, action, key, pair, annotator, time, replaces)
                        SELECT lower(hex(randomblob(16))), ?, ?, 'undo', key, pair, annotator, ?, history_id
                        FROM standing WHERE key {_AMONG}""",
                    (HISTORY.tick(connection), last + 1, now(), among(moves)),
                )
                _apply(connection, last)

    def merge(self, history: Entries, marks: Entries) -> tuple[int, int]:
        """Add another copy's rows, all or none. Returns how many of each were new."""
        with self.db.write() as connection:
            last = HISTORY.last(connection)
            added = HISTORY.add(connection, history), MARKS.add(connection, marks)
            _apply(connection, last)
            return added

    def refill(self, kept: Contents) -> int:
        """Add a backup's rows, and return how many were new. Steps that still stand can be undone again."""
        history, marks, texts = kept
        with self.db.write() as connection:
            run, last = connection.exec_driver_sql, HISTORY.last(connection)
            added = HISTORY.add(connection, history) + MARKS.add(connection, marks)
            _apply(connection, last)
            run(
                """INSERT OR IGNORE INTO steps SELECT s.annotator, 0, step
                   FROM standing s JOIN history ON id = history_id WHERE id > ?""",
                (last,),
            )
            for table in TEXTS.keys() & texts.keys():
                run(f"DELETE FROM {table}")
                run(f"INSERT INTO {table} SELECT key, value FROM json_each(?)", (json.encode(texts[table]).decode(),))
        if self.backup.is_ahead_of(self.db):  # its own last row was lost too
            self.backup.start_over()
        return added

    def undo(self, annotator: str, only: Mode | None = None) -> list[str]:
        """Take back the annotator's last step, if it is of this mode. Returns the keys affected."""
        return self._reverse(annotator, "undo", only)

    def redo(self, annotator: str, only: Mode | None = None) -> list[str]:
        return self._reverse(annotator, "redo", only)

    def _reverse(self, annotator: str, action: str, only: Mode | None) -> list[str]:
        pick, undone, restores = ("max", 0, "replaces") if action == "undo" else ("min", 1, "id")
        with self.db.write() as connection:
            run = connection.exec_driver_sql
            sql = f"SELECT {pick}(step) FROM steps WHERE annotator = ? AND undone = ?"
            step, last = run(sql, (annotator, undone)).scalar(), HISTORY.last(connection)
            mode = run("SELECT json_extract(decision, '$.mode') FROM history WHERE id = ?", (step,)).scalar()
            if only and mode != only:
                return []
            run(
                f"""INSERT INTO history (uid, clock, step, action, key, pair, annotator, time, replaces, restores)
                    SELECT lower(hex(randomblob(16))), ?, step, ?, key, pair, annotator, ?,
                           {_STANDING_ID.format("h.key", "h.annotator")}, {restores}
                    FROM history h WHERE step = ? AND action = 'decide'""",
                (HISTORY.tick(connection), action, now(), step),
            )
            _apply(connection, last)
            run(
                "UPDATE steps SET undone = ? WHERE annotator = ? AND undone = ? AND step = ?",
                (1 - undone, annotator, undone, step),
            )
            return list(run("SELECT key FROM history WHERE id > ?", (last,)).scalars())

    # Reading

    def _grouped(self, sql: str, *parameters: str) -> Everyone:
        found, renames = defaultdict(list), self.renames()
        for (stored,) in self.db.rows(sql, *parameters):
            try:
                decision = _decision(stored)
            except DecodeError, TypeError:
                raise Damaged(self.db.path, "a decision cannot be read") from None
            if renames and not renames.keys().isdisjoint(decision.choice.relations):
                names = tuple(sorted({renames.get(name, name) for name in decision.choice.relations} - {NA}))
                verdict = decision.choice.verdict if names else "relations"
                decision = replace(decision, choice=Choice(verdict, names, decision.choice.note))
            found[decision.key].append(decision)
        return dict(found)

    def everyone(self, condition: str = "1", *parameters: str) -> Everyone:
        sql = f"""SELECT decision FROM standing s CROSS JOIN history h ON h.id = history_id
                  WHERE {condition} ORDER BY s.clock, s.annotator"""
        return self._grouped(sql, *parameters)

    def everyone_on(self, keys: Iterable[str]) -> Everyone:
        return self.everyone(f"s.key {_AMONG}", among(keys))

    def everyone_on_pair(self, pair: str) -> Everyone:
        return self.everyone("s.pair = ?", pair)

    def shared(self) -> Everyone:
        """The sentences that several have decided."""
        return self.everyone(f"s.key IN ({_SHARED})")

    def all(self) -> dict[str, Decision]:
        """What stands for each sentence, once everyone's decisions are taken together."""
        return {key: consensus(said) for key, said in self.everyone().items()}

    def sighted(self) -> dict[str, Decision]:
        """As `all`, without blind labels. Only these may teach a model."""
        found = {key: [each for each in said if each.mode != "blind"] for key, said in self.everyone().items()}
        return {key: consensus(said) for key, said in found.items() if said}

    def of_keys(self, keys: Iterable[str]) -> dict[str, Decision]:
        return {key: consensus(said) for key, said in self.everyone_on(keys).items()}

    def counts(self) -> tuple[int, int, int]:
        """Standing decisions, the sentences that they are on, and those of them with several."""
        sql = "SELECT total(n), count(*), total(n > 1) FROM (SELECT count(*) AS n FROM standing GROUP BY key)"
        decisions, sentences, shared = map(int, self.db.rows(sql)[0])
        return decisions, sentences, shared

    def clashes(self, history: Entries) -> Counter[str]:
        """By annotator, the sentences that these entries and the history here each decided first, unaware."""
        here, decided = {uid for (uid,) in self.db.rows("SELECT uid FROM history")}, {e[0]: e for e in history}
        undone = {entry[9] for entry in history if entry[2] == "undo"}
        firsts = [
            (e[3], e[5])
            for uid, e in decided.items()
            if e[2] == "decide" and not e[9] and uid not in here and uid not in undone
        ]
        standing = self.db.rows("SELECT s.key, s.annotator, uid FROM standing s JOIN history ON id = history_id")
        counts = Counter(firsts + [(key, name) for key, name, uid in standing if uid not in undone])
        return Counter(name for (_, name), count in counts.items() if count > 1)

    def disputes(self) -> Everyone:
        return {key: said for key, said in self.shared().items() if not settled(said, answer)}

    def blind(self, annotator: str | None = None) -> dict[str, Decision]:
        """What stands of each annotator's last blind decision that was not undone, or just one's.

        It stays gold under a later sighted one, or gold would lose just the labels that a model disputes.
        An adjudication counts only where blind decisions disagree.
        """
        sql = """WITH RECURSIVE kept(id) AS (
                     SELECT history_id FROM standing UNION SELECT replaces FROM kept JOIN history USING (id))
                 SELECT decision FROM kept JOIN history USING (id)
                 WHERE json_extract(decision, '$.mode') = 'blind' ORDER BY clock, uid"""
        found = {}
        for key, every in self._grouped(sql).items():
            if said := [*{each.annotator: each for each in every if annotator in (None, each.annotator)}.values()]:
                found[key] = consensus(said)
        for key, said in self.everyone_on(key for key in found if found[key].disputed).items():
            found[key] = next((each for each in reversed(said) if is_adjudication(each)), found[key])
        return found

    def last(self) -> int:
        """A number that grows with every change to the standing decisions."""
        return self.db.value("SELECT max(id) FROM history") or 0

    def touched(self, after: int) -> list[str]:
        """The sentences whose decisions may have changed since `last` was this."""
        return json.decode(self.db.value("SELECT json_group_array(key) FROM history WHERE id > ?", after))

    def keys(self, outcome: str | None = None, annotator: str | None = None) -> list[str]:
        """The sentences that anyone has decided, or this annotator; or those for which this outcome stands."""
        if not outcome:
            sql = "SELECT json_group_array(DISTINCT key) FROM standing WHERE annotator = coalesce(?, annotator)"
            return json.decode(self.db.value(sql, annotator))
        sql = f"SELECT json_group_array(key) FROM standing WHERE outcome = ? AND key NOT IN ({_SHARED})"
        shared = [key for key, said in self.shared().items() if consensus(said).outcome == outcome]
        return json.decode(self.db.value(sql, outcome)) + shared

    def relations(self) -> set[str]:
        """Every relation that a standing decision names."""
        found, renames = self.db.rows("SELECT DISTINCT relations FROM standing"), self.renames()
        return {renames.get(name, name) for (relations,) in found for name in json.decode(relations)}

    def kinds_of_unshared(self) -> dict[str, str]:
        """As `kind_of` gives them, for the sentences that only one has decided."""
        sql = """SELECT json_group_object(key, outcome || ' ' || flagged || changed || 0)
                 FROM (SELECT * FROM standing GROUP BY key HAVING count(*) = 1)"""
        return json.decode(self.db.value(sql))

    # Relations

    def _texts(self, table: str) -> dict[str, str]:
        """A relation's own text comes before that of one which was merged into it."""
        found, renames = dict(self.db.rows(f"SELECT relation, text FROM {table}")), self.renames()
        return {renames.get(name, name): found[name] for name in sorted(found, key=lambda name: name not in renames)}

    def _set_text(self, table: str, relation: str, text: str) -> None:
        with self.db.write() as connection:
            connection.exec_driver_sql(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", (relation, text))

    def guidelines(self) -> dict[str, str]:
        return self._texts("guidelines")

    def set_guideline(self, relation: str, text: str) -> None:
        self._set_text("guidelines", relation, text)

    def hypotheses(self) -> dict[str, str]:
        return {relation: text for relation, text in self._texts("hypotheses").items() if text}

    def set_hypothesis(self, relation: str, text: str) -> None:
        self._set_text("hypotheses", relation, text)

    def renames(self) -> dict[str, str]:
        """Each retired name, and the relation that it means now."""
        return dict(self.db.rows("SELECT old, new FROM renames"))

    def set_renames(self, renames: Mapping[str, str]) -> None:
        with self.db.write() as connection:
            connection.exec_driver_sql("DELETE FROM renames")
            connection.exec_driver_sql(
                "INSERT INTO renames SELECT key, value FROM json_each(?)", (json.encode(renames).decode(),)
            )

    def faults(self) -> list[str]:
        if faults := self.db.faults():
            return faults
        replayed = f"SELECT * FROM (SELECT key, annotator, {_LATEST} AS stands FROM history t) WHERE stands IS NOT NULL"
        stored = "SELECT key, annotator, history_id FROM standing"
        if self.db.value(f"SELECT EXISTS ({replayed} EXCEPT {stored}) OR EXISTS ({stored} EXCEPT {replayed})"):
            faults.append("the standing decisions do not follow from the history")
        if self.db.value("SELECT count(*) != coalesce(max(id), 0) FROM history"):
            faults.append("rows are missing from the history")
        if count := self.backup.differences(self.db):
            faults.append(f"{count:,} rows of its backup are missing or changed")
        return [str(Damaged(self.db.path, fault)) for fault in faults]


def _insert(connection: Connection, decisions: Sequence[Decision]) -> int:
    """Add one step, and return the id before it."""
    last, clock = HISTORY.last(connection), HISTORY.tick(connection)
    connection.exec_driver_sql(
        f"""INSERT INTO history (uid, step, action, key, pair, annotator, time, decision, clock, replaces)
            VALUES (?1, ?2, 'decide', ?3, ?4, ?5, ?6, ?7, ?8, {_STANDING_ID.format("?3", "?5")})""",
        [
            (uuid4().hex, last + 1, d.key, d.pair, d.annotator, d.time, json.encode(d).decode(), tick)
            for tick, d in enumerate(decisions, clock)
        ],
    )
    _apply(connection, last)
    return last


def _apply(connection: Connection, after: int) -> None:
    """Bring `standing` in step with the history rows past id `after`."""
    for statement in _APPLY:
        connection.exec_driver_sql(statement, (after,))
