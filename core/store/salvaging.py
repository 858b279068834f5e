"""Gathering a project's work again from its backups, and from what can still be read of a damaged database."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from msgspec import MsgspecError, convert, json

from core.domain.errors import FileError
from core.domain.records import Decision
from core.store import released
from core.store.backup import COLUMNS, BackupFile
from core.store.entries import Entry, check_value

MOST_MISSES = 20_000
"""Salvaging gives up after so many rows on end that cannot be read."""

_UNREADABLE = sqlite3.Error, MsgspecError, UnicodeError


def _as_entry(fields: Sequence[Any]) -> Entry:
    entry = convert(fields, Entry)
    check_value(entry)
    return entry


def _as_decision_row(fields: Sequence[Any]) -> released.DecisionRow:
    row = convert(fields, released.DecisionRow)
    if row.action == "decide":
        json.decode(row.decision or "", type=Decision)
    return row


def _as_mark_row(fields: Sequence[Any]) -> released.MarkRow:
    return convert(fields, released.MarkRow)


_TABLES: dict[str, tuple[str, Callable[[Sequence[Any]], Any]]] = {
    "entry": (f"SELECT {COLUMNS} FROM history", _as_entry),
    "history": (released.DECISION_ROWS, _as_decision_row),
    "marks": (released.MARK_ROWS, _as_mark_row),
}
"""By kind of record: how a database gives its rows, and how one is checked."""


class Contents:
    """A backup's rows by kind and uid. The first record of a row counts, as a later one may be from a damaged file."""

    def __init__(self, file: BackupFile) -> None:
        self.rows: dict[str, dict[str, Any]] = {kind: {} for kind in _TABLES}
        self.texts: released.Texts | None = None
        self.is_upgraded = False
        """Whether it has followed the database whole since that was upgraded."""
        try:
            for kind, *fields in file.records():
                if kind in _TABLES and fields[0] not in self.rows[kind]:
                    self.rows[kind][fields[0]] = _TABLES[kind][1](fields)
                elif kind == "texts":
                    self.texts = released.texts_in(fields)
                elif kind == "reach" and fields[0]:
                    self.is_upgraded = True
        except (MsgspecError, TypeError, ValueError, IndexError) as error:
            raise FileError(file.path, f"this is not a backup that this version of Bagwise reads ({error})") from None

    def entries(self, project: Path) -> list[Entry]:
        """In the order in which they were made here, which undo follows."""
        entries = self.rows["entry"]
        older = released.work_entries(list(self.rows["history"].values()), list(self.rows["marks"].values()))
        if (older or self.texts) and not self.is_upgraded:
            older += released.project_entries(project, self.texts or released.Texts({}, {}, {}))
        if self.is_upgraded:
            return [*entries.values(), *(entry for entry in older if entry.uid not in entries)]
        return [*(entries.get(entry.uid, entry) for entry in older), *entries.values()]


def _readable_rows(connection: sqlite3.Connection, kind: str, at_least: int) -> Iterator[Any]:
    sql, checked = _TABLES[kind]
    try:
        connection.execute(f"EXPLAIN {sql}")
    except _UNREADABLE:  # the table is of another version, or the schema is lost
        return
    id_ = 0
    last_read = at_least
    while id_ < last_read + MOST_MISSES:
        id_ += 1
        with suppress(*_UNREADABLE):
            yield checked(connection.execute(f"{sql} WHERE id = ?", (id_,)).fetchone())
            last_read = max(last_read, id_)


def salvage(database: Path, backup: BackupFile) -> None:
    """Add to the backup whatever can still be read of a damaged database, which may be newer than it."""
    kept = Contents(backup)
    records: list[Sequence[Any]] = []
    with suppress(*_UNREADABLE), closing(sqlite3.connect(f"{database.resolve().as_uri()}?mode=ro", uri=True)) as source:
        # With writable_schema, SQLite reads a file that is shorter than its header says.
        source.executescript("PRAGMA writable_schema = ON; PRAGMA trusted_schema = OFF")
        for kind, known in kept.rows.items():
            records += [(kind, *row) for row in _readable_rows(source, kind, len(known)) if row.uid not in known]
        if not kept.texts:
            texts = [dict(source.execute(sql)) for sql in released.TEXT_ROWS]
            records.append(("texts", *convert(texts, released.Texts)))
    if records:
        backup.append([*records, ("reach", None, *backup.reach()[1])])
