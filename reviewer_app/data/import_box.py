"""Choosing files, seeing how they are understood, and importing them."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QFrame, QGridLayout, QLineEdit

from core.api.wording import import_summary
from core.corpus.importing import ImportResult, Options, Source, corpus_files, first_records, split_in_name
from core.domain.errors import BagwiseError
from core.domain.records import SPLITS, Problem, Row
from core.formats.corpora import docbin
from core.formats.corpus_file import CorpusFile
from core.formats.relation_list import negatives_among, read_descriptions, read_relations, split_relations
from core.formats.table import NeedsColumns, Sample
from core.jobs.specs import ImportJob
from reviewer_app.data.columns import ColumnsDialog
from reviewer_app.data.labelling import LabellingDialog
from reviewer_app.session import Session
from reviewer_app.widgets.basic import Line, button, choice_box, choose, column, holder, label, row
from reviewer_app.widgets.records_table import RecordsTable

PREVIEWED, LOOKED_AT = 12, 2000


class Staged(NamedTuple):
    path: Path
    kind: str
    records: list[Row | Problem] | None
    """None for a relation list."""
    sample: Sample | None = None
    columns: dict[str, str] | None = None

    @property
    def needs_columns(self) -> bool:
        return bool(self.sample and not self.records)


def _stage(path: Path, columns: dict[str, str]) -> Staged:
    if path.suffix.lower() == docbin.SUFFIX:  # it would load spaCy, and so torch, into the window
        return Staged(path, "spaCy DocBin, which has no preview", [])
    try:
        file = CorpusFile(path, columns)
        return Staged(path, file.format, first_records(file, LOOKED_AT), file.sample, columns)
    except BagwiseError as refusal:
        try:
            return Staged(path, f"list of {len(read_descriptions(path) or read_relations(path))} relations", None)
        except BagwiseError:
            if isinstance(refusal, NeedsColumns):
                return Staged(path, "✕ a table whose columns have to be named", [], refusal.sample, columns)
            raise refusal from None


def stage(paths: list[Path], columns: dict[str, str]) -> tuple[list[Staged], list[str]]:
    """What each file is, and a message for each that is neither a corpus nor a relation list."""
    staged, refusals, files = [], [], corpus_files(paths)
    brat = [path for path in files if path.suffix == ".ann"]
    for path in files:
        try:
            if path not in brat or len(brat) < 4:
                staged.append(_stage(path, columns))
        except BagwiseError as refusal:
            refusals.append(str(refusal))
    for folder in dict.fromkeys(path.parent for path in brat) if len(brat) >= 4 else ():
        first = [path for path in brat if path.parent == folder][:30]
        staged.append(
            Staged(folder, "a folder of brat files", [r for path in first for r in _stage(path, {}).records or ()])
        )
    return staged, refusals


class ImportBox(QFrame):
    staged_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("card")
        self.session, self.task = session, session.task()
        self.staged: list[Staged] = []
        self.splits: dict[Path, QComboBox] = {}
        self._files = QGridLayout()
        self._files.setColumnStretch(0, 1)
        self.table = RecordsTable(
            "Drop files or a folder here: a table in CSV, Excel or Parquet, or a corpus from OpenNRE, TACRED, SemEval, "
            "brat, Prodigy, Label Studio and others.\nYou will see how they are read before anything is imported."
        )
        self.report = label(wrap=True)
        self.report.hide()
        self.negatives, self.replace = (
            QLineEdit(placeholderText="the usual spellings"),
            QCheckBox("Replace these splits"),
        )
        self.negatives.setAccessibleName("Labels that mean no relation")
        self.replace.setToolTip(
            "For a corpus that has changed. Decisions stay with the sentences that are still there."
        )
        self._options = holder(row(label("Labels that mean no relation"), (self.negatives, 1), self.replace))
        self.start_button, self.clear_button = (button("Import", self.start, "primary"), button("Clear", self.clear))
        sources = button("Label text from facts…", self.label_text), button("Choose files…", self.browse)
        header = row(label("Import", "title"), None, *sources, self.clear_button, self.start_button)
        self.setLayout(column(header, self._files, self._options, self.report, (self.table, 1), margin=12))
        self.setFocusProxy(sources[1])
        self.clear()

    def browse(self) -> None:
        if names := QFileDialog.getOpenFileNames(self, "Choose corpus files")[0]:
            self.add([Path(name) for name in names])

    def label_text(self) -> None:
        dialog = LabellingDialog(self, self.session)
        dialog.built.connect(self._done)
        dialog.open()

    def add(self, paths: list[Path], columns: dict[str, str] | None = None) -> None:
        self.task.start(lambda: stage([path.resolve() for path in paths], columns or {}), self._add)

    def pick_columns(self, each: Staged) -> None:
        """The choice goes for every table here that has the same header."""
        assert each.sample
        alike = [other.path for other in self.staged if other.sample and other.sample.header == each.sample.header]
        dialog = ColumnsDialog(self, each.path, each.sample, each.columns or {})
        dialog.chosen.connect(partial(self.add, alike))
        dialog.open()

    def _add(self, found: tuple[list[Staged], list[str]]) -> None:
        staged, refusals = found
        chosen = {path: box.currentData() for path, box in self.splits.items()}
        # One relation list at a time: a later one replaces it.
        files = list({None if each.records is None else each.path: each for each in [*self.staged, *staged]}.values())
        self.clear()
        self.staged, corpora = files, [each.records for each in files if each.records is not None]
        for line, each in enumerate(files):
            self._list(line, each, chosen)
        self.table.show_records(
            record for records in corpora for record in records[: max(PREVIEWED // len(corpora), 3)]
        )
        self.negatives.setText(
            "; ".join(negatives_among(r.label for each in corpora for r in each if isinstance(r, Row)))
        )
        self._options.setVisible(bool(corpora))
        self.replace.setVisible(self.session.summary.sentences > 0)
        self.start_button.setEnabled(bool(corpora) and not any(each.needs_columns for each in files))
        self.clear_button.setEnabled(bool(files))
        if self.start_button.isEnabled():
            self.start_button.setFocus()
        self._tell([f"✕ {refusal}" for refusal in refusals])
        self.staged_changed.emit()
        if waiting := next((each for each in staged if each.needs_columns), None):
            self.pick_columns(waiting)

    def _list(self, line: int, each: Staged, chosen: dict[Path, str | None]) -> None:
        name = Line()
        name.setText(each.path.name)
        self._files.addWidget(name, line, 0)
        self._files.addWidget(label(each.kind, "muted"), line, 1)
        if each.sample:
            self._files.addWidget(button("Columns…", partial(self.pick_columns, each)), line, 2)
        if each.records is not None:
            own = not each.records or any(isinstance(record, Row) and record.split for record in each.records)
            options = [("each row's split", None)] * own + [(f"into {split}", split) for split in SPLITS]
            self.splits[each.path] = box = choice_box(f"Split of {each.path.name}", options)
            box.setMinimumContentsLength(11)
            choose(box, chosen.get(each.path, None if own else split_in_name(each.path)))
            self._files.addWidget(box, line, 3)

    def clear(self) -> None:
        self.staged, self.splits = [], {}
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
        self.report.setText("\n".join(lines[:8] + [f"… and {len(lines) - 8} more."] * (len(lines) > 8)))
        self.report.setVisible(bool(lines))

    def start(self) -> None:
        if self.session.running(ImportJob):
            raise BagwiseError("An import is already running. Wait for it to end.")
        sources = [
            Source(str(e.path), self.splits[e.path].currentData(), e.columns or {})
            for e in self.staged
            if e.records is not None
        ]
        relations = next((str(each.path) for each in self.staged if each.records is None), None)
        negatives = split_relations(self.negatives.text()) if self.negatives.isModified() else None
        self.session.start(
            ImportJob(sources, Options(relations, negatives, self.replace.isChecked())), "Import", self._imported
        )

    def _imported(self, sent: Any) -> None:
        result = msgspec.convert(sent, ImportResult)
        self._done(import_summary(result), result.notices)

    def _done(self, summary: str, notices: list[str]) -> None:
        self.clear()
        self._tell([f"✓ {summary} Next: train a model in Train, or start deciding in Review.", *notices])
        self.session.say(summary)
        self.session.refresh_corpus()
