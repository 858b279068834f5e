"""Train: start, watch, stop and resume runs, and retrain with the corrections."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QPlainTextEdit

from core.api.workbench.jobs import TrainJob
from core.api.workbench.runs import FailedRun, Run, describe_failure, describe_run, run_history
from core.api.workbench.training import resuming_job, retraining_job
from core.events import Event, Notice
from reviewer_app.look import fix_width, follow
from reviewer_app.processes import JobProcess
from reviewer_app.session import Session
from reviewer_app.train.curves import Curves
from reviewer_app.train.form import TrainForm
from reviewer_app.widgets.basic import button, card, column, holder, label, row, scrolling
from reviewer_app.widgets.table import TableView
from reviewer_app.workspace import Workspace

HEADERS = ("Run", "Model", "Status", "Decisions", "Epochs", "Dev score")


def _cells(entry: Run | FailedRun) -> tuple[str | int | float | None, ...]:
    if isinstance(entry, FailedRun):
        return entry.name, entry.model, "✕ failed", None, None, None
    info = entry.info
    dev_score = info.epochs[info.best_epoch - 1].dev_score if info.epochs else None
    return info.name, info.model, info.status, info.decisions, len(info.epochs), dev_score


class TrainWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.entries: list[Run | FailedRun] = []
        self.describing = session.task()
        self.form = TrainForm(session.project)
        self.curves = Curves()
        self.table = TableView("Runs", empty="No runs yet. Pick a model and start training.")
        self.details = QPlainTextEdit(readOnly=True)
        self.details.setAccessibleName("About the selected run")
        self.start_button = button("Start training", self.start, "primary")
        self.retrain_button = button("Retrain with my corrections", self.retrain, "primary")
        self.blind_button = button("Label a test sample blind", session.label_blind)
        self.retrain_about = label(role="muted", wrap=True)
        self.review_button = button("Review with this run", self._review)
        self.resume_button = button("Resume", self.resume)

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
        side = scrolling(holder(column(new, (again, 1))))
        fix_width(side, 330)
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
        self.session.train(retraining_job(self.session.project, self.session.run))

    def resume(self) -> None:
        run = self.selected
        if isinstance(run, Run):
            self.session.train(resuming_job(self.session.project, run, name=None, changes={}))

    def _review(self) -> None:
        run = self.selected
        if isinstance(run, Run):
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
        before = None if newest else self.selected
        self.entries = run_history(self.session.project)
        self.table.fill(HEADERS, [_cells(entry) for entry in self.entries])
        names = [entry.name for entry in self.entries]
        self.table.selectRow(names.index(before.name) if before and before.name in names else 0)
        self.form.refresh()
        self.curves.redraw()
        self._enable()

    def _enable(self) -> None:
        session = self.session
        entry = self.selected
        has_sentences = "train" in session.summary.splits
        can_train = has_sentences and not session.running(TrainJob)
        self.start_button.setEnabled(can_train)
        self.retrain_button.setEnabled(can_train)
        self.resume_button.setEnabled(can_train and isinstance(entry, Run) and entry.info.status == "stopped")
        self.review_button.setEnabled(isinstance(entry, Run) and not entry.is_imported)
        if has_sentences:
            base = session.run.name if session.run else "DCRE"
            about = f"Trains {base} again on your decisions, and scores it on blind labels beside a control."
        else:
            about = "There are no training sentences yet. Import some in Data."
        self.retrain_about.setText(about)

    def _select(self) -> None:
        entry = self.selected
        self._enable()
        if entry is None or self.session.running(TrainJob):
            return
        if isinstance(entry, Run):
            self.curves.show_run(entry.name, entry.info.epochs)
            self.describing.start(partial(describe_run, self.session.project, entry), self.details.setPlainText)
        else:
            self.curves.show_run(entry.name, [])
            self.describing.cancel()
            self.details.setPlainText(describe_failure(entry))
