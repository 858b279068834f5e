"""The backups of people's work, and the second one on another disk."""

from pathlib import Path

from core.store import backing_up
from core.store.backing_up import BackupState
from core.store.project import Project

__all__ = ["BackupState", "back_up", "backup_failures", "choose_backup_folder", "needs_second_backup"]


def needs_second_backup(project: Project, decisions: int) -> bool:
    """Whether the project has none, and so many decisions are worth one."""
    return decisions >= backing_up.WORTH_A_SECOND_BACKUP and project.history.backups.second_folder is None


def choose_backup_folder(project: Project, folder: Path | None) -> None:
    """The folder serves all of this user's projects. None stops the second backup, and leaves its files."""
    backing_up.set_backup_folder(project, folder)


def back_up(project: Project) -> BackupState:
    """Bring every backup up to date."""
    return backing_up.back_up(project)


def backup_failures(project: Project) -> list[str]:
    """A message for each backup that the last change did not reach."""
    return project.history.backups.failures
