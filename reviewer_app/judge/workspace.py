"""Judge: pool the runs' top facts, and give each a verdict without knowing where it came from."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import Struct
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QFileDialog, QFormLayout, QSpinBox

from core.api.workbench.judging import (
    MAX_TOP,
    RIGHT,
    UNSURE,
    WRONG,
    Judge,
    Key,
    Plan,
    Pool,
    import_sheet,
    make_pool,
    pool_of,
    write_sheet,
)
from core.domain.errors import BagwiseError
from core.domain.plurals import counted
from reviewer_app.judge.fact_pane import FactPane
from reviewer_app.judge.results_pane import ResultsPane
from reviewer_app.look import fix_width
from reviewer_app.overwriting import choose_output, write_in_task
from reviewer_app.places import load_place, save_place
from reviewer_app.session import Session
from reviewer_app.widgets.basic import button, card, choice_box, choose, column, label, row, tab_widget
from reviewer_app.widgets.run_list import RunList
from reviewer_app.workspace import Workspace

ORDERS = {
    "shuffled": ("All, shuffled", "Every pooled fact once. A verdict counts for every run, later ones too."),
    "separating": ("Separating first", "First the facts that only some runs have, until their ranking is certain."),
    "sample": ("Stratified sample", "A random sample from each band of ranks, for deep lists. Gives intervals."),
    "second": ("Second opinion", "The facts that only others have judged. Their verdicts show after yours."),
    "disputed": ("To adjudicate", "The facts that people disagree on, with each verdict. Yours settles them."),
}


class Place(Struct, frozen=True):
    plan: Plan = Plan()
    fact: Key | None = None


class JudgeWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.judge: Judge | None = None
        self.place = load_place(session.project.folder, "judge", Place)
        self._pooling = session.task()
        self._sheets = session.task()
        self._pause = QTimer(self, singleShot=True, interval=250)
        plan = self.place.plan
        self.runs = RunList(session)
        self.top = QSpinBox(minimum=1, maximum=MAX_TOP, value=plan.top, singleStep=100)
        self.sample = QSpinBox(minimum=1, maximum=MAX_TOP, value=plan.sample, singleStep=50, suffix=" a run")
        self.seed = QSpinBox(maximum=2**31 - 1, value=plan.seed)
        self.order = choice_box("Which facts, in which order", [(text, name) for name, (text, _) in ORDERS.items()])
        choose(self.order, plan.order)
        self.include_seen = QCheckBox("Include pairs learnt from")
        self.include_seen.setToolTip("For published protocols. The figures are then not held out.")
        self.include_seen.setChecked(plan.include_seen)
        self.about = label(role="muted", wrap=True)
        self.fact_pane = FactPane(session, lambda name: self.handlers()[name]())
        self.results_pane = ResultsPane(session)
        self.tabs = tab_widget("Judging and results")
        self.tabs.addTab(self.fact_pane, "Judge blind")
        self.tabs.addTab(self.results_pane, "Results")

        form = QFormLayout()
        for title, field in (("Top", self.top), ("Ask", self.order), ("Sample", self.sample), ("Seed", self.seed)):
            form.addRow(title, field)
        form.addRow(self.include_seen)
        sheets = row(button("Export…", self._choose_sheet), button("Import…", self._choose_verdicts))
        side = card(
            column((self.runs, 1), form, self.about, label("Judge in a spreadsheet", "section"), sheets, margin=12)
        )
        fix_width(side, 265)
        self.setLayout(row(side, (card(column(self.tabs, margin=8)), 1), margin=8))
        self.setFocusProxy(self.fact_pane)
        if session.brief:  # a packet has no runs to choose or to score
            side.hide()
            self.tabs.removeTab(1)

        self._pause.timeout.connect(self._pool)
        for spin in (self.top, self.sample, self.seed):
            spin.valueChanged.connect(lambda: self._pause.start())
        self.order.activated.connect(self._pool)
        self.order.activated.connect(lambda: self.setFocus())
        self.runs.changed.connect(self._pool)
        self.include_seen.toggled.connect(self._pool)
        self.include_seen.toggled.connect(lambda: self.setFocus())
        self.tabs.currentChanged.connect(self.refresh)
        self.fact_pane.sentences.picked.connect(self.setFocus)
        session.facts_wanted.connect(self._ask_for)
        session.runs_changed.connect(self._runs_changed)

    def _runs_changed(self) -> None:
        if self.isVisible():
            self.reload()

    def _ask_for(self, order: str) -> None:
        choose(self.order, order)
        self.tabs.setCurrentIndex(0)
        self._pool()

    def handlers(self) -> dict[str, Callable[[], object]]:
        return {
            **{f"fact_{verdict}": partial(self._give, verdict) for verdict in (RIGHT, WRONG, UNSURE)},
            "fact_undo": self._undo,
            "fact_skip": partial(self._step, 1),
            "fact_back": partial(self._step, -1),
            "fact_down": partial(self.fact_pane.sentences.step, 1),
            "fact_up": partial(self.fact_pane.sentences.step, -1),
            "fact_results": lambda: self.tabs.setCurrentIndex(1 - self.tabs.currentIndex()),
        }

    def reload(self) -> None:
        self.runs.fill(self.runs.chosen() or self.place.plan.runs, 4)
        self._pool()

    def _pool(self) -> None:
        order = self.order.currentData()
        project = self.session.project
        plan = Plan(
            runs=self.runs.chosen(),
            top=self.top.value(),
            order=order,
            sample=self.sample.value(),
            seed=self.seed.value(),
            include_seen=self.include_seen.isChecked(),
        )
        self.sample.setEnabled(order == "sample")
        self.about.setText(ORDERS[order][1])
        self._pooling.cancel()
        if brief := self.session.brief:
            self._pooling.start(lambda: pool_of(project, brief.facts, Plan()), self._pooled)
        elif not plan.runs:
            self._show_nothing(
                "Tick one or more runs on the left. Train makes runs, or import an outside model's scores."
            )
        elif self.session.bring_up_to_date(plan.runs):
            self._show_nothing("Scoring the sentences that were imported after these runs…")
        else:
            self._pooling.start(lambda: make_pool(project, plan), self._pooled, self._show_nothing)

    def _pooled(self, pool: Pool) -> None:
        self.judge = Judge(self.session.project, pool, self.place.fact)
        self.refresh()

    def _show_nothing(self, message: str) -> None:
        self.judge = None
        self.fact_pane.refresh(None, message)
        self.results_pane.refresh(None)

    @property
    def _active(self) -> Judge | None:
        """The keys give no verdict on a fact that is not on screen."""
        return self.judge if self.fact_pane.isVisible() else None

    def _give(self, verdict: str) -> None:
        judge = self._active
        if judge and judge.fact:
            try:
                judge.give(verdict)
            except (BagwiseError, OSError) as error:
                self.session.complain(f"Not saved: {error}")
                return
            self.session.say(f"Saved: {verdict}")
            self.session.verdicts_changed.emit()
            self.refresh()

    def _undo(self) -> None:
        if self.judge:
            self.session.say(self.judge.undo().message or "Nothing to undo.")
            self.session.verdicts_changed.emit()
            self.refresh()

    def _step(self, step: int) -> None:
        if judge := self._active:
            judge.step(step)
            self.refresh()

    def refresh(self) -> None:
        if judge := self.judge:
            self.fact_pane.refresh(judge)
            if self.tabs.currentWidget() is self.results_pane:
                self.results_pane.refresh(judge)
            self.place = Place(judge.pool.plan, judge.fact.key if judge.fact else None)
            save_place(self.session.project.folder, "judge", self.place)

    def _choose_sheet(self) -> None:
        path = choose_output(self, "The facts to judge", "sheet.csv", "*.csv *.tsv") if self.judge else None
        if path:
            self.export_sheet(path)

    def _choose_verdicts(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "A sheet with its verdict column filled in")[0]:
            self.import_verdicts(Path(name))

    def export_sheet(self, path: Path) -> None:
        assert self.judge
        write = partial(write_sheet, self.session.project, self.judge.pool, path)
        write_in_task(
            self,
            self._sheets,
            write,
            lambda count: self.session.say(f"Wrote {counted(count, 'fact')} to judge to {path}."),
        )

    def import_verdicts(self, path: Path) -> None:
        def imported(count: int) -> None:
            self.session.say(f"Saved {count:,} new or changed verdicts.")
            self._pool()

        self._sheets.start(
            partial(import_sheet, self.session.project, path, self.judge.name if self.judge else None), imported
        )
