"""Choosing files, seeing how they are understood, and importing them."""

from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QFrame, QGridLayout, QLineEdit

from core.api.wording import import_summary
from core.api.workbench import importing
from core.api.workbench.importing import ImportResult, Preview, Staged
from core.api.workbench.jobs import ImportJob
from core.domain.errors import BagwiseError
from core.domain.records import SPLITS
from reviewer_app.data.columns import ColumnsDialog
from reviewer_app.data.labelling import LabellingDialog
from reviewer_app.session import Session
from reviewer_app.widgets.basic import Line, button, choice_box, choose, column, holder, label, row
from reviewer_app.widgets.records_table import RecordsTable

PREVIEWED = 12
"""Records in all, which the files share."""
FEWEST_PREVIEWED = 3
"""Of each file."""
REPORTED_LINES = 8
NAME_COLUMN, KIND_COLUMN, BUTTON_COLUMN, SPLIT_COLUMN = range(4)


class ImportBox(QFrame):
    staged_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("card")
        self.session = session
        self.task = session.task()
        self.staged: list[Staged] = []
        self.splits: dict[Path, QComboBox] = {}
        self._files = QGridLayout()
        self._files.setColumnStretch(NAME_COLUMN, 1)
        self.table = RecordsTable(
            "Drop files or a folder here: a table in CSV, Excel or Parquet, or a corpus from OpenNRE, TACRED, SemEval, "
            "brat, Prodigy, Label Studio and others.\nYou will see how they are read before anything is imported."
        )
        self.report = label(wrap=True)
        self.report.hide()
        self.negatives = QLineEdit(placeholderText="the usual spellings")
        self.negatives.setAccessibleName("Labels that mean no relation")
        self.replace = QCheckBox("Replace these splits")
        self.replace.setToolTip(
            "For a corpus that has changed. Decisions stay with the sentences that are still there."
        )
        self._options = holder(row(label("Labels that mean no relation"), (self.negatives, 1), self.replace))
        self.start_button = button("Import", self.start, "primary")
        self.clear_button = button("Clear", self.clear)
        label_button = button("Label text from facts…", self.label_text)
        browse_button = button("Choose files…", self.browse)
        header = row(label("Import", "title"), None, label_button, browse_button, self.clear_button, self.start_button)
        self.setLayout(column(header, self._files, self._options, self.report, (self.table, 1), margin=12))
        self.setFocusProxy(browse_button)
        self.clear()

    def browse(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(self, "Choose corpus files")
        if names:
            self.add([Path(name) for name in names])

    def label_text(self) -> None:
        dialog = LabellingDialog(self, self.session)
        dialog.built.connect(self._done)
        dialog.open()

    def add(self, paths: list[Path], columns: dict[str, str] | None = None) -> None:
        self.task.start(partial(importing.preview_files, paths, columns or {}), self._add)

    def pick_columns(self, each: Staged) -> None:
        """The choice goes for every table here that has the same header."""
        assert each.sample
        alike = [other.path for other in self.staged if other.sample and other.sample.header == each.sample.header]
        dialog = ColumnsDialog(self, each.path, each.sample, each.columns or {})
        dialog.chosen.connect(partial(self.add, alike))
        dialog.open()

    def _add(self, preview: Preview) -> None:
        chosen_splits = self._chosen_splits()
        files = importing.with_staged(self.staged, preview.staged)
        corpora = [each for each in files if each.is_corpus]
        self.clear()
        self.staged = files
        for line, each in enumerate(files):
            self._list(line, each, chosen_splits.get(each.path, each.usual_split))
        self._show_first_records(corpora)
        self.negatives.setText("; ".join(importing.likely_negatives(corpora)))
        self._options.setVisible(bool(corpora))
        self.replace.setVisible(self.session.summary.sentences > 0)
        self.start_button.setEnabled(bool(corpora) and not any(each.needs_columns for each in files))
        self.clear_button.setEnabled(bool(files))
        if self.start_button.isEnabled():
            self.start_button.setFocus()
        self._tell([f"✕ {refusal}" for refusal in preview.refusals])
        self.staged_changed.emit()
        waiting = [each for each in preview.staged if each.needs_columns]
        if waiting:
            self.pick_columns(waiting[0])

    def _chosen_splits(self) -> dict[Path, str | None]:
        return {path: box.currentData() for path, box in self.splits.items()}

    def _show_first_records(self, corpora: list[Staged]) -> None:
        if corpora:
            share = max(PREVIEWED // len(corpora), FEWEST_PREVIEWED)
            self.table.show_records(record for each in corpora for record in (each.records or [])[:share])

    def _list(self, line: int, staged: Staged, split: str | None) -> None:
        name = Line()
        name.setText(staged.path.name)
        self._files.addWidget(name, line, NAME_COLUMN)
        self._files.addWidget(label(staged.kind, "muted"), line, KIND_COLUMN)
        if staged.sample:
            self._files.addWidget(button("Columns…", partial(self.pick_columns, staged)), line, BUTTON_COLUMN)
        if not staged.is_corpus:
            return
        options: list[tuple[str, str | None]] = [(f"into {each}", each) for each in SPLITS]
        if staged.may_name_splits:
            options.insert(0, ("each row's split", None))
        box = choice_box(f"Split of {staged.path.name}", options)
        box.setMinimumContentsLength(11)
        choose(box, split)
        self.splits[staged.path] = box
        self._files.addWidget(box, line, SPLIT_COLUMN)

    def clear(self) -> None:
        self.staged = []
        self.splits = {}
        while item := self._files.takeAt(0):
            if widget := item.widget():
                widget.hide()
                widget.deleteLater()
        self.table.show_records([])
        self._options.hide()
        self.replace.setChecked(False)
        self.start_button.setEnabled(False)
        self.clear_button.setEnabled(False)
        self.staged_changed.emit()

    def _tell(self, lines: list[str]) -> None:
        shown = lines[:REPORTED_LINES]
        if len(lines) > REPORTED_LINES:
            shown.append(f"… and {len(lines) - REPORTED_LINES} more.")
        self.report.setText("\n".join(shown))
        self.report.setVisible(bool(lines))

    def start(self) -> None:
        if self.session.running(ImportJob):
            raise BagwiseError("An import is already running. Wait for it to end.")
        job = importing.import_job(
            self.staged,
            splits=self._chosen_splits(),
            negatives=self.negatives.text() if self.negatives.isModified() else None,
            replace=self.replace.isChecked(),
        )
        self.session.start(job, "Import", self._imported)

    def _imported(self, sent: Any) -> None:
        result = msgspec.convert(sent, ImportResult)
        self._done(import_summary(result), result.notices)

    def _done(self, summary: str, notices: list[str]) -> None:
        self.clear()
        self._tell([f"✓ {summary} Next: train a model in Train, or start deciding in Review.", *notices])
        self.session.say(summary)
        self.session.refresh_corpus()
