"""What people said of entity pairs: verdicts on facts, and tags on a run's errors."""

from collections.abc import Mapping
from uuid import uuid4

from core.store.db import Database
from core.store.decisions import now

Key = tuple[str, str]
"""An entity pair, and a relation (for a verdict) or a run's name (for a tag)."""

_LIVE = "kind = ? AND undoes IS NULL AND NOT EXISTS (SELECT 1 FROM marks u WHERE u.undoes = marks.step)"
_NEXT_STEP = "SELECT coalesce(max(id), 0) + 1 FROM marks"


class Marks:
    """Append-only; the latest mark that was not undone stands."""

    def __init__(self, db: Database, kind: str) -> None:
        self.db, self.kind = db, kind

    def all(self) -> dict[Key, str]:
        rows = self.db.rows(f"SELECT pair, about, value FROM marks WHERE {_LIVE} ORDER BY id", self.kind)
        latest = {(pair, about): value for pair, about, value in rows}
        return {key: value for key, value in latest.items() if value is not None}

    def add(self, marks: Mapping[Key, str | None], annotator: str) -> None:
        """Store marks as one undo step. Durable on return."""
        if marks:
            with self.db.write() as connection:
                step, time = connection.exec_driver_sql(_NEXT_STEP).scalar(), now()
                connection.exec_driver_sql(
                    "INSERT INTO marks (uid, kind, step, pair, about, value, annotator, time) "
                    "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    [(uuid4().hex, self.kind, step, *key, value, annotator, time) for key, value in marks.items()],
                )

    def undo(self, annotator: str) -> list[Key]:
        """Take back the annotator's last step, and return what it had marked."""
        with self.db.write() as connection:
            run = connection.exec_driver_sql
            step = run(
                f"SELECT step FROM marks WHERE {_LIVE} AND annotator = ? ORDER BY id DESC LIMIT 1",
                (self.kind, annotator),
            ).scalar()
            if step is None:
                return []
            run(
                f"INSERT INTO marks (uid, kind, step, undoes, annotator, time) VALUES (?, ?, ({_NEXT_STEP}), ?, ?, ?)",
                (uuid4().hex, self.kind, step, annotator, now()),
            )
            return [(pair, about) for pair, about in run("SELECT pair, about FROM marks WHERE step = ?", (step,))]
