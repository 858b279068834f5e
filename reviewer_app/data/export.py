"""Choosing what to export."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QWidget

from core.domain.plurals import counted
from core.formats.writing import writers
from core.jobs.specs import ExportJob
from reviewer_app.overwriting import write_in_job
from reviewer_app.session import Session
from reviewer_app.widgets.basic import choice_box, column, dialog_buttons, label
from reviewer_app.widgets.path_field import PathField


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        self._workspace = parent
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(560)
        self.folder = PathField("Folder", is_folder=True, text=str(session.project.folder / "export"))
        fitting = [name for name, writer in writers().items() if writer.most_entities >= session.summary.arity]
        self.format = choice_box("Format", [(name, name) for name in fitting])
        self.labels = choice_box("Labels", [("With my corrections", "corrected"), ("Distant, as imported", "distant")])
        self.split = choice_box("Split", [("All, one file each", None), *((s, s) for s in session.summary.splits)])
        self.with_run = QCheckBox("Add the run's attention, flag and suggestion to each row")
        self.with_run.setEnabled(session.run is not None)
        form, self.about = QFormLayout(), label(role="muted", wrap=True)
        for title, field in (
            ("Folder", self.folder),
            ("Format", self.format),
            ("Labels", self.labels),
            ("Split", self.split),
            ("", self.with_run),
        ):
            form.addRow(title, field)
        self.setLayout(column(form, self.about, dialog_buttons(self, "Export"), margin=16))
        self.format.currentIndexChanged.connect(self._describe)
        self._describe()

    def _describe(self) -> None:
        lacks = writers()[self.format.currentData()].lacks
        self.about.setText(
            "Replaces an earlier export in that folder, and asks about any other file."
            + f" This format does not hold {lacks}." * bool(lacks)
        )

    def accept(self) -> None:
        session, folder = self.session, self.folder.path()
        folder.mkdir(parents=True, exist_ok=True)
        run = session.run.name if session.run and self.with_run.isChecked() else None
        job = ExportJob(
            str(folder), self.split.currentData(), self.labels.currentData(), run, self.format.currentData()
        )
        write_in_job(
            self._workspace,
            session,
            job,
            "Export",
            lambda done: session.say(
                " ".join([f"Exported {counted(done['sentences'], 'sentence')} to {folder}.", *done["notices"]])
            ),
        )
        super().accept()
