"""Saying which column of a table is which, while watching what that makes of its first rows."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from core.corpus.importing import first_records
from core.domain.errors import BagwiseError
from core.domain.records import Row
from core.formats.columns import ENTITIES, PARTS, ROLES, UNITS, chosen_columns
from core.formats.corpus_file import CorpusFile
from core.formats.table import Sample
from reviewer_app.widgets.basic import choice_box, choose, column, dialog_buttons, label
from reviewer_app.widgets.records_table import RecordsTable
from reviewer_app.widgets.table import TableView

TITLES = {"": "Name", "_start": "Start", "_end": "End", "_id": "Id", "_type": "Type"}


class ColumnsDialog(QDialog):
    chosen = Signal(object)

    def __init__(self, parent: QWidget, path: Path, sample: Sample, choices: dict[str, str]) -> None:
        super().__init__(parent)
        self.path, self._sheet = path, {"sheet": sample.sheet} if sample.sheet else {}
        self.setWindowTitle(f"Columns of {path.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(1000, 620)
        raw, self.records, width = (
            TableView("The file's first rows", wide=len(sample.header)),
            RecordsTable(),
            len(sample.header),
        )
        raw.fill(
            [f"{n}  {name[:24]}" for n, name in enumerate(sample.header, 1)], [[*r, *[""] * width] for r in sample.rows]
        )
        options = [("none", ""), *((f"{n}  {name[:40]}", str(n)) for n, name in enumerate(sample.header, 1))]
        self.boxes = {
            role: choice_box(role.replace("_", " "), options) for role in ROLES if not role.startswith("third")
        }
        for role, place in (chosen_columns(sample.header, choices) or {}).items():
            if role in self.boxes:
                choose(self.boxes[role], str(place + 1))
        units = [("whatever marks the names", ""), *((unit.replace("_", ", end "), unit) for unit in UNITS)]
        self.boxes["offsets"] = choice_box("What the offsets count", units)
        choose(self.boxes["offsets"], choices.get("offsets", ""))
        grid = QGridLayout()
        for place, role in enumerate(("sentence", "relation", "id", "split", "offsets"), 1):
            grid.addWidget(label("Offsets count" if role == "offsets" else role.capitalize(), "muted"), 0, place)
            grid.addWidget(self.boxes[role], 1, place)
        for place, part in enumerate(PARTS, 1):
            grid.addWidget(label(TITLES[part], "muted"), 2, place)
            grid.setColumnStretch(place, 1)
            for line, entity in enumerate(ENTITIES[:2], 3):
                grid.addWidget(self.boxes[entity + part], line, place)
        for line, entity in enumerate(ENTITIES[:2], 3):
            grid.addWidget(label(entity.capitalize()), line, 0)
        self.buttons = dialog_buttons(self, "Use these columns")
        parts = label("The file", "section"), (raw, 1), grid, label("As it will be read", "section"), (self.records, 1)
        self.setLayout(column(*parts, self.buttons, margin=16))
        for box in self.boxes.values():
            box.currentIndexChanged.connect(self._try)
        self._try()

    def choices(self) -> dict[str, str]:
        chosen = {role: box.currentData() for role, box in self.boxes.items()}
        return {role: name for role, name in chosen.items() if name or role != "offsets"} | self._sheet

    def _try(self) -> None:
        try:
            records = first_records(CorpusFile(self.path, self.choices()), 12)
        except BagwiseError:
            records = []
        self.records.empty = (
            "Choose the sentence and the relation. Give the entities by name or by offsets, unless the text marks them."
        )
        self.records.show_records(records)
        for each in self.buttons.buttons():
            if self.buttons.buttonRole(each) == self.buttons.ButtonRole.AcceptRole:
                each.setEnabled(any(isinstance(record, Row) for record in records))

    def accept(self) -> None:
        self.chosen.emit(self.choices())
        super().accept()
