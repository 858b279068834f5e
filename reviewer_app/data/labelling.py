"""Building a corpus from a table of facts and a folder of text, after a preview."""

from functools import partial
from typing import Any

import msgspec
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QDoubleSpinBox, QFormLayout, QLineEdit, QPushButton, QSpinBox, QWidget

from core.api.wording import labelling_summary
from core.api.workbench.importing import Labelled, Labelling
from core.api.workbench.jobs import LabelJob
from core.domain.errors import BagwiseError
from core.domain.labels import short
from core.events import Done, Failed
from reviewer_app.look import fix_width
from reviewer_app.session import Session
from reviewer_app.widgets.basic import column, dialog_buttons, label, named, row
from reviewer_app.widgets.path_field import PathField
from reviewer_app.widgets.records_table import RecordsTable

SHOWN_RELATIONS = 8


def _path_in(field: PathField) -> str:
    return str(field.path()) if field.text() else ""


class LabellingDialog(QDialog):
    """Its one button previews, and builds once the preview on screen is of the settings on screen."""

    built = Signal(str, list)

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        self._previewed: Labelling | None = None
        self.setWindowTitle("Label text from facts")
        self.resize(920, 600)
        self.facts = PathField("Facts", hint="a table of head, relation, tail; optionally ids, aliases and types")
        self.text = PathField("Text", is_folder=True, hint="a folder of .txt files")
        self.entities = PathField("Entities", hint="optional: a table of id or name, with aliases or type")
        self.ratio = QDoubleSpinBox(value=2, maximum=1000, decimals=1, suffix=" for each fact's pair")
        self.ratio.setAccessibleName("NA pairs for each fact's pair")
        self.dev = named("Share for dev", QSpinBox(value=10, maximum=45, prefix="dev ", suffix="%"))
        self.test = named("Share for test", QSpinBox(value=10, maximum=45, prefix="test ", suffix="%"))
        self.ignore_case = QCheckBox("Ignore letter case")
        self.language = named("Language", QLineEdit("en", maxLength=3))
        fix_width(self.language, 48)
        form = QFormLayout()
        for field in (self.facts, self.text, self.entities):
            form.addRow(field.name, field)
            field.line.textChanged.connect(self._name_button)
        form.addRow("NA pairs", row(self.ratio, label("Held out"), self.dev, self.test, None))
        form.addRow("Language", row(self.language, self.ignore_case, None))
        self.table = RecordsTable("A preview of the rows appears here. It changes nothing.")
        self.status = label(wrap=True)
        buttons = dialog_buttons(self, "Preview")
        self.go = next(each for each in buttons.findChildren(QPushButton) if each.isDefault())
        self.setLayout(column(form, (self.table, 1), self.status, buttons, margin=16))
        for signal in (
            self.ratio.valueChanged,
            self.dev.valueChanged,
            self.test.valueChanged,
            self.ignore_case.toggled,
            self.language.textChanged,
        ):
            signal.connect(self._name_button)

    def request(self) -> Labelling:
        return Labelling(
            facts=_path_in(self.facts),
            text=_path_in(self.text),
            entities=_path_in(self.entities) or None,
            na_ratio=self.ratio.value(),
            dev=self.dev.value() / 100,
            test=self.test.value() / 100,
            ignore_case=self.ignore_case.isChecked(),
            language=self.language.text(),
        )

    def _name_button(self) -> None:
        self.go.setText("Build the corpus" if self.request() == self._previewed else "Preview")

    def accept(self) -> None:
        request = self.request()
        try:
            if not (request.facts and request.text):
                raise BagwiseError("Choose the facts and the text.")
            request.files()
        except BagwiseError as error:
            self.status.setText(f"✕ {error}")
            return
        if request == self._previewed:
            self.session.start(LabelJob(request), "Labelling", self._built)
            super().accept()
            return
        self.go.setEnabled(False)
        self.status.setText("Reading the facts and the start of the text…")
        job = self.session.start(LabelJob(request, preview=True), title="")
        job.ended.connect(partial(self._show, request))

    def _show(self, request: Labelling, end: Done | Failed) -> None:
        self.go.setEnabled(True)
        if isinstance(end, Failed):
            self.status.setText(f"✕ {end.message}")
            return
        self._previewed = request
        labelled = msgspec.convert(end.result, Labelled)
        first_relations = list(labelled.rows.items())[:SHOWN_RELATIONS]
        counts = " · ".join(f"{short(name)} {count:,}" for name, count in first_relations)
        lines = [labelling_summary(labelled), counts, *labelled.notices]
        self.table.show_records(labelled.examples)
        self.status.setText("\n".join(line for line in lines if line))
        self._name_button()

    def _built(self, sent: Any) -> None:
        labelled = msgspec.convert(sent, Labelled)
        self.built.emit(labelling_summary(labelled), labelled.notices)
