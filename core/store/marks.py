"""What people said of other things than labels: verdicts on facts, tags on errors, spans, and who was given what."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple
from uuid import uuid4

from core.store.db import Database
from core.store.journal import MARKS, now
from core.team.consensus import settled

Key = tuple[str, str]
"""An entity pair with a relation (for a verdict) or a run's name (for a tag); or a sentence's key."""

RIGHT, WRONG, UNSURE = "right", "wrong", "unsure"
_LIVE = "kind = ? AND undoes IS NULL AND NOT EXISTS (SELECT 1 FROM marks u WHERE u.undoes = marks.step)"


class Mark(NamedTuple):
    annotator: str
    value: str


def verdict_of(mark: Mark) -> str | None:
    return None if mark.value == UNSURE else mark.value


class Marks:
    """Append-only; the latest mark that was not undone stands."""

    def __init__(self, db: Database, kind: str) -> None:
        self.db, self.kind = db, kind

    def _live(self) -> list[tuple[Key, str, str | None]]:
        sql = f"SELECT pair, about, annotator, value FROM marks WHERE {_LIVE} ORDER BY clock, uid"
        return [((pair, about), annotator, value) for pair, about, annotator, value in self.db.rows(sql, self.kind)]

    def all(self) -> dict[Key, str]:
        latest = {key: value for key, _, value in self._live()}
        return {key: value for key, value in latest.items() if value is not None}

    def add(self, marks: Mapping[Key, str | None], annotator: str) -> None:
        """Store marks as one undo step. Durable on return."""
        if marks:
            with self.db.write() as connection:
                step, clock, time = MARKS.last(connection) + 1, MARKS.tick(connection), now()
                connection.exec_driver_sql(
                    "INSERT INTO marks (uid, clock, kind, step, pair, about, value, annotator, time) "
                    "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    [
                        (uuid4().hex, tick, self.kind, step, *key, value, annotator, time)
                        for tick, (key, value) in enumerate(marks.items(), clock)
                    ],
                )

    def undo(self, annotator: str) -> list[Key]:
        """Take back the annotator's last step, and return what it had marked."""
        with self.db.write() as connection:
            run = connection.exec_driver_sql
            sql = f"SELECT step FROM marks WHERE {_LIVE} AND annotator = ? ORDER BY clock DESC LIMIT 1"
            if (step := run(sql, (self.kind, annotator)).scalar()) is None:
                return []
            run(
                "INSERT INTO marks (uid, clock, kind, step, undoes, annotator, time) VALUES (?, ?, ?, ?, ?, ?, ?)",
                (uuid4().hex, MARKS.tick(connection), self.kind, MARKS.last(connection) + 1, step, annotator, now()),
            )
            return [(pair, about) for pair, about in run("SELECT pair, about FROM marks WHERE step = ?", (step,))]


class Verdicts(Marks):
    """Each annotator has a verdict of their own on a fact. Where they disagree, it stands as unsure."""

    def __init__(self, db: Database, renames: Callable[[], Mapping[str, str]]) -> None:
        super().__init__(db, "verdict")
        self._renames = renames

    def everyone(self) -> dict[Key, list[Mark]]:
        """Facts in the order in which they were first judged, each with its verdicts from the oldest."""
        found, renames = defaultdict[Key, dict[str, str | None]](dict), self._renames()
        for (pair, relation), annotator, value in self._live():
            said = found[pair, renames.get(relation, relation)]
            said.pop(annotator, None)
            said[annotator] = value
        marks = {key: [Mark(name, value) for name, value in said.items() if value] for key, said in found.items()}
        return {key: said for key, said in marks.items() if said}

    def all(self) -> dict[Key, str]:
        return {
            key: mark.value if (mark := settled(said, verdict_of)) else UNSURE for key, said in self.everyone().items()
        }

    def by(self, annotator: str) -> dict[Key, str]:
        return {
            key: mark.value for key, said in self.everyone().items() for mark in said if mark.annotator == annotator
        }

    def disputes(self) -> dict[Key, list[Mark]]:
        return {key: said for key, said in self.everyone().items() if not settled(said, verdict_of)}

    def undo(self, annotator: str) -> list[Key]:
        return [(pair, self._renames().get(relation, relation)) for pair, relation in super().undo(annotator)]
