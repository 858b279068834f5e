"""Choosing files, seeing how they are understood, and importing them."""

from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from PySide6.QtWidgets import QComboBox, QFileDialog, QFrame, QGridLayout

from core.errors import BagwiseError
from core.formats.relation_list import read_relations
from core.importing import ImportResult, Source, preview, split_in_name
from core.jobs import ImportJob
from core.records import SPLITS, Problem, Row
from core.wording import import_summary
from reviewer_app.session import Session
from reviewer_app.widgets.basic import Line, button, choice_box, choose, column, label, row
from reviewer_app.widgets.marked_text import as_shown
from reviewer_app.widgets.table import Table
from reviewer_app.words import entity_name

PREVIEWED = 12


class Staged(NamedTuple):
    path: Path
    kind: str
    records: list[Row | Problem] | None
    """None for a relation list."""


def stage(paths: list[Path]) -> tuple[list[Staged], list[str]]:
    """What each file is, and a message for each that is neither a corpus nor a relation list."""
    staged, refusals = [], []
    for path in paths:
        try:
            staged.append(Staged(path, *preview(path, PREVIEWED)))
        except BagwiseError as refusal:
            try:
                staged.append(Staged(path, f"list of {len(read_relations(path))} relations", None))
            except BagwiseError:
                refusals.append(str(refusal))
    return staged, refusals


def _cells(record: Row | Problem) -> tuple[Any, ...]:
    if isinstance(record, Problem):
        return record.line, "", "", "remark" if record.kept else "✕ rejected", record.cause
    head, *others = (entity_name(record.text[m.start : m.end]) for m in record.mentions)
    return record.line, head, ", ".join(others), record.label, as_shown(record).text


class ImportBox(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("card")
        self.session, self.task = session, session.task()
        self.staged: list[Staged] = []
        self.splits: dict[Path, QComboBox] = {}
        self._files = QGridLayout()
        self._files.setColumnStretch(0, 1)
        self.table = Table(
            "First records",
            wide=4,
            empty="Drop files here, or choose them: OpenNRE JSON lines, NYT10 lines or GIDS's table, "
            "with a rel2id.json or relation2id.txt if you have one.\n"
            "You will see how they are read before anything is imported.",
        )
        self.report = label(wrap=True)
        self.report.hide()
        self.start_button, self.clear_button = (button("Import", self.start, "primary"), button("Clear", self.clear))
        header = row(
            label("Import", "title"), None, button("Choose files…", self.browse), self.clear_button, self.start_button
        )
        self.setLayout(column(header, self._files, self.report, (self.table, 1), margin=12))
        self.clear()

    def browse(self) -> None:
        if names := QFileDialog.getOpenFileNames(self, "Choose corpus files")[0]:
            self.add([Path(name) for name in names])

    def add(self, paths: list[Path]) -> None:
        self.task.start(lambda: stage([path.resolve() for path in paths]), self._add)

    def _add(self, found: tuple[list[Staged], list[str]]) -> None:
        staged, refusals = found
        chosen = {path: box.currentData() for path, box in self.splits.items()}
        # One relation list at a time: a later one replaces it.
        files = list({each.path if each.records else None: each for each in [*self.staged, *staged]}.values())
        self.clear()
        self.staged = files
        for line, each in enumerate(files):
            name = Line()
            name.setText(each.path.name)
            self._files.addWidget(name, line, 0)
            self._files.addWidget(label(each.kind, "muted"), line, 1)
            if each.records:
                own = any(isinstance(record, Row) and record.split for record in each.records)
                options = [("each row's split", None)] * own + [(f"into {split}", split) for split in SPLITS]
                self.splits[each.path] = box = choice_box(f"Split of {each.path.name}", options)
                box.setMinimumContentsLength(11)
                choose(box, chosen.get(each.path, None if own else split_in_name(each.path)))
                self._files.addWidget(box, line, 2)
        corpora = [each.records for each in files if each.records]
        rows = [_cells(record) for records in corpora for record in records[: max(PREVIEWED // len(corpora), 3)]]
        self.table.fill(("Line", "Head", "Tail", "Relation", "Sentence"), rows)
        self.start_button.setEnabled(bool(corpora))
        self.clear_button.setEnabled(bool(files))
        self._tell([f"✕ {refusal}" for refusal in refusals])

    def clear(self) -> None:
        self.staged, self.splits = [], {}
        while item := self._files.takeAt(0):
            if widget := item.widget():
                widget.hide()
                widget.deleteLater()
        self.table.fill((), [])
        self.start_button.setEnabled(False)
        self.clear_button.setEnabled(False)

    def _tell(self, lines: list[str]) -> None:
        self.report.setText("\n".join(lines[:8] + [f"… and {len(lines) - 8} more."] * (len(lines) > 8)))
        self.report.setVisible(bool(lines))

    def start(self) -> None:
        if self.session.running(ImportJob):
            raise BagwiseError("An import is already running. Wait for it to end.")
        sources = [Source(str(path), box.currentData()) for path, box in self.splits.items()]
        relations = next((str(each.path) for each in self.staged if not each.records), None)
        self.session.start(ImportJob(sources, relations), "Import", self._imported)

    def _imported(self, sent: Any) -> None:
        result = msgspec.convert(sent, ImportResult)
        self.clear()
        self._tell(
            [f"✓ {import_summary(result)} Next: train a model in Train, or start deciding in Review.", *result.notices]
        )
        self.session.say(import_summary(result))
        self.session.refresh_corpus()
