"""Data: import, what the corpus holds, and what was wrong with it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QSplitter, QWidget

from core.api.workbench import corpus
from core.api.workbench.corpus import Orphan
from core.api.workbench.exporting import write_new_facts
from core.api.workbench.jobs import parse_job
from core.domain.labels import choice_text
from core.domain.plurals import counted
from reviewer_app.data.bag_sizes import BagSizes
from reviewer_app.data.export import ExportDialog
from reviewer_app.data.import_box import ImportBox
from reviewer_app.data.relations import RelationsTab
from reviewer_app.dropping import dropped_files
from reviewer_app.look import follow
from reviewer_app.overwriting import choose_output, write_in_task
from reviewer_app.session import Session
from reviewer_app.widgets.basic import Line, button, card, column, label, row, tab_widget
from reviewer_app.widgets.table import TableView
from reviewer_app.words import arrowed
from reviewer_app.workspace import Workspace

LISTED = 5000


def _work_on(orphan: Orphan) -> str:
    decisions = [f"{name}: {choice_text(choice)}" for name, choice in orphan.choices.items()]
    return "; ".join([*decisions, *orphan.other])


class DataWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setAcceptDrops(True)
        self.import_box = ImportBox(session)
        self.totals = Line("muted")
        self.relations = RelationsTab(session)
        self.sizes = BagSizes()
        self.leaks = TableView("Leaks", empty="No entity pair is in more than one split.")
        self.problems = TableView("Rejected lines", wide=3, empty="No line was rejected.")
        self.orphans = TableView("Decisions without a sentence", empty="Every decided sentence is in the corpus.")
        self._writing = session.task()
        self.tabs = tab_widget("About the corpus")
        for page in (self.relations, self.sizes, self.leaks, self.problems, self.orphans):
            self.tabs.addTab(page, "")
        self._title(self.sizes, "Bag sizes")
        self.export_button = button("Export…", self.export)
        self.facts_button = button("New facts…", self.export_facts)

        header = row(label("Corpus", "title"), (self.totals, 1), self.facts_button, self.export_button, spacing=14)
        self._panes = QSplitter(Qt.Orientation.Vertical, handleWidth=8, childrenCollapsible=False)
        self._panes.addWidget(self.import_box)
        self._panes.addWidget(card(column(header, (self.tabs, 1), margin=12, spacing=2)))
        self._share_height()
        self.setLayout(column(self._panes, margin=8))
        self.setFocusProxy(self.import_box)

        follow(self, lambda: self.sizes.show_sizes(session.summary.bag_sizes), at_once=False)
        self.import_box.staged_changed.connect(self._share_height)
        session.corpus_changed.connect(self._share_height)
        session.corpus_changed.connect(self.reload)

    def _share_height(self) -> None:
        is_importing = self.import_box.staged or not self.session.summary.sentences
        self._panes.setSizes([500, 180] if is_importing else [220, 460])

    def _title(self, page: QWidget, title: str) -> None:
        self.tabs.setTabText(self.tabs.indexOf(page), title)

    def handlers(self) -> dict[str, Callable[[], object]]:
        return {
            "import": self.import_box.browse,
            "export": self.export,
            "parse": self.parse,
            "label": self.import_box.label_text,
            "facts": self.export_facts,
        }

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_files(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.import_box.add(dropped_files(event))

    def export(self) -> None:
        ExportDialog(self, self.session).open()

    def export_facts(self) -> None:
        path = choose_output(self, "Confirmed new facts", "new-facts.csv", "*.csv *.tsv *.jsonl")
        if path:
            write = partial(write_new_facts, self.session.project, path)
            write_in_task(self, self._writing, write, lambda count: self.session.say(f"New facts written: {count:,}."))

    def parse(self) -> None:
        self.session.start(parse_job(), "Parsing", lambda _: self.session.say("The trees are stored."))

    def reload(self) -> None:
        summary = self.session.summary
        splits = "".join(f" · {name} {size.sentences:,}" for name, size in summary.splits.items())
        self.totals.setText(f"{counted(summary.sentences, 'sentence')} in {counted(summary.bags, 'bag')}{splits}")
        for each in (self.export_button, self.facts_button):
            each.setEnabled(summary.sentences > 0)
        self.relations.reload()
        self._title(self.relations, f"Relations ({len(self.relations.names):,})")
        self._show_orphans()
        self._show_leaks()
        self._show_problems()
        self.sizes.show_sizes(summary.bag_sizes)

    def _show_orphans(self) -> None:
        rows = [(orphan.text, _work_on(orphan)) for orphan in corpus.orphaned_work(self.session.project)]
        self.orphans.fill(("Sentence or pair that is gone", "The work on it, which returns if it does"), rows)
        self._title(self.orphans, f"Removed sentences ({len(rows):,})")
        self.tabs.setTabVisible(self.tabs.indexOf(self.orphans), bool(rows))

    def _show_leaks(self) -> None:
        leaks = corpus.leaked_pairs(self.session.project, LISTED)
        rows = [(arrowed(leak.names), ", ".join(leak.splits), leak.shared_sentences) for leak in leaks]
        self.leaks.fill(("Entity pair in several splits", "Splits", "Identical sentences"), rows)
        self._title(self.leaks, f"Leaks ({self.session.summary.leaks:,})")

    def _show_problems(self) -> None:
        rows = [
            (problem.file, problem.line, "kept" if problem.kept else "✕ rejected", problem.cause)
            for problem in corpus.problem_lines(self.session.project, LISTED)
        ]
        self.problems.fill(("File", "Line", "Row", "Cause"), rows)
        self._title(self.problems, f"Rejected lines ({self.session.summary.rejected:,})")

    def leave(self) -> None:
        self.relations.leave()
