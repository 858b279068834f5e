"""The settings of a new run."""

import shlex
from typing import Any

from PySide6.QtWidgets import QFormLayout, QLineEdit, QSpinBox, QWidget

from core.api.wording import duration
from core.config.presets import ENCODER_TRAITS, PRESETS
from core.config.settings import Settings, parse_assignments
from core.domain.errors import BagwiseError
from core.jobs.specs import TrainJob
from core.jobs.training_requests import estimated_seconds, new_run, settings_for, with_control
from core.store.project import Project
from reviewer_app.widgets.basic import choice_box, column, label, named, row, tooltip
from reviewer_app.widgets.path_field import PathField

SOURCES = {"vectors": "Word vectors", "types": "Entity types", "aliases": "Aliases", "pretrained": "Pretrained"}


class TrainForm(QWidget):
    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project
        self.model = choice_box("Model", [(name, name) for name in PRESETS])
        self.model.setMaxVisibleItems(len(PRESETS))
        self.labels = choice_box("Labels", [("Distant", "distant"), ("With my corrections", "corrected")])
        self.name = named("Name", QLineEdit())
        self.seed = QSpinBox(maximum=2**31 - 1, prefix="seed ")
        self.seed.setMinimumWidth(70)
        self.seed.setAccessibleName("Seed")
        self.epochs = QSpinBox(minimum=1, maximum=10_000, value=Settings().epochs, prefix="at most ")
        self.epochs.setAccessibleName("Epochs")
        self.sources = {key: PathField(name, key == "pretrained", hint="optional") for key, name in SOURCES.items()}
        self.more = QLineEdit(placeholderText="dropout=0.5 device=cpu")
        self.more.setToolTip(tooltip(", ".join(Settings.__struct_fields__)))
        self.about, self.estimate = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self._form = form = QFormLayout()
        form.addRow("Model", self.model)
        form.addRow("Labels", self.labels)
        form.addRow("Name", self.name)
        form.addRow("Epochs", row((self.epochs, 3), (self.seed, 2), spacing=4))
        form.setVerticalSpacing(4)
        self._usual_epochs = Settings().epochs
        for key, field in self.sources.items():
            form.addRow(SOURCES[key], field)
        form.addRow("More settings", self.more)
        self.setLayout(column(self.about, form, self.estimate))
        self.model.currentIndexChanged.connect(self.refresh)
        self.epochs.valueChanged.connect(self.refresh)
        self.more.editingFinished.connect(self.refresh)

    def _more(self) -> dict[str, str]:
        try:
            return parse_assignments(shlex.split(self.more.text()))
        except ValueError as error:
            raise BagwiseError(f"More settings: {error}.") from None

    def refresh(self) -> None:
        """Show what this model's encoder takes. The epochs follow its default until they are changed."""
        model = self.model.currentData()
        self.about.setText(PRESETS[model].summary)
        self.name.setPlaceholderText(self.project.runs.free_name(model))
        try:
            settings = settings_for(self.project, model, self._more())
        except BagwiseError as error:
            self.estimate.setText(str(error))
            return
        usual, self._usual_epochs = self._usual_epochs, settings.epochs
        if self.epochs.value() == usual != settings.epochs:
            self.epochs.setValue(settings.epochs)
        defaults, is_reside = ENCODER_TRAITS[settings.encoder].pretrained, settings.encoder == "reside"
        for key, shown in zip(SOURCES, (not defaults, is_reside, is_reside, bool(defaults))):
            self._form.setRowVisible(self.sources[key], shown)
        seconds, measured = estimated_seconds(self.project, settings, self.epochs.value())
        basis = "at the pace of the last such run" if measured else "on a typical processor"
        fetched = (
            f" It starts from {defaults[0]} ({defaults[1]} on a GPU), which is downloaded once." if defaults else ""
        )
        self.estimate.setText(
            f"Up to about {duration(seconds)} {basis}. It stops sooner once dev stops improving.{fetched}"
        )

    def job(self) -> TrainJob:
        self.refresh()
        changes: dict[str, Any] = {"seed": self.seed.value(), "epochs": self.epochs.value()}
        changes |= {key: field.text() for key, field in self.sources.items() if not field.isHidden()}
        name, labels = self.name.text().strip() or None, self.labels.currentData()
        job = new_run(self.project, self.model.currentData(), name, labels, changes | self._more())
        return with_control(self.project, job) if job.choices else job
