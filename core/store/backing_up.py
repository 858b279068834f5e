"""The second backup, which the user keeps on another disk."""

from pathlib import Path

from msgspec import Struct

from core.config.preferences import change_preferences, load_preferences, second_backup_of
from core.domain.errors import FileError
from core.store.project import Project

WORTH_A_SECOND_BACKUP = 100
"""The window offers one once a project has so many decisions."""


class BackupState(Struct, frozen=True):
    folder: str | None
    """The second backup folder, which serves all of this user's projects."""
    files: list[str]
    notices: list[str]


def set_backup_folder(project: Project, folder: Path | None) -> None:
    """None stops the second backup, and leaves its files where they are."""
    if folder:
        folder = folder.resolve()
        if folder.is_relative_to(project.folder):
            raise FileError(folder, "this is inside the project, and would be lost with it. Choose another disk")
        folder.mkdir(parents=True, exist_ok=True)
    change_preferences(backup_folder=str(folder or ""))
    project.history.backups.second_folder = second_backup_of(project.folder)


def back_up(project: Project) -> BackupState:
    """Bring every backup up to date."""
    history = project.history
    folder = load_preferences().backup_folder
    notices = history.backups.complete(history.db)
    if folder and not notices and Path(folder).is_dir() and Path(folder).stat().st_dev == project.folder.stat().st_dev:
        notices.append(f"{folder} is on the project's own disk, so it does not guard against losing that disk.")
    return BackupState(folder or None, [str(file.path) for file in history.backups.files_of(history.db)], notices)
