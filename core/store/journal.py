"""What the two append-only tables share: their clock, and how their rows travel between copies of a project."""

import time
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, json
from sqlalchemy import Connection

from core.store.db import Database

Entries = Sequence[tuple[Any, ...]]
Clock = Annotated[int, Meta(ge=0, lt=2**62)]
Uid = Annotated[str, Meta(min_length=1)]
HistoryEntry = tuple[
    Uid, Clock, Literal["decide", "undo", "redo"], str, str, str, str, str | None, Uid, Uid | None, Uid | None
]
MarkEntry = tuple[Uid, Clock, str, str | None, str | None, str | None, str, str, Uid, Uid | None]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Journal(NamedTuple):
    """Rows have a `uid` that is the same in every copy. A row that travels names other rows by theirs."""

    table: str
    columns: tuple[str, ...]
    references: tuple[str, ...]

    def last(self, connection: Connection) -> int:
        return connection.exec_driver_sql(f"SELECT max(id) FROM {self.table}").scalar() or 0

    def tick(self, connection: Connection) -> int:
        """The time in microseconds, but past every row here, even one from a machine whose clock runs ahead."""
        latest = connection.exec_driver_sql(f"SELECT max(clock) FROM {self.table}").scalar() or 0
        return max(time.time_ns() // 1000, latest + 1)

    @property
    def fields(self) -> str:
        """The SQL for an entry, from the table as `t`."""
        named = [f"(SELECT uid FROM {self.table} WHERE id = t.{name})" for name in self.references]
        return ", ".join(["uid", "clock", *self.columns, *named])

    def entries(self, db: Database) -> Entries:
        return list(map(tuple, db.rows(f"SELECT {self.fields} FROM {self.table} t")))

    def add(self, connection: Connection, entries: Iterable[tuple[Any, ...]]) -> int:
        """Store the entries that are new here, and return how many they are."""
        run, entries = connection.exec_driver_sql, list(entries)
        ids: dict[str, int] = json.decode(run(f"SELECT json_group_object(uid, id) FROM {self.table}").scalar_one())
        new = sorted({each[0]: each for each in entries if each[0] not in ids}.values(), key=lambda each: each[1::-1])
        ids.update((each[0], id_) for id_, each in enumerate(new, self.last(connection) + 1))
        plain, names = 2 + len(self.columns), ("id", "uid", "clock", *self.columns, *self.references)
        if new:
            run("PRAGMA defer_foreign_keys = ON")
            run(
                f"INSERT INTO {self.table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})",
                [  # a row that was salvaged may name one that was not; it is then a step of its own
                    (own := ids[each[0]], *each[:plain], ids.get(each[plain], own), *map(ids.get, each[plain + 1 :]))
                    for each in new
                ],
            )
        return len(new)


HISTORY = Journal(
    "history", ("action", "key", "pair", "annotator", "time", "decision"), ("step", "replaces", "restores")
)
MARKS = Journal("marks", ("kind", "pair", "about", "value", "annotator", "time"), ("step", "undoes"))
