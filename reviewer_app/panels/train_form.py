"""The settings of a new run."""

import shlex
from typing import Any

from PySide6.QtWidgets import QFileDialog, QFormLayout, QLineEdit, QSpinBox, QWidget

from core.config import PRESETS, Settings, parse_assignments, preset
from core.errors import BagwiseError
from core.jobs import TrainJob
from core.project import Project
from core.training_requests import estimated_seconds, new_run, with_control
from core.wording import duration
from reviewer_app.widgets.basic import button, choice_box, column, label, row, tooltip


class TrainForm(QWidget):
    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project
        self.model = choice_box("Model", [(name, name) for name in PRESETS])
        self.labels = choice_box("Labels", [("Distant", "distant"), ("With my corrections", "corrected")])
        self.name = QLineEdit()
        self.seed = QSpinBox(maximum=2**31 - 1)
        self.epochs = QSpinBox(minimum=1, maximum=10_000, value=Settings().epochs, prefix="at most ")
        self.vectors = QLineEdit(placeholderText="optional file")
        self.more = QLineEdit(placeholderText="dropout=0.5 device=cpu")
        self.more.setToolTip(tooltip(", ".join(Settings.__struct_fields__)))
        self.about, self.estimate = label(role="muted", wrap=True), label(role="muted", wrap=True)
        form = QFormLayout()
        form.addRow("Model", self.model)
        form.addRow("Labels", self.labels)
        form.addRow("Name", self.name)
        form.addRow("Seed", self.seed)
        form.addRow("Epochs", self.epochs)
        form.addRow("Word vectors", row(self.vectors, button("…", self._browse), spacing=4))
        form.addRow("More settings", self.more)
        self.setLayout(column(self.about, form, self.estimate))
        self.model.currentIndexChanged.connect(self.refresh)
        self.epochs.valueChanged.connect(self.refresh)

    def _browse(self) -> None:
        self.vectors.setText(
            QFileDialog.getOpenFileName(self, "GloVe or word2vec text, plain or gzipped")[0] or self.vectors.text()
        )

    def refresh(self) -> None:
        model = self.model.currentData()
        self.about.setText(PRESETS[model].summary)
        self.name.setPlaceholderText(self.project.runs.free_name(model))
        seconds, measured = estimated_seconds(self.project, preset(model), self.epochs.value())
        basis = "at the pace of the last run" if measured else "on a typical processor"
        self.estimate.setText(f"Up to about {duration(seconds)} {basis}. It stops sooner once dev stops improving.")

    def job(self) -> TrainJob:
        changes: dict[str, Any] = {
            "seed": self.seed.value(),
            "epochs": self.epochs.value(),
            "vectors": self.vectors.text().strip(),
        }
        try:
            changes |= parse_assignments(shlex.split(self.more.text()))
        except ValueError as error:
            raise BagwiseError(f"More settings: {error}.") from None
        job = new_run(
            self.project, self.model.currentData(), self.name.text().strip() or None, self.labels.currentData(), changes
        )
        return with_control(self.project, job) if job.choices else job
