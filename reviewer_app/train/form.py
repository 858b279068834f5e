"""The settings of a new run."""

from typing import Any

from PySide6.QtWidgets import QFormLayout, QLineEdit, QSpinBox, QWidget

from core.api.workbench import training
from core.api.workbench.jobs import TrainJob
from core.api.workbench.project import Project
from core.api.workbench.training import Settings
from core.domain.errors import BagwiseError
from reviewer_app.widgets.basic import choice_box, column, label, named, row, tooltip
from reviewer_app.widgets.path_field import PathField

SOURCES = {"vectors": "Word vectors", "types": "Entity types", "aliases": "Aliases", "pretrained": "Pretrained"}
"""The title of each setting that names a file or a model."""


class TrainForm(QWidget):
    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project
        self._summaries = training.list_models()
        self._usual_epochs = Settings().epochs

        self.model = choice_box("Model", [(name, name) for name in self._summaries])
        self.model.setMaxVisibleItems(len(self._summaries))
        self.labels = choice_box("Labels", [("Distant", "distant"), ("With my corrections", "corrected")])
        self.name = named("Name", QLineEdit())
        self.seed = named("Seed", QSpinBox(maximum=2**31 - 1, prefix="seed "))
        self.seed.setMinimumWidth(70)
        self.epochs = named("Epochs", QSpinBox(minimum=1, maximum=10_000, value=self._usual_epochs, prefix="at most "))
        self.sources = {
            key: PathField(title, is_folder=key == "pretrained", hint="optional") for key, title in SOURCES.items()
        }
        self.more = QLineEdit(placeholderText="dropout=0.5 device=cpu")
        self.more.setToolTip(tooltip(", ".join(Settings.__struct_fields__)))
        self.about = label(role="muted", wrap=True)
        self.estimate = label(role="muted", wrap=True)

        self._form = QFormLayout()
        self._form.setVerticalSpacing(4)
        self._form.addRow("Model", self.model)
        self._form.addRow("Labels", self.labels)
        self._form.addRow("Name", self.name)
        self._form.addRow("Epochs", row((self.epochs, 3), (self.seed, 2), spacing=4))
        for key, field in self.sources.items():
            self._form.addRow(SOURCES[key], field)
        self._form.addRow("More settings", self.more)
        self.setLayout(column(self.about, self._form, self.estimate))

        self.model.currentIndexChanged.connect(self.refresh)
        self.epochs.valueChanged.connect(self.refresh)
        self.more.editingFinished.connect(self.refresh)

    def refresh(self) -> None:
        """Show what this model's encoder takes."""
        model = self.model.currentData()
        self.about.setText(self._summaries[model])
        self.name.setPlaceholderText(training.free_run_name(self.project, model))
        try:
            settings = training.settings_for(self.project, model, training.parse_settings(self.more.text()))
        except BagwiseError as error:
            self.estimate.setText(str(error))
            return
        self._follow_usual_epochs(settings.epochs)
        inputs = training.optional_inputs(settings)
        for key, field in self.sources.items():
            self._form.setRowVisible(field, key in inputs)
        self.estimate.setText(training.describe_estimate(self.project, settings, self.epochs.value()))

    def _follow_usual_epochs(self, usual: int) -> None:
        """The epochs follow the model's default until the user changes them."""
        is_unchanged = self.epochs.value() == self._usual_epochs
        self._usual_epochs = usual
        if is_unchanged:
            self.epochs.setValue(usual)

    def job(self) -> TrainJob:
        self.refresh()
        changes: dict[str, Any] = {"seed": self.seed.value(), "epochs": self.epochs.value()}
        changes |= {key: field.text() for key, field in self.sources.items() if not field.isHidden()}
        changes |= training.parse_settings(self.more.text())
        job = training.training_job(
            self.project,
            model=self.model.currentData(),
            name=self.name.text().strip() or None,
            labels=self.labels.currentData(),
            changes=changes,
        )
        return training.with_control(self.project, job) if job.choices else job
