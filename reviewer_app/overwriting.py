"""Writing where the user says, with a question before anyone's work is replaced."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from core.api.workbench.exporting import Grid, WouldOverwrite, write_tables
from core.api.workbench.jobs import ExportJob, ReportJob
from core.events import Done, Failed
from reviewer_app.session import Session
from reviewer_app.tasks import LatestTask


def ask_to_replace(parent: QWidget, question: str, agreed: Callable[[], object]) -> None:
    box = QMessageBox(QMessageBox.Icon.Warning, "Bagwise", "", QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    replace_button = box.addButton("&Replace", QMessageBox.ButtonRole.DestructiveRole)
    replace_button.clicked.connect(lambda: agreed())
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    box.open()


def choose_output(parent: QWidget, title: str, name: str, patterns: str) -> Path | None:
    """The dialog does not ask about a file that is there, since the writer does, and can say why."""
    chosen, _ = QFileDialog.getSaveFileName(
        parent, title, name, patterns, options=QFileDialog.Option.DontConfirmOverwrite
    )
    return Path(chosen) if chosen else None


def write_in_task[Result](
    parent: QWidget, task: LatestTask, write: Callable[[bool], Result], then: Callable[[Result], object]
) -> None:
    """`write` takes whether to force."""

    def attempt() -> Result | WouldOverwrite:
        try:
            return write(False)
        except WouldOverwrite as refusal:
            return refusal

    def ended(result: Result | WouldOverwrite) -> None:
        if isinstance(result, WouldOverwrite):
            ask_to_replace(parent, result.question, lambda: task.start(lambda: write(True), then))
        else:
            then(result)

    task.start(attempt, ended)


def write_in_job(
    parent: QWidget, session: Session, job: ExportJob | ReportJob, title: str, then: Callable[[Any], object]
) -> None:
    def ended(end: Done | Failed) -> None:
        if isinstance(end, Failed) and end.question and not session.is_closed:
            ask_to_replace(parent, end.question, lambda: session.start(replace(job, force=True), title, then))

    process = session.start(job, title, then)
    process.ended.connect(ended)


def write_grids(
    parent: QWidget, session: Session, grids: Mapping[str, Grid], folder: Path, force: bool = False
) -> None:
    try:
        write_tables(session.project, grids, folder, force)
    except WouldOverwrite as refusal:
        ask_to_replace(parent, refusal.question, lambda: write_grids(parent, session, grids, folder, force=True))
    else:
        session.say(f"Wrote the tables as CSV and LaTeX to {folder}.")
