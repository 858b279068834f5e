"""The running backup of the decisions: a text file that follows every commit, and is only ever added to.

A line is a CRC-32, a space and a JSON list: the kind of record, then its fields. Each addition ends with a `last`
record, which says how far the backup reaches, so that one which was cut short is simply made again.
"""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from msgspec import MsgspecError, convert, json
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from core.records import Decision
from core.store.db import Database
from core.store.journal import HISTORY, MARKS, Entries, HistoryEntry, MarkEntry

JOURNALS = HISTORY, MARKS
TEXTS = {"guidelines": "relation, text", "hypotheses": "relation, text", "renames": "old, new"}
TAIL = 4096
MOST_MISSES = 20_000
"""Salvaging gives up after so many rows on end that cannot be read."""

_TEXTS = "SELECT json_array('texts', {})".format(
    ", ".join(f"json((SELECT json_group_object({columns}) FROM {table}))" for table, columns in TEXTS.items())
)


class Contents(NamedTuple):
    history: Entries
    marks: Entries
    texts: dict[str, dict[str, str]]


def _records(lines: Iterable[bytes]) -> Iterator[list[Any]]:
    """A line that is torn or changed is passed over."""
    return (json.decode(line[9:]) for line in lines if line[9:] and line[:8] == b"%08x" % crc32(line[9:]))


class Backup:
    def __init__(self, database: Path) -> None:
        self.database, self.path = database, database.parent / "backup" / "decisions.log"

    def _reach(self) -> list[Any]:
        """The uid of the last row of each journal that it holds, and the checksum of its texts."""
        with suppress(OSError), self.path.open("rb") as stream:
            stream.seek(max(stream.seek(0, os.SEEK_END) - TAIL, 0))
            for kind, *fields in _records(reversed(stream.read().splitlines())):
                if kind == "last":
                    return fields
        return [None, None, None]

    def _add(self, records: Iterable[bytes]) -> None:
        self.path.parent.mkdir(exist_ok=True)
        with self.path.open("ab") as stream:
            stream.write(b"\n")  # the line before may be torn
            stream.writelines(b"%08x %b\n" % (crc32(record), record) for record in records)

    def follow(self, connection: Connection) -> None:
        """Add what it lacks. The commit stands even if this fails, and the next one makes up for it."""
        run, (*reached, checksum) = connection.exec_driver_sql, self._reach()

        def records() -> Iterator[bytes]:
            for journal, start in zip(JOURNALS, starts):
                record = f"CAST(json_array('{journal.table}', {journal.fields}) AS BLOB)"
                yield from run(f"SELECT {record} FROM {journal.table} t WHERE id > ?", (start,)).scalars()
            if crc32(texts := run(_TEXTS).scalar_one().encode()) != checksum:
                yield texts
            ends = (run(f"SELECT uid FROM {each.table} ORDER BY id DESC LIMIT 1").scalar() for each in JOURNALS)
            yield json.encode(["last", *ends, crc32(texts)])

        with suppress(OSError, DBAPIError):
            starts = [
                run(f"SELECT id FROM {journal.table} WHERE uid = ?", (uid,)).scalar() if uid else 0
                for journal, uid in zip(JOURNALS, reached)
            ]
            if None not in starts:  # else the database is behind, and must go on being found so
                self._add(records())

    def is_ahead_of(self, db: Database) -> bool:
        """It is written after the commit, so it can be ahead only of a database that has lost something."""
        return any(
            uid and not db.value(f"SELECT 1 FROM {journal.table} WHERE uid = ?", uid)
            for journal, uid in zip(JOURNALS, self._reach())
        )

    def start_over(self) -> None:
        """The next commit adds every row again."""
        self._add([json.encode(["last", None, None, None])])

    def read(self) -> Contents:
        """Of two records of one row the first counts, since a later one may come from a damaged database."""
        found: dict[str, dict[str, tuple[Any, ...]]] = defaultdict(dict)
        texts: list[dict[str, str]] = []
        with suppress(FileNotFoundError), self.path.open("rb") as stream:
            for kind, *fields in _records(line.rstrip(b"\r\n") for line in stream):
                if kind == "texts":
                    texts = fields
                elif kind != "last":
                    found[kind].setdefault(fields[0], tuple(fields))
        return Contents(list(found["history"].values()), list(found["marks"].values()), dict(zip(TEXTS, texts)))

    def differences(self, db: Database) -> int:
        """How many of its rows the database lacks, or has otherwise."""
        return sum(len(set(kept).difference(journal.entries(db))) for journal, kept in zip(JOURNALS, self.read()))

    def salvage(self) -> None:
        """Add whatever can still be read of a damaged database, row by row. It may be newer than the backup."""
        before, reach, found = self.read(), self._reach(), list[bytes]()
        read_only = f"{self.database.resolve().as_uri()}?mode=ro"
        with suppress(sqlite3.Error, UnicodeError), closing(sqlite3.connect(read_only, uri=True)) as connection:
            # With writable_schema, SQLite reads a file that is shorter than its header says.
            connection.executescript("PRAGMA writable_schema = ON; PRAGMA trusted_schema = OFF")
            for journal, shape, kept in zip(JOURNALS, (HistoryEntry, MarkEntry), before):
                sql, uids = f"SELECT {journal.fields} FROM {journal.table} t WHERE id = ?", {each[0] for each in kept}
                id_ = last_read = 0
                while (id_ := id_ + 1) <= max(last_read, len(kept)) + MOST_MISSES:
                    with suppress(sqlite3.Error, MsgspecError, UnicodeError):
                        if (entry := convert(connection.execute(sql, (id_,)).fetchone(), shape))[2] == "decide":
                            json.decode(entry[7] or "", type=Decision)
                        last_read = id_
                        found += [json.encode([journal.table, *entry])] * (entry[0] not in uids)
            if not before.texts:
                found.append(connection.execute(_TEXTS).fetchone()[0].encode())
        self._add([*found, json.encode(["last", *reach])])
