"""Offering a second backup, and saying when a backup falls behind."""

from pathlib import Path

from msgspec import Struct
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QFileDialog

from core.api.workbench.backups import BackupState, back_up, backup_failures, choose_backup_folder, needs_second_backup
from core.api.workbench.preferences import load_preferences
from core.api.workbench.project import Project
from core.domain.errors import BagwiseError
from reviewer_app.places import load_place, save_place
from reviewer_app.tasks import LatestTask


class _Offer(Struct):
    declined: bool = False


class SecondBackup(QObject):
    changed = Signal()
    said = Signal(str, bool)

    def __init__(self, project: Project, task: LatestTask) -> None:
        super().__init__()
        self._project = project
        self._task = task
        self._is_declined = load_place(project.folder, "backup", _Offer).declined
        self._reported: list[str] = []
        self.is_offered = False

    def count(self, decisions: int) -> None:
        is_offered = needs_second_backup(self._project, decisions) and not self._is_declined
        if is_offered != self.is_offered:
            self.is_offered = is_offered
            self.changed.emit()

    def report_failures(self) -> None:
        """Once, and not at every key."""
        failures = backup_failures(self._project)
        if failures and failures != self._reported:
            self.said.emit(f"Your work is saved in the project. {' '.join(failures)}", True)
        self._reported = failures

    def choose(self) -> None:
        """Cancelling declines the offer for this project. The File menu still has it."""
        title = "A folder on another disk, for a second backup of your decisions"
        name = QFileDialog.getExistingDirectory(QApplication.activeWindow(), title, load_preferences().backup_folder)
        if name:
            try:
                choose_backup_folder(self._project, Path(name))
            except (BagwiseError, OSError) as error:
                self.said.emit(str(error), True)
                return
            self._task.start(lambda: back_up(self._project), self._backed_up)
        elif self.is_offered:
            self._is_declined = True
            save_place(self._project.folder, "backup", _Offer(declined=True))
        self.is_offered = False
        self.changed.emit()

    def _backed_up(self, state: BackupState) -> None:
        self.said.emit(" ".join([f"Every decision now also goes to {state.folder}.", *state.notices]), False)
