"""Train: start, watch, stop and resume runs, and retrain with the corrections."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QPlainTextEdit

from core.api import wording
from core.domain.errors import BagwiseError
from core.evaluation.scoring import before_and_after, evaluate
from core.events import Event, Notice
from core.jobs.running import LOG, FailedRun, failed_runs
from core.jobs.specs import TrainJob
from core.jobs.training_requests import resumed_run, retraining
from core.store.project import Project
from core.store.runs import Run
from reviewer_app.look import fix_width, follow
from reviewer_app.processes import JobProcess
from reviewer_app.session import Session
from reviewer_app.train.curves import Curves
from reviewer_app.train.form import TrainForm
from reviewer_app.widgets.basic import button, card, column, holder, label, row, scrolling
from reviewer_app.widgets.table import TableView
from reviewer_app.workspace import Workspace


def describe(project: Project, run: Run) -> str:
    info, lines = run.info, []
    try:
        lines += [wording.comparison(before_and_after(project, run))] if info.control else []
    except BagwiseError as error:
        lines.append(str(error))
    try:
        scores = evaluate(project, run)
        figures = " · ".join(f"{name} {wording.figure(value)}" for name, value in scores.figures().items())
        lines += [f"{figures}\n({scores.protocol})", *scores.notices]
    except BagwiseError as error:
        lines.append(str(error))
    resumed = f", resumed from {info.resumed_from}" if info.resumed_from else ""
    if not run.is_imported:
        hardware = f"{info.device}, {info.precision}"
        hardware += f", from {info.pretrained}" * bool(info.pretrained)
        lines.append(f"Seed {info.settings.seed}, {hardware}, weights of epoch {info.best_epoch}{resumed}.")
    return "\n\n".join([*lines, *info.notices])


def _cells(entry: Run | FailedRun) -> tuple[str | int | float | None, ...]:
    if isinstance(entry, FailedRun):
        return entry.name, entry.model, "✕ failed", None, None, None
    info = entry.info
    auc = info.epochs[info.best_epoch - 1].dev_score if info.epochs else None
    return info.name, info.model, info.status, info.decisions, len(info.epochs), auc


class TrainWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.entries: list[Run | FailedRun] = []
        self.describing = session.task()
        self.form, self.curves = TrainForm(session.project), Curves()
        self.table = TableView("Runs", empty="No runs yet. Pick a model and start training.")
        self.details = QPlainTextEdit(readOnly=True)
        self.details.setAccessibleName("About the selected run")
        self.start_button = button("Start training", self.start, "primary")
        self.retrain_button = button("Retrain with my corrections", self.retrain, "primary")
        self.blind_button = button("Label a test sample blind", session.label_blind)
        self.retrain_about = label(role="muted", wrap=True)
        self.review_button, self.resume_button = (
            button("Review with this run", self._review),
            button("Resume", self.resume),
        )

        new = card(column(label("New run", "title"), self.form, self.start_button, margin=12))
        again = card(
            column(
                label("Learn from your decisions", "title"),
                self.retrain_about,
                self.retrain_button,
                self.blind_button,
                None,
                margin=12,
            )
        )
        fix_width(side := scrolling(holder(column(new, (again, 1)))), 330)
        header = row(label("Runs", "title"), None, self.resume_button, self.review_button)
        runs = card(column(header, row((self.table, 6), (self.details, 5)), margin=12))
        self.setLayout(row(side, (column((self.curves, 1), (runs, 1)), 1), margin=8))

        self.setFocusProxy(self.form.model)
        follow(self, self.curves.redraw, at_once=False)
        self.table.selectionModel().currentRowChanged.connect(self._select)
        session.runs_changed.connect(lambda: self.reload(newest=True))
        session.run_published.connect(lambda name: session.say(f"Published the run {name}."))
        session.job_started.connect(self._watch)

    def handlers(self) -> dict[str, Callable[[], object]]:
        return {"train": self.start, "retrain": self.retrain}

    @property
    def selected(self) -> Run | FailedRun | None:
        place = self.table.currentIndex().row()
        return self.entries[place] if place >= 0 else None

    def start(self) -> None:
        self.session.train(self.form.job())
        self.form.name.clear()

    def retrain(self) -> None:
        self.session.train(retraining(self.session.project, self.session.run))

    def resume(self) -> None:
        if isinstance(run := self.selected, Run):
            self.session.train(resumed_run(self.session.project, run, None, {}))

    def _review(self) -> None:
        if isinstance(run := self.selected, Run):
            self.session.choose_run(run.name)
            self.session.workspace_wanted.emit("Review")

    def _watch(self, job: JobProcess) -> None:
        if isinstance(job.spec, TrainJob):
            self.describing.cancel()
            self.curves.show_run(f"Training {job.spec.name}", [])
            self.details.clear()
            job.reported.connect(self._report)
            self._enable()

    def _report(self, event: Event) -> None:
        self.curves.add(event)
        if isinstance(event, Notice) and event.message not in self.details.toPlainText():
            self.details.appendPlainText(event.message + "\n")

    def reload(self, newest: bool = False) -> None:
        project, before = self.session.project, None if newest else self.selected
        entries: list[Run | FailedRun] = [*project.runs.all(), *failed_runs(project.folder)]
        self.entries = sorted(
            entries, key=lambda e: e.time if isinstance(e, FailedRun) else e.info.created, reverse=True
        )
        self.table.fill(
            ("Run", "Model", "Status", "Decisions", "Epochs", "Dev score"), [_cells(e) for e in self.entries]
        )
        self.table.selectRow(next((n for n, e in enumerate(self.entries) if before and e.name == before.name), 0))
        self.form.refresh()
        self.curves.redraw()
        self._enable()

    def _enable(self) -> None:
        session, entry = self.session, self.selected
        idle = "train" in session.summary.splits and not session.running(TrainJob)
        self.start_button.setEnabled(idle)
        self.retrain_button.setEnabled(idle)
        self.resume_button.setEnabled(idle and isinstance(entry, Run) and entry.info.status == "stopped")
        self.review_button.setEnabled(isinstance(entry, Run) and not entry.is_imported)
        self.retrain_about.setText(
            f"Trains {session.run.name if session.run else 'DCRE'} again on your decisions, and scores it on blind "
            "labels beside a control."
            if "train" in session.summary.splits
            else "There are no training sentences yet. Import some in Data."
        )

    def _select(self) -> None:
        entry = self.selected
        self._enable()
        if entry is None or self.session.running(TrainJob):
            return
        self.curves.show_run(entry.name, entry.info.epochs if isinstance(entry, Run) else [])
        if isinstance(entry, Run):
            self.describing.start(lambda: describe(self.session.project, entry), self.details.setPlainText)
        else:
            self.describing.cancel()
            self.details.setPlainText(
                f"{entry.message}\n\nNothing was published. The log is {Path(entry.folder) / LOG}"
            )
