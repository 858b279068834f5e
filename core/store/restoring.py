"""Repairing a damaged project. What is damaged is set aside, and never deleted."""

import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp
from time import strftime

from msgspec import Struct

from core.config.preferences import second_backup_of
from core.domain.errors import Damaged, FileError
from core.store.backup import BackupFile, own_backup, second_backup
from core.store.corpus import Corpus
from core.store.entries import Entry
from core.store.history import History
from core.store.project import CACHE, CORPUS, DECISIONS, Project, cache_faults, require_writable
from core.store.salvaging import Contents, salvage

CUT_SHORT = "The backup ended in the middle of an addition, so the last work before the damage may be missing."


class Restored(Struct, frozen=True):
    decisions: int
    """Sentences that have one now."""
    steps: list[str]


def _is_sound(kind: Callable[[Path, bool], Corpus | History], path: Path) -> bool:
    """A store from a newer version is not damaged, and its refusal goes on to the caller."""
    try:
        store = kind(path, False)
        with closing(store.db):
            return not store.faults()
    except Damaged:
        return False


def _set_aside(path: Path) -> str:
    """With its write-ahead log, which SQLite would otherwise apply to the new file."""
    files = list(filter(Path.exists, (Path(f"{path}{suffix}") for suffix in ("", "-wal", "-shm"))))
    if not files:
        return ""
    folder = Path(mkdtemp(prefix=strftime("damaged-%Y-%m-%d-"), dir=path.parent))
    for each in reversed(files):
        each.rename(folder / each.name)
    return f" The damaged file is in {folder.name}."


def _newest_in(folder: Path) -> BackupFile | None:
    paths = list(folder.glob("decisions*.log"))
    return BackupFile(max(paths, key=lambda path: path.stat().st_mtime_ns)) if paths else None


def _named_backup(source: Path) -> BackupFile:
    file = _newest_in(source) if source.is_dir() else BackupFile(source)
    if not file or not file.path.is_file() or next(file.records(), None) is None:
        raise FileError(source, "this is not a backup of decisions. Name a decisions….log file, or its folder")
    return file


def _second_backup(folder: Path, entries: list[Entry]) -> BackupFile | None:
    """The one that goes with these entries; or, if nothing is left, the last that was written from this folder."""
    if not (second := second_backup_of(folder)):
        return None
    return second_backup(second, entries[0].uid) if entries else _newest_in(second)


def _rebuild(folder: Path) -> list[str]:
    """Make the history again from the project's own backup."""
    backup = own_backup(folder)
    was_cut_short = backup.is_cut_short()
    salvage(folder / DECISIONS, backup)
    entries = Contents(backup).entries(folder)
    aside = _set_aside(folder / DECISIONS)
    history = History(folder / DECISIONS)
    with closing(history.db):
        added = history.add(entries)
        if history.backups.is_ahead_of(history.db):  # its own last entry was lost too
            backup.append_entries([], None)
    steps = [f"{len(added):,} rows of decisions and verdicts were restored.{aside}"] if added or aside else []
    return [*steps, CUT_SHORT] if was_cut_short else steps


def _add_other_backup(folder: Path, named: BackupFile | None) -> list[str]:
    history = History(folder / DECISIONS)
    with closing(history.db):
        file = named or _second_backup(folder, history.entries())
        added = history.add(Contents(file).entries(folder)) if file else []
    return [f"{len(added):,} rows of decisions and verdicts were restored from {file.path}."] if file and added else []


def restore(folder: Path, source: Path | None = None) -> Restored:
    """It may be stopped at any point and run again. A sound project changes only by what `source` adds."""
    named = _named_backup(source) if source else None
    is_lost = not (folder / DECISIONS).is_file() and not own_backup(folder).path.is_file()
    if is_lost and not (named or _second_backup(folder, [])):
        raise FileError(folder, f"there is neither {DECISIONS} nor its backup here. `--from` names one elsewhere")
    require_writable(folder)
    folder.mkdir(parents=True, exist_ok=True)
    steps = [] if _is_sound(History, folder / DECISIONS) else _rebuild(folder)
    steps += _add_other_backup(folder, named)
    if not _is_sound(Corpus, folder / CORPUS):
        steps.append(
            "The corpus could not be kept. Import the same files in the same order, and the decisions and runs fit "
            f"them again.{_set_aside(folder / CORPUS)}"
        )
    elif cache_faults(folder):
        shutil.rmtree(folder / CACHE)
        steps.append("The damaged cache was cleared.")
    with Project(folder, create=True) as project:
        steps += project.history.backups.complete(project.history.db) + project.runs.faults()
        return Restored(project.standing.tally().total, steps or ["Nothing was damaged."])
