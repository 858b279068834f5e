"""One SQLite file: connections, transactions and schema upgrades."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError
lazy from alembic import command
lazy from alembic.config import Config

from core.domain.errors import DISK_FULL, READ_ONLY, BagwiseError, Damaged, FileError

MIGRATIONS = Path(__file__).parent / "migrations"
WRITE_TIMEOUT = 20.0
AMONG = "IN (SELECT value FROM json_each(?))"


def among(values: Iterable[Any]) -> str:
    """A parameter for `AMONG`, which has no limit on length."""
    return json.dumps(list(values))


def is_writable(path: Path) -> bool:
    return os.access(path.parent, os.W_OK) and (os.access(path, os.W_OK) or not path.exists())


class Database:
    """A database whose schema is defined by the scripts in `migrations/<file stem>`.

    Readers never block, and never write. Writers take a file lock first: with two connections writing
    or checkpointing at once, SQLite before 3.51.3 can corrupt a write-ahead log.
    """

    def __init__(
        self,
        path: Path,
        create: bool = True,
        after_write: Callable[[Connection], object] = bool,
        page_size: int = 4096,
        upgrade: bool = True,
    ) -> None:
        """Without `create`, a file that has no tables is damaged. `after_write` runs with the lock still held."""
        self.path = path
        self.is_writable = is_writable(path)
        self._after_write = after_write
        self._scripts = MIGRATIONS / path.stem
        self._lock = FileLock(path.with_suffix(".lock"), timeout=WRITE_TIMEOUT)
        url = URL.create("sqlite", database=str(path))
        if not self.is_writable:  # even a reader needs to make the write-ahead log, unless told that nobody writes
            mode = {"mode": "ro"} if Path(f"{path}-wal").exists() else {"immutable": "1"}
            url = URL.create("sqlite", database=path.resolve().as_uri(), query={"uri": "true", **mode})
        options = {"isolation_level": None, "timeout": WRITE_TIMEOUT, "check_same_thread": False}
        self._readers = create_engine(url, connect_args=options, max_overflow=-1)
        self._writer = create_engine(url, connect_args=options, pool_size=1, max_overflow=0)
        event.listen(self._readers, "connect", _prepare_reader)
        event.listen(self._writer, "connect", partial(_prepare_writer, page_size))
        self._file: os.stat_result | None = None
        try:
            if upgrade:
                self._upgrade(create)
                self._file = path.stat()
        except BaseException:
            self.close()
            raise

    def stand_in_for(self, original: Path) -> None:
        """From now on this copy is only read, and its messages name the original."""
        self.path = original
        self.is_writable = False

    def close(self) -> None:
        self._readers.dispose()
        self._writer.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Timeout:
            raise FileError(self.path, "another job is writing to it; try again when that has ended") from None
        except (DBAPIError, sqlite3.Error) as error:
            raise self._refusal(getattr(error, "orig", error)) from error
        except UnicodeDecodeError as error:  # SQLite's own message quotes bytes of a damaged schema
            raise Damaged(self.path, "its schema is not text") from error

    def _refusal(self, error: BaseException) -> FileError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "Could not decode" in str(error):
            return Damaged(self.path, str(error)[:80])
        causes = {
            sqlite3.SQLITE_FULL: DISK_FULL,
            sqlite3.SQLITE_IOERR: f"it cannot be read or written. Most likely {DISK_FULL}",
            sqlite3.SQLITE_READONLY: READ_ONLY,
            sqlite3.SQLITE_CANTOPEN: "it cannot be opened. Check that the folder is still there, writable and not full",
        }
        return FileError(self.path, causes.get(code, str(error)))

    def rows(self, sql: str, *parameters: Any) -> Sequence[Any]:
        with self._explained(), self._readers.connect() as connection:
            return connection.exec_driver_sql(sql, parameters).all()

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    def stream(self, sql: str, *parameters: Any) -> Iterator[Any]:
        with self._explained(), self._readers.connect() as connection:
            for part in connection.exec_driver_sql(sql, parameters).partitions(2000):
                yield from part

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """For several reads that must see the same state."""
        with self._explained(), self._readers.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep every writer out."""
        with self._explained(), self._lock:
            yield

    def _require_in_place(self) -> None:
        """SQLite would go on writing to a file that was deleted or replaced, and report success."""
        if self._file and not (self.path.exists() and os.path.samestat(self._file, self.path.stat())):
            raise FileError(self.path, "it was moved, replaced or deleted while it was open. Open the project again")

    @contextmanager
    def write(self, foreign_keys: bool = True, is_first: bool = False) -> Iterator[Connection]:
        """One transaction. It is on disk when the block ends, and undone if the block raises."""
        if not self.is_writable:
            raise FileError(self.path.parent, READ_ONLY)
        self._require_in_place()
        with self.locked(), self._writer.connect() as connection:
            connection.exec_driver_sql(f"PRAGMA foreign_keys = {int(foreign_keys)}")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()
            if not is_first:  # a file that is being made has nothing to follow, and may be about to be restored
                self._after_write(connection)

    def faults(self) -> list[str]:
        """What SQLite's own checks find."""
        try:
            faults = [row[0] for row in self.rows("PRAGMA integrity_check") if row[0] != "ok"]
            faults += [f"a row of {row[0]} lacks its {row[2]}" for row in self.rows("PRAGMA foreign_key_check")]
        except BagwiseError as error:
            return [str(error)]
        return [str(Damaged(self.path, fault[:200])) for fault in faults[:5]]

    def _versions(self) -> tuple[str | None, list[str]]:
        """The file's, and all that there are."""
        known = sorted(script.name.partition("_")[0] for script in self._scripts.glob("[0-9]*.py"))
        if self.path.exists() and self.value("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'"):
            return self.value("SELECT version_num FROM alembic_version"), known
        return None, known

    def is_outdated(self) -> bool:
        current, known = self._versions()
        return current in known[:-1]

    def _upgrade(self, create: bool) -> None:
        current, known = self._versions()
        if current == known[-1]:
            return
        if current is None and not create:
            raise Damaged(self.path, "it is empty" if self.path.exists() else "it is missing")
        if current not in (None, *known):
            raise FileError(self.path, "a newer version of Bagwise wrote this; upgrade to open it")
        if current and self.is_writable:
            with self._explained():
                self._back_up(self.path.with_suffix(f".before-{known[-1]}.db"))

        # Rebuilding a table with foreign keys on would delete the rows that refer to it.
        with self.write(foreign_keys=False, is_first=current is None) as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            config.set_main_option("path_separator", "newline")
            config.set_main_option("version_locations", str(self._scripts).replace("%", "%%"))
            command.upgrade(config, "head")
            if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise FileError(self.path, "upgrading would break its references, so it was left as it is")

    def _back_up(self, target: Path) -> None:
        source = sqlite3.connect(self.path)
        copy = sqlite3.connect(target)
        try:
            source.backup(copy)
        finally:
            source.close()
            copy.close()


def _prepare_reader(connection: sqlite3.Connection, _record: Any) -> None:
    connection.executescript("PRAGMA query_only = ON; PRAGMA trusted_schema = OFF")


def _prepare_writer(page_size: int, connection: sqlite3.Connection, _record: Any) -> None:
    connection.executescript(
        f"PRAGMA page_size = {page_size}; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
        "PRAGMA journal_size_limit = 8000000; PRAGMA cache_size = -128000;"
        "PRAGMA trusted_schema = OFF"
    )
