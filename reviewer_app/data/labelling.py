"""Building a corpus from a table of facts and a folder of text, after a preview."""

from typing import Any

import msgspec
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QDoubleSpinBox, QFormLayout, QLineEdit, QPushButton, QSpinBox, QWidget

from core.api.wording import labelling_summary
from core.corpus.labelling import Labelled, Labelling
from core.domain.errors import BagwiseError
from core.domain.labels import short
from core.events import Done, Failed
from core.jobs.specs import LabelJob
from reviewer_app.look import fix_width
from reviewer_app.session import Session
from reviewer_app.widgets.basic import column, dialog_buttons, label, row
from reviewer_app.widgets.path_field import PathField
from reviewer_app.widgets.records_table import RecordsTable


class LabellingDialog(QDialog):
    """Its one button previews, and builds once the preview on screen is of the settings on screen."""

    built = Signal(str, list)

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.session, self._previewed = session, list[Labelling]()
        self.setWindowTitle("Label text from facts")
        self.resize(920, 600)
        self.facts = PathField("Facts", hint="a table of head, relation, tail; optionally ids, aliases and types")
        self.text = PathField("Text", is_folder=True, hint="a folder of .txt files")
        self.entities = PathField("Entities", hint="optional: a table of id or name, with aliases or type")
        self.ratio = QDoubleSpinBox(value=2, maximum=1000, decimals=1, suffix=" for each fact's pair")
        self.dev, self.test = (
            QSpinBox(value=10, maximum=45, prefix=f"{name} ", suffix="%") for name in ("dev", "test")
        )
        self.ignore_case, self.language = QCheckBox("Ignore letter case"), QLineEdit("en", maxLength=3)
        fix_width(self.language, 48)
        names = "NA pairs for each fact's pair", "Share for dev", "Share for test", "Language"
        for name, field in zip(names, (self.ratio, self.dev, self.test, self.language)):
            field.setAccessibleName(name)
        form = QFormLayout()
        for field in (self.facts, self.text, self.entities):
            form.addRow(field.name, field)
            field.line.textChanged.connect(self._name_button)
        form.addRow("NA pairs", row(self.ratio, label("Held out"), self.dev, self.test, None))
        form.addRow("Language", row(self.language, self.ignore_case, None))
        self.table, self.status = (
            RecordsTable("A preview of the rows appears here. It changes nothing."),
            label(wrap=True),
        )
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
        facts, text, entities = (
            str(each.path()) * bool(each.text()) for each in (self.facts, self.text, self.entities)
        )
        shares = self.dev.value() / 100, self.test.value() / 100
        return Labelling(
            facts,
            text,
            entities or None,
            self.ratio.value(),
            *shares,
            self.ignore_case.isChecked(),
            self.language.text(),
        )

    def _name_button(self) -> None:
        self.go.setText("Build the corpus" if self.request() in self._previewed else "Preview")

    def accept(self) -> None:
        request = self.request()
        try:
            if not (request.facts and request.text):
                raise BagwiseError("Choose the facts and the text.")
            request.files()
        except BagwiseError as error:
            self.status.setText(f"✕ {error}")
            return
        if request in self._previewed:
            self.session.start(LabelJob(request), "Labelling", self._built)
            super().accept()
            return
        self.go.setEnabled(False)
        self.status.setText("Reading the facts and the start of the text…")
        self.session.start(LabelJob(request, preview=True), title="").ended.connect(
            lambda end: self._show(request, end)
        )

    def _show(self, request: Labelling, end: Done | Failed) -> None:
        self.go.setEnabled(True)
        if isinstance(end, Failed):
            self.status.setText(f"✕ {end.message}")
            return
        found, self._previewed = msgspec.convert(end.result, Labelled), [request]
        counts = " · ".join(f"{short(name)} {count:,}" for name, count in list(found.rows.items())[:8])
        self.table.show_records(found.examples)
        self.status.setText("\n".join(filter(None, [labelling_summary(found), counts, *found.notices])))
        self._name_button()

    def _built(self, sent: Any) -> None:
        found = msgspec.convert(sent, Labelled)
        self.built.emit(labelling_summary(found), found.notices)
