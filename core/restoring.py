"""Repairing a damaged project. What is damaged is set aside, and never deleted."""

import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp
from time import strftime

from msgspec import Struct

from core.errors import Damaged, FileError
from core.project import CACHE, CORPUS, DECISIONS, Project, cache_faults, require_writable
from core.store.backup import Backup
from core.store.corpus import Corpus
from core.store.decisions import Decisions


class Restored(Struct, frozen=True):
    decisions: int
    """Sentences that have one now."""
    steps: list[str]


def _is_sound(kind: Callable[[Path, bool], Corpus | Decisions], path: Path) -> bool:
    """A store from a newer version is not damaged, and its refusal goes on to the caller."""
    try:
        with closing((store := kind(path, False)).db):
            return not store.faults()
    except Damaged:
        return False


def _set_aside(path: Path) -> str:
    """With its write-ahead log, which SQLite would otherwise apply to the new file."""
    if not (files := [each for suffix in ("", "-wal", "-shm") if (each := Path(f"{path}{suffix}")).exists()]):
        return ""
    folder = Path(mkdtemp(prefix=strftime("damaged-%Y-%m-%d-"), dir=path.parent))
    for each in reversed(files):
        each.rename(folder / each.name)
    return f" The damaged file is in {folder.name}."


def restore(folder: Path) -> Restored:
    """It may be stopped at any point and run again. A sound project does not change."""
    backup, steps = Backup(path := folder / DECISIONS), []
    if not path.is_file() and not backup.path.is_file():
        raise FileError(folder, f"there is neither {DECISIONS} nor its backup here")
    require_writable(folder)
    sound = _is_sound(Decisions, path), _is_sound(Corpus, folder / CORPUS)
    if not sound[0]:
        backup.salvage()
        kept, aside = backup.read(), _set_aside(path)
        with closing((decisions := Decisions(path)).db):
            steps.append(f"{decisions.refill(kept):,} rows of decisions and verdicts were restored.{aside}")
    if not sound[1]:
        steps.append(
            "The corpus could not be kept. Import the same files in the same order, and the decisions and runs fit "
            f"them again.{_set_aside(folder / CORPUS)}"
        )
    elif cache_faults(folder):
        shutil.rmtree(folder / CACHE)
        steps.append("The damaged cache was cleared.")
    with Project(folder, create=True) as project:
        return Restored(project.standing.tally().total, steps + project.runs.faults() or ["Nothing was damaged."])
