"""Choosing what to export."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QFileDialog, QFormLayout, QLineEdit, QWidget

from core.jobs import ExportJob
from reviewer_app.session import Session
from reviewer_app.widgets.basic import button, choice_box, column, label, row


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(560)
        self.folder = QLineEdit(str(session.project.folder / "export"))
        self.labels = choice_box("Labels", [("With my corrections", "corrected"), ("Distant, as imported", "distant")])
        self.split = choice_box("Split", [("All, one file each", None), *((s, s) for s in session.summary.splits)])
        self.with_run = QCheckBox("Add the run's attention, flag and suggestion to each line")
        self.with_run.setEnabled(session.run is not None)
        browse = button("Browse…", self._browse)
        browse.setAutoDefault(False)
        form = QFormLayout()
        form.addRow("Folder", row(self.folder, browse))
        form.addRow("Labels", self.labels)
        form.addRow("Split", self.split)
        form.addRow("", self.with_run)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Export", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        about = label(
            "Writes OpenNRE JSON lines and rel2id.json, replacing an earlier export in that folder.", "muted", wrap=True
        )
        self.setLayout(column(form, about, buttons, margin=16))

    def _browse(self) -> None:
        self.folder.setText(
            QFileDialog.getExistingDirectory(self, "Export to", self.folder.text()) or self.folder.text()
        )

    def accept(self) -> None:
        session, folder = self.session, Path(self.folder.text()).expanduser().resolve()
        folder.mkdir(parents=True, exist_ok=True)
        run = session.run.name if session.run and self.with_run.isChecked() else None
        job = ExportJob(str(folder), self.split.currentData(), self.labels.currentData(), run)
        session.start(
            job,
            "Export",
            lambda done: session.say(
                " ".join([f"Exported {done['sentences']:,} sentences to {folder}.", *done["notices"]])
            ),
        )
        super().accept()
