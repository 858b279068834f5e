"""The only irreplaceable data: decisions, their undo history, and relation guidelines."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from msgspec import json
from sqlalchemy import Connection

from core.records import Decision, Mode, Tally
from core.store.db import Database, among

_decision = json.Decoder(Decision).decode

_STANDS_AFTER = "CASE action WHEN 'decide' THEN id ELSE restores END"
_APPLY = (
    """DELETE FROM standing WHERE (key, annotator) IN (SELECT key, annotator FROM history WHERE id > ?)""",
    f"""INSERT INTO standing
        SELECT key, annotator, id, pair, json_extract(decision, '$.choice.relations'),
               json_extract(decision, '$.outcome'), coalesce(json_extract(decision, '$.shown.flagged'), 0),
               json_extract(decision, '$.changed')
        FROM history WHERE id IN (SELECT {_STANDS_AFTER} FROM history WHERE id > ?)""",
)
_STANDING_ID = "(SELECT history_id FROM standing s WHERE s.key = {} AND s.annotator = {})"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Decisions:
    """Each annotator has at most one standing decision on a sentence; among annotators, the latest counts."""

    def __init__(self, path: Path) -> None:
        self.db = Database(path)

    def append(self, decisions: Sequence[Decision]) -> None:
        """Store one annotator's decisions on distinct sentences as one undo step. Durable on return."""
        if not decisions:
            return
        annotator = decisions[0].annotator
        with self.db.write() as connection:
            last = _last(connection)
            connection.exec_driver_sql(
                f"""INSERT INTO history (uid, step, action, key, pair, annotator, time, decision, replaces)
                    VALUES (?1, ?2, 'decide', ?3, ?4, ?5, ?6, ?7, {_STANDING_ID.format("?3", "?5")})""",
                [(uuid4().hex, last + 1, d.key, d.pair, annotator, d.time, json.encode(d).decode()) for d in decisions],
            )
            _apply(connection, last)
            connection.exec_driver_sql("DELETE FROM steps WHERE annotator = ? AND undone = 1", (annotator,))
            connection.exec_driver_sql("INSERT INTO steps VALUES (?, 0, ?)", (annotator, last + 1))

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
            step, last = run(sql, (annotator, undone)).scalar(), _last(connection)
            if (
                only
                and run("SELECT json_extract(decision, '$.mode') FROM history WHERE id = ?", (step,)).scalar() != only
            ):
                return []
            run(
                f"""INSERT INTO history (uid, step, action, key, pair, annotator, time, replaces, restores)
                    SELECT lower(hex(randomblob(16))), step, ?, key, pair, annotator, ?,
                           {_STANDING_ID.format("h.key", "h.annotator")}, {restores}
                    FROM history h WHERE step = ? AND action = 'decide'""",
                (action, now(), step),
            )
            _apply(connection, last)
            run(
                "UPDATE steps SET undone = ? WHERE annotator = ? AND undone = ? AND step = ?",
                (1 - undone, annotator, undone, step),
            )
            return list(run("SELECT key FROM history WHERE id > ?", (last,)).scalars())

    def _standing(self, condition: str, *parameters: str) -> dict[str, Decision]:
        sql = f"""SELECT s.key, decision FROM standing s CROSS JOIN history h ON h.id = history_id
                  WHERE {condition} ORDER BY history_id"""
        return {key: _decision(decision) for key, decision in self.db.rows(sql, *parameters)}

    def all(self) -> dict[str, Decision]:
        return self._standing("1")

    def of_pair(self, pair: str) -> dict[str, Decision]:
        return self._standing("s.pair = ?", pair)

    def of_keys(self, keys: Iterable[str]) -> dict[str, Decision]:
        return self._standing("s.key IN (SELECT value FROM json_each(?))", among(keys))

    def blind(self) -> dict[str, Decision]:
        """Each sentence's last blind decision that was not undone.

        It stays gold under a later sighted one, or gold would lose just the labels that a model disputes.
        """
        sql = """WITH RECURSIVE kept(id) AS (
                     SELECT history_id FROM standing UNION ALL SELECT replaces FROM kept JOIN history USING (id))
                 SELECT key, decision FROM kept JOIN history USING (id)
                 WHERE json_extract(decision, '$.mode') = 'blind' ORDER BY id"""
        return {key: _decision(decision) for key, decision in self.db.rows(sql)}

    def keys(self, outcome: str | None = None) -> list[str]:
        sql = """SELECT json_group_array(key) FROM (SELECT key, outcome, max(history_id) FROM standing GROUP BY key)
                 WHERE outcome = coalesce(?, outcome)"""
        return json.decode(self.db.value(sql, outcome))

    def relations(self) -> set[str]:
        """Every relation that a standing decision names."""
        found = self.db.rows("SELECT DISTINCT relations FROM standing")
        return {name for (relations,) in found for name in json.decode(relations)}

    def tally(self) -> Tally:
        rows = self.db.rows(
            """SELECT outcome, count(*), sum(flagged), sum(flagged AND changed)
               FROM (SELECT outcome, flagged, changed, max(history_id) FROM standing GROUP BY key) GROUP BY 1"""
        )
        return Tally(
            **{outcome: count for outcome, count, _, _ in rows},
            flagged=sum(flagged for outcome, _, flagged, _ in rows if outcome != "unsure"),
            hits=sum(row[3] for row in rows),
        )

    def guidelines(self) -> dict[str, str]:
        return {relation: text for relation, text in self.db.rows("SELECT relation, text FROM guidelines")}  # noqa: C416

    def set_guideline(self, relation: str, text: str) -> None:
        with self.db.write() as connection:
            connection.exec_driver_sql("INSERT OR REPLACE INTO guidelines VALUES (?, ?)", (relation, text))

    def hypotheses(self) -> dict[str, str]:
        return {relation: text for relation, text in self.db.rows("SELECT relation, text FROM hypotheses") if text}

    def set_hypothesis(self, relation: str, text: str) -> None:
        with self.db.write() as connection:
            connection.exec_driver_sql("INSERT OR REPLACE INTO hypotheses VALUES (?, ?)", (relation, text))

    def faults(self) -> list[str]:
        if faults := self.db.faults():
            return faults
        replayed = f"""SELECT key, annotator, {_STANDS_AFTER} AS stands FROM history
                       WHERE id IN (SELECT max(id) FROM history GROUP BY key, annotator) AND stands IS NOT NULL"""
        stored = "SELECT key, annotator, history_id FROM standing"
        if self.db.value(f"SELECT EXISTS ({replayed} EXCEPT {stored}) OR EXISTS ({stored} EXCEPT {replayed})"):
            faults.append("the standing decisions do not follow from the history")
        if self.db.value("SELECT count(*) != coalesce(max(id), 0) FROM history"):
            faults.append("rows are missing from the history")
        return [f"{self.db.path}: {fault}" for fault in faults]


def _last(connection: Connection) -> int:
    return connection.exec_driver_sql("SELECT max(id) FROM history").scalar() or 0


def _apply(connection: Connection, after: int) -> None:
    """Bring `standing` in step with the history rows past id `after`."""
    for statement in _APPLY:
        connection.exec_driver_sql(statement, (after,))
