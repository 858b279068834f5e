"""The running backups of the history: text files that follow every commit, and are only ever added to.

A line is a CRC-32, a space and a JSON list: the kind of record, then its fields. Each addition ends with a `reach`
record, which names the last entry, so that one which was cut short is simply made again.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import Any
from zlib import crc32

from msgspec import json
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from core.domain.errors import cause_of
from core.store.db import Database
from core.store.entries import Entry

COLUMNS = ", ".join(Entry._fields)
FOLDER = "backup"
TAIL = 4096


def _records(lines: Iterable[bytes]) -> Iterator[list[Any]]:
    """A line that is torn or changed is passed over."""
    for line in lines:
        checksum, _, content = line.rstrip(b"\r\n").partition(b" ")
        if content and checksum == b"%08x" % crc32(content):
            yield json.decode(content)


class BackupFile:
    def __init__(self, path: Path) -> None:
        self.path = path

    def _tail(self) -> list[bytes]:
        try:
            with self.path.open("rb") as stream:
                stream.seek(max(stream.seek(0, os.SEEK_END) - TAIL, 0))
                return stream.read().splitlines()
        except OSError:
            return []

    def reach(self) -> tuple[str | None, list[str]]:
        """The last of the entries that it holds without a gap, and all that its database is known to have had."""
        for kind, *fields in _records(reversed(self._tail())):
            if kind == "reach":
                return fields[0], list(filter(None, fields))
            if kind == "last":  # as 0.2.0 ended an addition: with the last row of each of its two tables
                return None, list(filter(None, fields[:2]))
        return None, []

    def is_cut_short(self) -> bool:
        tail = self._tail()
        return bool(tail) and [record[0] for record in _records(tail[-1:])] not in (["reach"], ["last"])

    def append(self, records: Iterable[Sequence[Any]]) -> None:
        self.path.parent.mkdir(exist_ok=True)
        with self.path.open("ab") as stream:
            stream.write(b"\n")  # the line before may be torn
            stream.writelines(b"%08x %b\n" % (crc32(content), content) for content in map(json.encode, records))

    def append_entries(self, entries: Iterable[Sequence[Any]], reach: str | None) -> None:
        self.append(chain((("entry", *entry) for entry in entries), [("reach", reach)]))

    def records(self) -> Iterator[list[Any]]:
        with suppress(FileNotFoundError, NotADirectoryError), self.path.open("rb") as stream:
            yield from _records(stream)

    def entries(self) -> dict[str, Entry]:
        """Of two records of one entry the first counts, since a later one may come from a damaged database."""
        entries: dict[str, Entry] = {}
        for kind, *fields in self.records():
            if kind == "entry":
                entries.setdefault(fields[0], Entry(*fields))
        return entries


def own_backup(project: Path) -> BackupFile:
    return BackupFile(project / FOLDER / "decisions.log")


def second_backup(folder: Path, first_uid: str) -> BackupFile:
    """It is named after its first entry, since a new project may come to lie where an old one did."""
    return BackupFile(folder / f"decisions-{first_uid[:8]}.log")


class Backups:
    """The one in the project's folder, and the one in the user's second folder if they have named one."""

    def __init__(self, project: Path, second_folder: Path | None) -> None:
        self.own = own_backup(project)
        self.second_folder = second_folder
        self.failures: list[str] = []
        """Why a backup could not follow the last commit."""

    def files(self, first_uid: str | None) -> list[BackupFile]:
        if self.second_folder and first_uid:
            return [self.own, second_backup(self.second_folder, first_uid)]
        return [self.own]

    def files_of(self, db: Database) -> list[BackupFile]:
        return self.files(db.value(_FIRST))

    def follow(self, connection: Connection) -> None:
        """Add what each lacks. The commit stands even if this fails, and the next one makes up for it."""
        self.failures = []
        first = connection.exec_driver_sql(_FIRST).scalar()
        for file in self.files(first):
            try:
                self._follow(file, connection)
            except OSError as error:
                self.failures.append(_behind(file, cause_of(error)))
            except DBAPIError as error:
                self.failures.append(_behind(file, str(error.orig)))

    def _follow(self, file: BackupFile, connection: Connection) -> None:
        run = connection.exec_driver_sql
        reached, known = file.reach()
        ids = {uid: run("SELECT id FROM history WHERE uid = ?", (uid,)).scalar() for uid in known}
        if file is self.own and None in ids.values():
            return  # the database has lost something, and must go on being found out
        last = run(_LAST).scalar()
        if last != reached or not file.path.exists():
            start = ids.get(reached or "") or 0
            file.append_entries(run(f"SELECT {COLUMNS} FROM history WHERE id > ? ORDER BY id", (start,)), last)

    def is_ahead_of(self, db: Database) -> bool:
        """A backup is written after the commit, so it can be ahead only of a database that has lost something."""
        return not all(db.value("SELECT 1 FROM history WHERE uid = ?", uid) for uid in self.own.reach()[1])

    def catch_up(self, db: Database) -> None:
        """After a crash, a full disk, or a time without the second disk."""
        last = db.value(_LAST)
        is_behind = not self.own.path.exists() or any(file.reach()[0] != last for file in self.files_of(db))
        if is_behind and db.is_writable:
            with db.write():
                pass

    def complete(self, db: Database) -> list[str]:
        """Read each backup whole, and add the entries that it has lost. Returns a fault for each that still lags."""
        entries = db.rows(f"SELECT {COLUMNS} FROM history ORDER BY id")
        faults = []
        for file in self.files_of(db):
            try:
                kept = file.entries()
                if lacking := [entry for entry in entries if entry.uid not in kept]:
                    with db.locked() if db.is_writable else nullcontext():
                        file.append_entries(lacking, entries[-1].uid)
            except OSError as error:
                faults.append(_behind(file, cause_of(error)))
        return faults

    def differences(self, read_entries: Callable[[], list[Entry]]) -> int:
        """How many of the own backup's entries the database lacks, or has otherwise. It is read second."""
        kept = set(self.own.entries().values())
        return len(kept.difference(read_entries()))


_FIRST = "SELECT uid FROM history ORDER BY id LIMIT 1"
_LAST = "SELECT uid FROM history ORDER BY id DESC LIMIT 1"


def _behind(file: BackupFile, cause: str) -> str:
    return f"The backup {file.path} is behind, and catches up when it can be written: {cause}."
