"""Data: import, what the corpus holds, and what was wrong with it."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QSplitter

from core.config.parser_model import is_installed, missing_parser_message, parser_model
from core.corpus.new_facts import write_facts
from core.corpus.orphans import Orphan, orphans_of
from core.domain.errors import BagwiseError
from core.domain.labels import choice_text
from core.domain.plurals import counted
from core.jobs.specs import ParseJob
from reviewer_app.data.export import ExportDialog
from reviewer_app.data.import_box import ImportBox
from reviewer_app.data.relations import RelationsTab
from reviewer_app.look import follow
from reviewer_app.overwriting import choose_output, write_in_task
from reviewer_app.session import Session
from reviewer_app.theme import colours
from reviewer_app.widgets.basic import Line, button, card, column, label, row, tab_widget
from reviewer_app.widgets.plots import Plot
from reviewer_app.widgets.table import TableView
from reviewer_app.words import arrowed
from reviewer_app.workspace import Workspace

LISTED = 5000
SIZE_STEPS = (1, 2, 3, 5, 10, 20, 50, 100, 1000)


def _work_on(orphan: Orphan) -> str:
    return "; ".join([*(f"{name}: {choice_text(choice)}" for name, choice in orphan.choices.items()), *orphan.other])


class DataWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setAcceptDrops(True)
        self.import_box, self.totals = ImportBox(session), Line("muted")
        self.relations = RelationsTab(session)
        self.sizes = Plot("sentences in the bag", "bags")
        self.leaks = TableView("Leaks", empty="No entity pair is in more than one split.")
        self.problems = TableView("Rejected lines", wide=3, empty="No line was rejected.")
        self.orphans = TableView("Decisions without a sentence", empty="Every decided sentence is in the corpus.")
        self._writing, self.tabs = session.task(), tab_widget("About the corpus")
        for page in (self.relations, self.sizes, self.leaks, self.problems, self.orphans):
            self.tabs.addTab(page, "")
        self.export_button, self.facts_button = button("Export…", self.export), button("New facts…", self.export_facts)
        header = row(label("Corpus", "title"), (self.totals, 1), self.facts_button, self.export_button, spacing=14)
        panes = QSplitter(Qt.Orientation.Vertical, handleWidth=8, childrenCollapsible=False)
        panes.addWidget(self.import_box)
        panes.addWidget(card(column(header, (self.tabs, 1), margin=12, spacing=2)))

        def share() -> None:
            panes.setSizes([500, 180] if self.import_box.staged or not session.summary.sentences else [220, 460])

        share()
        self.import_box.staged_changed.connect(share)
        session.corpus_changed.connect(share)
        self.setLayout(column(panes, margin=8))
        self.setFocusProxy(self.import_box)
        follow(self, lambda: self._draw_sizes(session.summary.bag_sizes), at_once=False)
        session.corpus_changed.connect(self.reload)

    def handlers(self) -> dict[str, Callable[[], object]]:
        return {
            "import": self.import_box.browse,
            "export": self.export,
            "parse": self.parse,
            "label": self.import_box.label_text,
            "facts": self.export_facts,
        }

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.import_box.add([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def export(self) -> None:
        ExportDialog(self, self.session).open()

    def export_facts(self) -> None:
        path = choose_output(self, "Confirmed new facts", "new-facts.csv", "*.csv *.tsv *.jsonl")
        if path:
            write = partial(write_facts, self.session.project, path)
            write_in_task(self, self._writing, write, lambda count: self.session.say(f"New facts written: {count:,}."))

    def parse(self) -> None:
        if not is_installed(model := parser_model()):
            raise BagwiseError(missing_parser_message(model))
        self.session.start(
            ParseJob(model, everything=True), "Parsing", lambda _: self.session.say("The trees are stored.")
        )

    def reload(self) -> None:
        summary, corpus = self.session.summary, self.session.project.corpus
        splits = "".join(f" · {name} {size.sentences:,}" for name, size in summary.splits.items())
        self.totals.setText(f"{counted(summary.sentences, 'sentence')} in {counted(summary.bags, 'bag')}{splits}")
        for each in (self.export_button, self.facts_button):
            each.setEnabled(summary.sentences > 0)

        self.relations.reload()
        orphans = [(each.text, _work_on(each)) for each in orphans_of(self.session.project)]
        self.orphans.fill(("Sentence or pair that is gone", "The work on it, which returns if it does"), orphans)
        self.tabs.setTabVisible(4, bool(orphans))
        leaks = [(arrowed(k.names), ", ".join(k.splits), k.shared_sentences) for k in corpus.leaks(LISTED)]
        self.leaks.fill(("Entity pair in several splits", "Splits", "Identical sentences"), leaks)
        problems = [(p.file, p.line, "kept" if p.kept else "✕ rejected", p.cause) for p in corpus.problems(LISTED)]
        self.problems.fill(("File", "Line", "Row", "Cause"), problems)
        self._draw_sizes(summary.bag_sizes)
        titles = (
            f"Relations ({len(self.relations.names):,})",
            "Bag sizes",
            f"Leaks ({summary.leaks:,})",
            f"Rejected lines ({summary.rejected:,})",
            f"Removed sentences ({len(orphans):,})",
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

    def leave(self) -> None:
        self.relations.leave()
