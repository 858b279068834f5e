"""Saying which column of a table is which, while watching what that makes of its first rows."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QDialog, QGridLayout, QWidget

from core.api.workbench.importing import ENTITIES, PARTS, ROLES, UNITS, Sample, columns_by_role, try_columns
from core.domain.records import Row
from reviewer_app.widgets.basic import choice_box, choose, column, dialog_buttons, label
from reviewer_app.widgets.records_table import RecordsTable
from reviewer_app.widgets.table import TableView

PREVIEWED = 12
PAIR = ENTITIES[:2]
ROLE_TITLES = {"sentence": "Sentence", "relation": "Relation", "id": "Id", "split": "Split", "offsets": "Offsets count"}
PART_TITLES = {"": "Name", "_start": "Start", "_end": "End", "_id": "Id", "_type": "Type"}
ROLE_TITLE_LINE, ROLE_LINE, PART_TITLE_LINE, FIRST_ENTITY_LINE = range(4)


def _first_rows(sample: Sample) -> TableView:
    width = len(sample.header)
    table = TableView("The file's first rows", wide=width)
    headers = [f"{number}  {name[:24]}" for number, name in enumerate(sample.header, 1)]
    padding = ["" for _ in range(width)]  # a row may be shorter than the header
    table.fill(headers, [[*cells, *padding] for cells in sample.rows])
    return table


def _boxes_by_role(sample: Sample, choices: dict[str, str]) -> dict[str, QComboBox]:
    columns = [(f"{number}  {name[:40]}", str(number)) for number, name in enumerate(sample.header, 1)]
    roles = [role for role in ROLES if not role.startswith("third")]
    boxes = {role: choice_box(role.replace("_", " "), [("none", ""), *columns]) for role in roles}
    for role, place in columns_by_role(sample, choices).items():
        if role in boxes:
            choose(boxes[role], str(place + 1))
    units = [(unit.replace("_", ", end "), unit) for unit in UNITS]
    boxes["offsets"] = choice_box("What the offsets count", [("whatever marks the names", ""), *units])
    choose(boxes["offsets"], choices.get("offsets", ""))
    return boxes


def _grid_of(boxes: dict[str, QComboBox]) -> QGridLayout:
    grid = QGridLayout()
    for place, (role, title) in enumerate(ROLE_TITLES.items(), 1):
        grid.addWidget(label(title, "muted"), ROLE_TITLE_LINE, place)
        grid.addWidget(boxes[role], ROLE_LINE, place)
    for place, part in enumerate(PARTS, 1):
        grid.addWidget(label(PART_TITLES[part], "muted"), PART_TITLE_LINE, place)
        grid.setColumnStretch(place, 1)
        for line, entity in enumerate(PAIR, FIRST_ENTITY_LINE):
            grid.addWidget(boxes[entity + part], line, place)
    for line, entity in enumerate(PAIR, FIRST_ENTITY_LINE):
        grid.addWidget(label(entity.capitalize()), line, 0)
    return grid


class ColumnsDialog(QDialog):
    chosen = Signal(object)

    def __init__(self, parent: QWidget, path: Path, sample: Sample, choices: dict[str, str]) -> None:
        super().__init__(parent)
        self.path = path
        self._sheet = sample.sheet
        self.setWindowTitle(f"Columns of {path.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(1000, 620)
        self.boxes = _boxes_by_role(sample, choices)
        self.records = RecordsTable(
            "Choose the sentence and the relation. Give the entities by name or by offsets, unless the text marks them."
        )
        self.buttons = dialog_buttons(self, "Use these columns")
        self.setLayout(
            column(
                label("The file", "section"),
                (_first_rows(sample), 1),
                _grid_of(self.boxes),
                label("As it will be read", "section"),
                (self.records, 1),
                self.buttons,
                margin=16,
            )
        )
        for box in self.boxes.values():
            box.currentIndexChanged.connect(self._try)
        self._try()

    def choices(self) -> dict[str, str]:
        choices = {role: box.currentData() for role, box in self.boxes.items()}
        if not choices["offsets"]:
            del choices["offsets"]
        if self._sheet:
            choices["sheet"] = self._sheet
        return choices

    def _try(self) -> None:
        records = try_columns(self.path, self.choices(), PREVIEWED)
        self.records.show_records(records)
        gives_rows = any(isinstance(record, Row) for record in records)
        for each in self.buttons.buttons():
            if self.buttons.buttonRole(each) == self.buttons.ButtonRole.AcceptRole:
                each.setEnabled(gives_rows)

    def accept(self) -> None:
        self.chosen.emit(self.choices())
        super().accept()
