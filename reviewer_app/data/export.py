"""Choosing what to export."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QWidget

from core.api.workbench.exporting import export_formats, export_job
from core.domain.plurals import counted
from reviewer_app.overwriting import write_in_job
from reviewer_app.session import Session
from reviewer_app.widgets.basic import choice_box, column, dialog_buttons, label
from reviewer_app.widgets.path_field import PathField


def _say_exported(session: Session, folder: Path, result: dict[str, Any]) -> None:
    summary = f"Exported {counted(result['sentences'], 'sentence')} to {folder}."
    session.say(" ".join([summary, *result["notices"]]))


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        self._workspace = parent
        self._formats = {each.name: each for each in export_formats(session.project)}
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(560)

        splits = [(name, name) for name in session.summary.splits]
        self.folder = PathField("Folder", is_folder=True, text=str(session.project.folder / "export"))
        self.format = choice_box("Format", [(name, name) for name in self._formats])
        self.labels = choice_box("Labels", [("With my corrections", "corrected"), ("Distant, as imported", "distant")])
        self.split = choice_box("Split", [("All, one file each", None), *splits])
        self.with_run = QCheckBox("Add the run's attention, flag and suggestion to each row")
        self.with_run.setEnabled(session.run is not None)
        self.about = label(role="muted", wrap=True)

        form = QFormLayout()
        form.addRow("Folder", self.folder)
        form.addRow("Format", self.format)
        form.addRow("Labels", self.labels)
        form.addRow("Split", self.split)
        form.addRow("", self.with_run)
        self.setLayout(column(form, self.about, dialog_buttons(self, "Export"), margin=16))
        self.format.currentIndexChanged.connect(self._describe)
        self._describe()

    def _describe(self) -> None:
        text = "Replaces an earlier export in that folder, and asks about any other file."
        lacks = self._formats[self.format.currentData()].lacks
        if lacks:
            text += f" This format does not hold {lacks}."
        self.about.setText(text)

    def accept(self) -> None:
        session = self.session
        folder = self.folder.path()
        job = export_job(
            folder,
            split=self.split.currentData(),
            labels=self.labels.currentData(),
            run=session.run.name if session.run and self.with_run.isChecked() else None,
            format=self.format.currentData(),
        )
        write_in_job(self._workspace, session, job, "Export", partial(_say_exported, session, folder))
        super().accept()
