"""Opening and repairing a project. The open `Project` is a handle, which callers pass to the other use cases."""

from pathlib import Path

from filelock import FileLock, Timeout

from core.config import plugins
from core.config.bundled import RESOURCES
from core.config.presets import PRESETS
from core.formats.writing import writers
from core.store import mapped
from core.store import project as stored
from core.store.brief import Brief, brief_of
from core.store.project import Project
lazy from core.store import restoring
lazy from core.store.restoring import Restored
lazy from core.team import packets

__all__ = [
    "ICON",
    "Brief",
    "Presence",
    "Project",
    "Restored",
    "cache_folder",
    "is_project",
    "open_project",
    "packet_brief",
    "plugin_failures",
    "release_unused_memory",
    "restore",
]

ICON = RESOURCES / "icon.svg"


def is_project(folder: Path) -> bool:
    return stored.is_project(folder)


def open_project(path: Path, create: bool = False) -> Project:
    """Open a project's folder or a packet's file, to work in it. One that cannot be written to is refused."""
    stored.require_writable(path)
    folder = packets.unpack(path) if path.is_file() else path
    return Project(folder, create)


def packet_brief(project: Project) -> Brief | None:
    """What the work is, if the project is an opened packet."""
    return brief_of(project.folder)


def restore(folder: Path, source: Path | None = None) -> Restored:
    """Repair a closed project from its backups, and from whatever can still be read. `source` is another backup."""
    return restoring.restore(folder, source)


def cache_folder(folder: Path) -> Path:
    """Where a project keeps what can be lost without losing work."""
    return folder / stored.CACHE


def release_unused_memory() -> None:
    """A program that stays open calls this now and then, so that the files it has mapped do not fill its memory."""
    mapped.let_go()


def plugin_failures() -> list[str]:
    """A message for each plug-in that failed to load, or that cannot be used as it is."""
    list(PRESETS)  # a wrong type, or a name that is taken, shows only when the models and writers are gathered
    writers()
    return plugins.failures()


class Presence:
    """A window's mark on a project, by which a second window knows that it is not alone."""

    def __init__(self, project: Project) -> None:
        self._lock = FileLock(project.folder / "window.lock", blocking=False)
        try:
            self._lock.acquire()
        except Timeout:
            self.is_alone = False
        else:
            self.is_alone = True

    def leave(self) -> None:
        self._lock.release()
