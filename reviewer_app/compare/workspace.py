"""Compare: curves, metrics, slices and confusions above, and the sentences behind any of them below."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFileDialog, QSplitter, QStackedWidget

from core.api.workbench.compare import Comparison, Request, compare_runs, report_job, with_overlay
from core.domain.records import SPLITS
from reviewer_app.compare.confusion_view import ConfusionView
from reviewer_app.compare.curves_view import CurvesView
from reviewer_app.compare.errors_view import ErrorsView
from reviewer_app.compare.evidence_pane import EvidencePane
from reviewer_app.compare.metrics_view import MetricsView
from reviewer_app.compare.slices_view import SlicesView
from reviewer_app.look import fix_width, follow
from reviewer_app.overwriting import write_in_job
from reviewer_app.places import load_place, save_place
from reviewer_app.session import Session
from reviewer_app.widgets.basic import button, card, choice_box, choose, column, label, row, tab_widget
from reviewer_app.widgets.run_list import RunList
from reviewer_app.workspace import Workspace

LABELS = [("Against distant labels", "distant"), ("Against gold and blind decisions", "gold")]
MESSAGE_PAGE, COMPARISON_PAGE = range(2)


def _last_request(project: Path) -> Request:
    """Less any folder of published curves that has gone since."""
    request = load_place(project, "compare", Request)
    return replace(request, overlays=tuple(folder for folder in request.overlays if Path(folder).is_dir()))


class CompareWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.request = _last_request(session.project.folder)
        self._comparing = session.task()
        self._shown_for: tuple[Request, int] | None = None
        """What is on screen, and the revision of the corpus that it was scored on."""

        self.runs = RunList(session)
        self.evidence = EvidencePane(session)
        self.split = choice_box("Split", [("Held-out split", None), *((f"On {split}", split) for split in SPLITS)])
        self.against = choice_box("Labels to score against", LABELS)
        choose(self.split, self.request.split)
        choose(self.against, self.request.against)
        self.include_seen = QCheckBox("Include pairs learnt from")
        self.include_seen.setToolTip("For published protocols. The figures are then not held out.")
        self.include_seen.setChecked(self.request.include_seen)
        self.protocol = label(role="muted", wrap=True)
        self.message = label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.overlay_button = button("", self._toggle_overlays)
        self.export_button = button("Export report, figures, tables…", self._choose_folder)

        self.curves = CurvesView(self.evidence)
        self.metrics = MetricsView(self.evidence)
        self.slices = SlicesView(self.evidence)
        self.confusion = ConfusionView(self.evidence)
        self.errors = ErrorsView(self.evidence)
        self.views = {
            "Curves": self.curves,
            "Metrics": self.metrics,
            "Slices": self.slices,
            "Confusions": self.confusion,
            "Errors": self.errors,
        }
        self.tabs = tab_widget("Views")
        for title, view in self.views.items():
            self.tabs.addTab(view, title)
        panes = QSplitter(Qt.Orientation.Vertical, handleWidth=8, childrenCollapsible=False)
        panes.addWidget(card(column(self.tabs, margin=6)))
        panes.addWidget(self.evidence)
        panes.setSizes([345, 300])
        self.pages = QStackedWidget()
        self.pages.insertWidget(MESSAGE_PAGE, card(column(self.message, margin=40)))
        self.pages.insertWidget(COMPARISON_PAGE, panes)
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
        session.runs_changed.connect(self.reload_if_visible)

    def handlers(self) -> dict[str, Callable[[], object]]:
        evidence = self.evidence
        return {
            "evidence_next": partial(evidence.step, 1),
            "evidence_previous": partial(evidence.step, -1),
            "tag_left": partial(evidence.tag, evidence.left),
            "tag_right": partial(evidence.tag, evidence.right),
            "evidence_review": evidence.review,
            "next_tab": lambda: self.tabs.setCurrentIndex((self.tabs.currentIndex() + 1) % self.tabs.count()),
        }

    def reload(self) -> None:
        self.runs.fill(self.runs.chosen() or self.request.runs, 2)
        self.compare()

    def compare(self) -> None:
        session = self.session
        shown = self.evidence.comparison
        request = Request(
            runs=self.runs.chosen(),
            split=self.split.currentData(),
            against=self.against.currentData(),
            overlays=self.request.overlays,
            searches=shown.request.searches if shown else (),
            include_seen=self.include_seen.isChecked(),
        )
        self.request = request
        self.overlay_button.setText("Remove the published curves" if request.overlays else "Overlay published curves…")
        # Gold labels grow with blind decisions, so against them the figures are never taken as current.
        is_shown = self._shown_for == (request, session.summary.revision)
        if is_shown and request.against == "distant":
            return
        self._comparing.cancel()
        if not request.runs:
            self._say("Tick the runs to compare on the left. Train makes runs, or import an outside model's scores.")
        elif session.bring_up_to_date(request.runs):
            self._say("Scoring the sentences that were imported after these runs…")
        else:
            if not is_shown:
                self._say("Comparing…")
            self._comparing.start(partial(compare_runs, session.project, request), self._arrived, refused=self._say)

    def _say(self, message: str) -> None:
        self._shown_for = None
        self.message.setText(message)
        self.protocol.clear()
        self.pages.setCurrentIndex(MESSAGE_PAGE)
        self.export_button.setEnabled(False)
        self.evidence.set_comparison(None)

    def _arrived(self, comparison: Comparison) -> None:
        self._shown_for = (comparison.request, self.session.summary.revision)
        before = self.evidence.comparison
        if before and before.evaluations == comparison.evaluations:
            return
        save_place(self.session.project.folder, "compare", comparison.request)
        self.evidence.set_comparison(comparison)
        protocol = f"Scored {comparison.protocol}."
        if comparison.notices:
            protocol += " See the notes under Metrics."
        self.protocol.setText(protocol)
        self.pages.setCurrentIndex(COMPARISON_PAGE)
        self.export_button.setEnabled(True)
        self._refresh()
        if len(comparison.runs) > 1:
            self.evidence.show_pair(*self.evidence.pair)
        else:
            self.curves.open_ranking(run=0, rank=1)

    def _refresh(self) -> None:
        if self.evidence.comparison:
            self.views[self.tabs.tabText(self.tabs.currentIndex())].refresh()

    def _toggle_overlays(self) -> None:
        if self.request.overlays:
            self.overlay(None)
            return
        title = "A folder with precision.npy and recall.npy, or with such folders"
        if folder := QFileDialog.getExistingDirectory(self, title):
            self.overlay(Path(folder))

    def overlay(self, folder: Path | None) -> None:
        self.request = with_overlay(self.request, folder)
        self.compare()

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Export to"):
            self.export(Path(folder))

    def export(self, folder: Path) -> None:
        if comparison := self.evidence.comparison:
            done = f"Exported {folder / 'report.html'}, with each figure and table beside it."
            job = report_job(comparison, folder)
            write_in_job(self, self.session, job, "Report", lambda _: self.session.say(done))
