"""Compare: curves, metrics, slices and confusions above, and the sentences behind any of them below."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFileDialog, QSplitter, QStackedWidget

from core.domain.records import SPLITS
from core.evaluation.comparing.comparison import Comparison
from core.evaluation.comparing.overlays import read_overlays
from core.evaluation.comparing.request import Request
from core.jobs.specs import ReportJob
from reviewer_app.compare.curves_view import CurvesView
from reviewer_app.compare.evidence_pane import EvidencePane
from reviewer_app.compare.table_views import ConfusionView, ErrorsView, MetricsView, SlicesView
from reviewer_app.look import fix_width, follow
from reviewer_app.overwriting import write_in_job
from reviewer_app.places import load_place, save_place
from reviewer_app.session import Session
from reviewer_app.widgets.basic import button, card, choice_box, choose, column, label, row, tab_widget
from reviewer_app.widgets.run_list import RunList
from reviewer_app.workspace import Workspace

LABELS = [("Against distant labels", "distant"), ("Against gold and blind decisions", "gold")]


class CompareWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.request = load_place(session.project.folder, "compare", Request)
        self.request = replace(
            self.request, overlays=tuple(each for each in self.request.overlays if Path(each).is_dir())
        )
        self._comparing = session.task()
        self._shown_for: object = None
        self.runs, self.evidence = RunList(session), EvidencePane(session)
        self.split = choice_box("Split", [("Held-out split", None), *((f"On {split}", split) for split in SPLITS)])
        self.against = choice_box("Labels to score against", LABELS)
        choose(self.split, self.request.split)
        choose(self.against, self.request.against)
        self.include_seen = QCheckBox("Include pairs learnt from")
        self.include_seen.setToolTip("For published protocols. The figures are then not held out.")
        self.include_seen.setChecked(self.request.include_seen)
        self.protocol, self.message = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.overlay_button = button("", self._toggle_overlays)
        self.export_button = button("Export report, figures, tables…", self._choose_folder)

        self.curves, self.metrics, self.slices = (
            CurvesView(self.evidence),
            MetricsView(self.evidence),
            SlicesView(self.evidence),
        )
        self.confusion, self.errors = ConfusionView(self.evidence), ErrorsView(self.evidence)
        self.views = {
            "Curves": self.curves,
            "Metrics": self.metrics,
            "Slices": self.slices,
            "Confusions": self.confusion,
            "Errors": self.errors,
        }
        self.tabs, self.pages = tab_widget("Views"), QStackedWidget()
        for title, view in self.views.items():
            self.tabs.addTab(view, title)
        panes = QSplitter(Qt.Orientation.Vertical, handleWidth=8, childrenCollapsible=False)
        panes.addWidget(card(column(self.tabs, margin=6)))
        panes.addWidget(self.evidence)
        panes.setSizes([345, 300])
        self.pages.addWidget(card(column(self.message, margin=40)))
        self.pages.addWidget(panes)
        side = card(
            column(
                (self.runs, 1),
                self.split,
                self.against,
                self.include_seen,
                self.protocol,
                self.overlay_button,
                self.export_button,
                margin=12,
            )
        )
        fix_width(side, 245)
        self.setLayout(row(side, (self.pages, 1), margin=8))
        self.setFocusProxy(self.evidence)

        for signal in (self.runs.changed, self.split.activated, self.against.activated, self.include_seen.toggled):
            signal.connect(self.compare)
        follow(self, self._refresh, at_once=False)
        self.tabs.currentChanged.connect(self._refresh)
        self.evidence.pair_changed.connect(lambda: self.evidence.open(self.evidence.bags.current))
        self.evidence.pair_changed.connect(self._refresh)
        session.runs_changed.connect(lambda: self.reload() if self.isVisible() else None)

    def handlers(self) -> dict[str, Callable[[], object]]:
        evidence = self.evidence
        return {
            "evidence_next": partial(evidence.step, 1),
            "evidence_previous": partial(evidence.step, -1),
            "tag_left": partial(evidence.tag, evidence.sides[0]),
            "tag_right": partial(evidence.tag, evidence.sides[1]),
            "evidence_review": evidence.review,
            "next_tab": lambda: self.tabs.setCurrentIndex((self.tabs.currentIndex() + 1) % self.tabs.count()),
        }

    def reload(self) -> None:
        self.runs.fill(self.runs.chosen() or self.request.runs, 2)
        self.compare()

    def compare(self) -> None:
        session, searches = self.session, self.evidence.comparison.request.searches if self.evidence.comparison else ()
        self.request = request = Request(
            runs=self.runs.chosen(),
            split=self.split.currentData(),
            against=self.against.currentData(),
            overlays=self.request.overlays,
            searches=searches,
            include_seen=self.include_seen.isChecked(),
        )
        self.overlay_button.setText("Remove the published curves" if request.overlays else "Overlay published curves…")
        # Gold labels grow with blind decisions, so against them the figures are never taken as current.
        state = request, session.summary.revision
        if state == self._shown_for and request.against == "distant":
            return
        self._comparing.cancel()
        if not request.runs:
            self._say("Tick the runs to compare on the left. Train makes runs, or import an outside model's scores.")
        elif session.bring_up_to_date(request.runs):
            self._say("Scoring the sentences that were imported after these runs…")
        else:
            if state != self._shown_for:
                self._say("Comparing…")
            self._comparing.start(partial(Comparison, session.project, request), self._arrived, self._say)

    def _say(self, message: str) -> None:
        self._shown_for = None
        self.message.setText(message)
        self.protocol.clear()
        self.pages.setCurrentIndex(0)
        self.export_button.setEnabled(False)
        self.evidence.set_comparison(None)

    def _arrived(self, comparison: Comparison) -> None:
        before, self._shown_for = self.evidence.comparison, (comparison.request, self.session.summary.revision)
        if before and before.evaluations == comparison.evaluations:
            return
        save_place(self.session.project.folder, "compare", comparison.request)
        self.evidence.set_comparison(comparison)
        self.protocol.setText(
            f"Scored {comparison.protocol}." + " See the notes under Metrics." * bool(comparison.notices)
        )
        self.pages.setCurrentIndex(1)
        self.export_button.setEnabled(True)
        self._refresh()
        self.evidence.show_pair(*self.evidence.pair) if len(comparison.runs) > 1 else self.curves.open_ranking(0, 1)

    def _refresh(self) -> None:
        if self.evidence.comparison:
            self.views[self.tabs.tabText(self.tabs.currentIndex())].refresh()

    def _toggle_overlays(self) -> None:
        if self.request.overlays:
            self.overlay(None)
        elif folder := QFileDialog.getExistingDirectory(
            self, "A folder with precision.npy and recall.npy, or with such folders"
        ):
            self.overlay(Path(folder))

    def overlay(self, folder: Path | None) -> None:
        if folder:
            read_overlays(folder)  # refuse a wrong folder now, and keep the comparison on screen
        self.request = replace(self.request, overlays=(str(folder),) if folder else ())
        self.compare()

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Export to"):
            self.export(Path(folder))

    def export(self, folder: Path) -> None:
        if comparison := self.evidence.comparison:
            done = f"Exported {folder / 'report.html'}, with each figure and table beside it."
            job = ReportJob(comparison.request, str(folder))
            write_in_job(self, self.session, job, "Report", lambda _: self.session.say(done))
