"""What the workspaces share while a project is open. They talk through its signals, never to each other."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from core.api.workbench import corpus, relations, runs
from core.api.workbench.corpus import Matches
from core.api.workbench.jobs import ApplyJob, FindJob, Spec, TrainJob, find_job
from core.api.workbench.project import Presence, Project, packet_brief
from core.api.workbench.runs import Run
from core.domain.errors import BagwiseError, explain
from core.events import Done, Failed
from reviewer_app.processes import JobProcess
from reviewer_app.second_backup import SecondBackup
from reviewer_app.tasks import LatestTask
lazy from core.api.workbench import team

PACKING_DELAY = 1500
"""Milliseconds from the last decision until an opened packet's file is written."""


class Session(QObject):
    corpus_changed = Signal()
    decisions_changed = Signal()
    verdicts_changed = Signal()
    runs_changed = Signal()
    run_chosen = Signal()
    """The run that Review follows is another one, or has new outputs."""
    run_published = Signal(str)
    job_started = Signal(object)
    said = Signal(str, bool)
    """A message for the strip, and whether it is an error."""
    workspace_wanted = Signal(str)
    view_wanted = Signal(str)
    """Review should show this queue."""
    facts_wanted = Signal(str)
    """Judge should ask in this order."""
    team_changed = Signal()
    """The annotator is another one, or others' decisions have come in."""
    review_wanted = Signal(object)
    """Carries the `Matches` that Review should show."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project
        self.summary = corpus.summary_of(project)
        self.guidelines = relations.guidelines(project)
        self.brief = packet_brief(project)
        """Set if the project is an opened packet."""
        self.run: Run | None = None
        self.jobs: list[JobProcess] = []
        self.is_closed = False
        self._presence = Presence(project)

        self._tasks: list[LatestTask] = []
        self._verifying = self.task()
        self.bulk_task = self.task()

        self._packing = QTimer(self, singleShot=True, interval=PACKING_DELAY)
        self._packing.timeout.connect(self.save_packet)
        self.second_backup = SecondBackup(project, self.task())
        self.second_backup.said.connect(self.said)
        for changed in (self.decisions_changed, self.verdicts_changed):
            changed.connect(lambda: self._packing.start())
            changed.connect(self.second_backup.report_failures)

    @property
    def is_alone(self) -> bool:
        """Whether no other window had the project open first."""
        return self._presence.is_alone

    def close(self) -> None:
        self.is_closed = True
        for job in list(self.jobs):
            job.cancel(wait=True)
        for task in self._tasks:
            task.shut_down()
        self.save_packet()
        self.project.close()
        self._presence.leave()

    # Messages, and going to another workspace

    def say(self, message: str) -> None:
        self.said.emit(message, False)

    def complain(self, error: BaseException | str) -> None:
        """Show a refusal. Any other exception is a bug, and goes on to the exception hook."""
        if isinstance(error, str):
            self.said.emit(error, True)
        elif isinstance(error, BagwiseError | OSError):
            self.said.emit(explain(error), True)
        else:
            raise error

    def review(self, picked: Matches) -> None:
        self.workspace_wanted.emit("Review")
        self.review_wanted.emit(picked)

    def label_blind(self) -> None:
        self.show_queue("blind")

    def show_queue(self, view: str) -> None:
        self.workspace_wanted.emit("Review")
        self.view_wanted.emit(view)

    # The corpus and people's work

    def refresh_corpus(self) -> None:
        summary = corpus.catch_up(self.project)
        if summary == self.summary:
            return
        self.summary = summary
        self.refresh_guidelines()
        self.corpus_changed.emit()
        if self.run:
            self.choose_run(self.run.name)

    def refresh_guidelines(self) -> None:
        self.guidelines = relations.guidelines(self.project)

    def set_guideline(self, relation: str, text: str) -> None:
        relations.set_guideline(self.project, relation, text)
        self.guidelines[relation] = text

    def save_packet(self) -> None:
        """An opened packet's file follows its decisions, so that it can be sent at any time."""
        self._packing.stop()
        if not self.brief:
            return
        try:
            team.save_packet(self.project)
        except BagwiseError as error:
            self.complain(f"Your decisions are safe in {self.project.folder}, but not in the packet: {error}")

    # Runs

    def choose_run(self, name: str | None) -> None:
        """Follow a run in Review. One that is older than the corpus is applied to the new sentences."""
        try:
            run = runs.run_to_review(self.project, name) if name else None
        except BagwiseError as error:
            self.complain(error)
            run = None
        self.run = run
        self.run_chosen.emit()
        if run:
            self._verifying.start(run.verify, then=lambda _: None, refused=self._distrust)
            self.bring_up_to_date([run.name])

    def _distrust(self, fault: str) -> None:
        self.complain(fault)
        self.choose_run(None)

    def bring_up_to_date(self, names: Sequence[str]) -> bool:
        """Whether any of these runs is older than the corpus. If so, `runs_changed` follows each one's update."""
        behind = runs.runs_behind(self.project, names, self.summary.revision)
        if behind and not self.running(ApplyJob):
            self.start(ApplyJob(behind[0]), f"Applying {behind[0]}", lambda _: self._applied())
        return bool(behind)

    def _applied(self) -> None:
        self.refresh_corpus()
        self.choose_run(self.run.name if self.run else None)
        self.runs_changed.emit()

    # Work in the background: tasks on threads, and jobs in worker processes

    def task(self) -> LatestTask:
        task = LatestTask(self, self.complain)
        self._tasks.append(task)
        return task

    @property
    def has_busy_tasks(self) -> bool:
        """Whether any task has yet to deliver."""
        return any(task.busy for task in self._tasks)

    def running(self, kind: type) -> JobProcess | None:
        return next((job for job in self.jobs if isinstance(job.spec, kind)), None)

    def start(self, spec: Spec, title: str, then: Callable[[Any], object] | None = None) -> JobProcess:
        """Start a job. One with a `title` shows in the strip, and its failure is reported there."""
        job = JobProcess(self, self.project.folder, spec, title)
        job.ended.connect(lambda end: self._ended(job, end, then))
        self.jobs.append(job)
        self.job_started.emit(job)
        job.start()
        return job

    def train(self, spec: TrainJob) -> JobProcess:
        if self.running(TrainJob):
            raise BagwiseError("A model is already training. Stop it first, or wait for it to end.")
        return self.start(spec, spec.name, self.run_published.emit)

    def find(self, relation: str, examples: Sequence[str] | None, run: str | None) -> None:
        """Rank the corpus by likeness to a relation's examples, and then show it in Review."""
        if self.running(FindJob):
            raise BagwiseError("Candidates are already being found. Wait for that to end.")
        job = find_job(self.project, relation, examples, run)
        self.refresh_guidelines()
        self.start(job, f"Finding {job.relation}", lambda _: self.view_wanted.emit("candidates"))

    def _ended(self, job: JobProcess, end: Done | Failed, then: Callable[[Any], object] | None) -> None:
        self.jobs.remove(job)
        if self.is_closed:
            return
        if isinstance(job.spec, TrainJob):
            self.runs_changed.emit()
        if isinstance(end, Failed):
            if job.title and not end.question:
                self.said.emit(f"{job.title}: {end.message}", not end.stopped)
        elif then:
            then(end.result)
