"""Data: import, what the corpus holds, what was wrong with it, and the relations' guidelines."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QSplitter, QTabWidget

from core.errors import BagwiseError
from core.jobs import ParseJob
from core.parser_model import is_installed, missing_parser_message, parser_model
from core.review import spoken
from core.suspects.hypotheses import checked
from core.suspects.signals import load_signals
from core.suspects.upkeep import hypotheses_in_use
from reviewer_app.dialogs.export import ExportDialog
from reviewer_app.panels.import_box import ImportBox
from reviewer_app.panels.workspace import Workspace
from reviewer_app.session import Session
from reviewer_app.theme import colours
from reviewer_app.widgets.basic import Line, button, card, column, holder, label, row
from reviewer_app.widgets.plots import Plot
from reviewer_app.widgets.table import Table
from reviewer_app.words import entity_name

LISTED = 5000
SIZE_STEPS = (1, 2, 3, 5, 10, 20, 50, 100, 1000)


class DataWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setAcceptDrops(True)
        self.import_box, self.totals = ImportBox(session), Line("muted")
        self.relations = Table("Relations", empty="Relations appear here after an import.")
        self.sizes = Plot("sentences in the bag", "bags")
        self.leaks = Table("Leaks", empty="No entity pair is in more than one split.")
        self.problems = Table("Rejected lines", wide=3, empty="No line was rejected.")
        self.guideline_title, self.guideline = Line("section"), QPlainTextEdit()
        self.guideline.setAccessibleName("Guideline")
        self.guideline.setPlaceholderText(
            "When does this relation hold? Review shows this text beside each of its sentences."
        )
        self.guideline.setTabChangesFocus(True)
        self.hypothesis = QLineEdit()
        self.hypothesis.setAccessibleName("Hypothesis")
        self._hypotheses: dict[str, str] = {}
        self._names: list[str] = []
        self._editing: str | None = None
        self._typing = QTimer(self, singleShot=True, interval=400)
        self._typing.timeout.connect(self._save_guideline)

        self.tabs = QTabWidget()
        editor = column(
            self.guideline_title,
            self.guideline,
            label("Hypothesis: what the queue asks of each sentence", "section"),
            self.hypothesis,
            margin=4,
            spacing=4,
        )
        for page in (holder(row((self.relations, 3), (editor, 2))), self.sizes, self.leaks, self.problems):
            self.tabs.addTab(page, "")
        self.export_button = button("Export…", self.export)
        header = row(label("Corpus", "title"), (self.totals, 1), self.export_button, spacing=14)
        panes = QSplitter(Qt.Orientation.Vertical, handleWidth=8, childrenCollapsible=False)
        panes.addWidget(self.import_box)
        panes.addWidget(card(column(header, (self.tabs, 1), margin=12, spacing=2)))
        panes.setSizes([300, 380])
        self.setLayout(column(panes, margin=8))
        self.relations.selectionModel().currentRowChanged.connect(lambda index: self._edit(index.row()))
        self.guideline.textChanged.connect(lambda: self._typing.start())
        self.hypothesis.editingFinished.connect(self._save_hypothesis)
        session.corpus_changed.connect(self.reload)

    def handlers(self) -> dict[str, Callable[[], object]]:
        return {"import": self.import_box.browse, "export": self.export, "parse": self.parse}

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.import_box.add([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def export(self) -> None:
        ExportDialog(self, self.session).open()

    def parse(self) -> None:
        if not is_installed(model := parser_model()):
            raise BagwiseError(missing_parser_message(model))
        self.session.start(
            ParseJob(model, everything=True), "Parsing", lambda _: self.session.say("The trees are stored.")
        )

    def reload(self) -> None:
        summary, corpus = self.session.summary, self.session.project.corpus
        splits = "".join(f" · {name} {size.sentences:,}" for name, size in summary.splits.items())
        self.totals.setText(f"{summary.sentences:,} sentences in {summary.bags:,} bags{splits}")
        self.export_button.setEnabled(summary.sentences > 0)

        editing, counts = self._editing, summary.relations
        names = self.session.project.relations() if summary.sentences else []
        self._names = sorted(names, key=lambda name: -sum(counts.get(name, {}).values()))
        rows = [
            (spoken(name), *(counts.get(name, {}).get(split, 0) for split in summary.splits)) for name in self._names
        ]
        self.relations.fill(("Relation", *summary.splits), rows)
        self._edit(-1)
        self._hypotheses = hypotheses_in_use(self.session.project, load_signals(self.session.project))
        self.relations.selectRow(self._names.index(editing) if editing in self._names else 0)

        leaks = [
            (" → ".join(map(entity_name, k.names)), ", ".join(k.splits), k.shared_sentences)
            for k in corpus.leaks(LISTED)
        ]
        self.leaks.fill(("Entity pair in several splits", "Splits", "Identical sentences"), leaks)
        problems = [(p.file, p.line, "kept" if p.kept else "✕ rejected", p.cause) for p in corpus.problems(LISTED)]
        self.problems.fill(("File", "Line", "Row", "Cause"), problems)
        self._draw_sizes(summary.bag_sizes)
        titles = (
            f"Relations ({len(names):,})",
            "Bag sizes",
            f"Leaks ({summary.leaks:,})",
            f"Rejected lines ({summary.rejected:,})",
        )
        for index, title in enumerate(titles):
            self.tabs.setTabText(index, title)

    def _draw_sizes(self, sizes: dict[int, int]) -> None:
        bins = np.searchsorted(SIZE_STEPS, list(sizes), side="right") - 1
        heights = np.bincount(bins, list(sizes.values()), len(SIZE_STEPS))
        names = [f"{low}" if high == low + 1 else f"{low}–{high - 1}" for low, high in pairwise(SIZE_STEPS)]
        self.sizes.clear()
        self.sizes.addItem(
            pg.BarGraphItem(x=range(len(heights)), height=heights, width=0.7, brush=colours().accent, pen=None)
        )
        self.sizes.getAxis("bottom").setTicks([list(enumerate([*names, f"{SIZE_STEPS[-1]}+"]))])
        self.sizes.setYRange(0, max(heights.max(), 1) * 1.15, padding=0)
        for place, height in enumerate(heights):
            figure = pg.TextItem(f"{int(height):,}", colours().muted, anchor=(0.5, 1))
            figure.setPos(place, height)
            self.sizes.addItem(figure)

    def _edit(self, place: int) -> None:
        self.leave()
        self._editing = self._names[place] if place >= 0 else None
        self.guideline.setEnabled(self._editing is not None)
        self.guideline_title.setText(f"Guideline for {spoken(self._editing)}" if self._editing else "Guideline")
        self.guideline.setPlainText(self.session.guidelines.get(self._editing or "", ""))
        self.hypothesis.setEnabled(self._editing in self._hypotheses)
        self.hypothesis.setPlaceholderText(self._hypotheses.get(self._editing or "", ""))
        self.hypothesis.setText(self.session.project.decisions.hypotheses().get(self._editing or "", ""))

    def _save_hypothesis(self) -> None:
        if self._editing and self.hypothesis.isModified():
            self.hypothesis.setModified(False)
            try:
                self.session.project.decisions.set_hypothesis(self._editing, checked(self.hypothesis.text()))
            except BagwiseError as error:
                self.session.complain(f"Not saved: {error}")
                return
            self.session.say(f"Saved the hypothesis for {self._editing}. The queue will read its sentences again.")

    def leave(self) -> None:
        self._save_hypothesis()
        self._save_guideline()

    def _save_guideline(self) -> None:
        self._typing.stop()
        text = self.guideline.toPlainText().strip()
        if self._editing and text != self.session.guidelines.get(self._editing, ""):
            self.session.set_guideline(self._editing, text)
            self.session.say(f"Saved the guideline for {spoken(self._editing)}.")
