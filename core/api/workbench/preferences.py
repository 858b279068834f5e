"""What one user keeps across projects."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from core.config import preferences
from core.config.preferences import Preferences
from core.domain.errors import BagwiseError
from core.store.project import Project, is_project

__all__ = ["Preferences", "change_preferences", "load_preferences", "recent_projects", "remember_project"]

MOST_RECENT = 6


def load_preferences() -> Preferences:
    return preferences.load_preferences()


def change_preferences(**changes: Any) -> None:
    """Each keyword is a field of `Preferences`. The other fields stay as they are on disk."""
    preferences.change_preferences(**changes)


def recent_projects() -> list[Path]:
    """Those that are still there, the latest first."""
    folders = map(Path, load_preferences().recent)
    return [folder for folder in folders if is_project(folder)]


def remember_project(project: Project) -> None:
    """Put it first among the recent projects. That is a convenience, so a failure passes in silence."""
    with suppress(BagwiseError, OSError):
        folders = dict.fromkeys([str(project.folder), *load_preferences().recent])
        change_preferences(recent=list(folders)[:MOST_RECENT])
