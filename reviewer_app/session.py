"""What the workspaces share while a project is open. They talk through its signals, never to each other."""

from collections.abc import Callable, Sequence
from typing import Any

from filelock import FileLock, Timeout
from PySide6.QtCore import QObject, QTimer, Signal

from core.domain.errors import BagwiseError, explain
from core.events import Done, Failed
from core.jobs.find_requests import define
from core.jobs.specs import ApplyJob, FindJob, Spec, TrainJob
from core.review.queue import View
from core.runs.opinions import reviewable
from core.store.brief import brief_of
from core.store.corpus import Matches
from core.store.project import Project
from core.store.runs import Run
from core.team.packets import repack
from reviewer_app.processes import JobProcess
from reviewer_app.second_backup import SecondBackup
from reviewer_app.tasks import LatestTask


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
        self.summary = project.corpus.summary()
        self.guidelines = project.decisions.guidelines()
        self.run: Run | None = None
        self.jobs: list[JobProcess] = []
        self._tasks: list[LatestTask] = []
        self._verifying, self.bulk_task = self.task(), self.task()
        self.is_closed = False
        self.brief = brief_of(project.folder)
        """Set if the project is an opened packet."""
        self._presence = FileLock(project.folder / "window.lock", blocking=False)
        try:
            self.is_alone = bool(self._presence.acquire())
        except Timeout:
            self.is_alone = False
        self._packing = QTimer(self, singleShot=True, interval=1500)
        self._packing.timeout.connect(self.save_packet)
        for changed in (self.decisions_changed, self.verdicts_changed):
            changed.connect(lambda: self._packing.start())
        self.second_backup = SecondBackup(project, self.task())
        self.second_backup.said.connect(self.said)
        for changed in (self.decisions_changed, self.verdicts_changed):
            changed.connect(self.second_backup.report_failures)

    def say(self, message: str) -> None:
        self.said.emit(message, False)

    def complain(self, error: BaseException | str) -> None:
        """Show a refusal. Any other exception is a bug, and goes on to the exception hook."""
        if isinstance(error, BaseException) and not isinstance(error, BagwiseError | OSError):
            raise error
        self.said.emit(error if isinstance(error, str) else explain(error), True)

    def task(self) -> LatestTask:
        self._tasks.append(LatestTask(self, self.complain))
        return self._tasks[-1]

    @property
    def reading(self) -> bool:
        """Whether any background read has yet to deliver."""
        return any(task.busy for task in self._tasks)

    def choose_run(self, name: str | None) -> None:
        """Follow a run in Review. One that is older than the corpus is applied to the new sentences."""
        try:
            run = reviewable(self.project.runs.get(name)) if name else None
            _ = run and run.outputs
        except BagwiseError as error:
            self.complain(error)
            run = None
        self.run = run
        self.run_chosen.emit()
        if run:
            self._verifying.start(run.verify, bool, self._distrust)
        self.bring_up_to_date([run.name] if run else [])

    def _distrust(self, fault: str) -> None:
        self.complain(fault)
        self.choose_run(None)

    def bring_up_to_date(self, names: Sequence[str]) -> bool:
        """Whether any of these runs is older than the corpus. If so, `runs_changed` follows each one's update."""
        behind = [name for name in names if self.project.runs.get(name).is_behind(self.summary.revision)]
        if behind and not self.running(ApplyJob):
            self.start(ApplyJob(behind[0]), f"Applying {behind[0]}", lambda _: self._applied())
        return bool(behind)

    def review(self, picked: Matches) -> None:
        self.workspace_wanted.emit("Review")
        self.review_wanted.emit(picked)

    def label_blind(self) -> None:
        self.show_queue("blind")

    def show_queue(self, view: View) -> None:
        self.workspace_wanted.emit("Review")
        self.view_wanted.emit(view)

    def save_packet(self) -> None:
        """An opened packet's file follows its decisions, so that it can be sent at any time."""
        self._packing.stop()
        try:
            _ = self.brief and repack(self.project)
        except BagwiseError as error:
            self.complain(f"Your decisions are safe in {self.project.folder}, but not in the packet: {error}")

    def find(self, relation: str, examples: Sequence[str] | None, run: str | None) -> None:
        """Rank the corpus by likeness to a relation's examples, and then show it in Review."""
        if self.running(FindJob):
            raise BagwiseError("Candidates are already being found. Wait for that to end.")
        job = define(self.project, relation, examples, run)
        self.guidelines = self.project.decisions.guidelines()
        self.start(job, f"Finding {job.relation}", lambda _: self.view_wanted.emit("candidates"))

    def _applied(self) -> None:
        self.refresh_corpus()
        self.choose_run(self.run.name if self.run else None)
        self.runs_changed.emit()

    def refresh_corpus(self) -> None:
        self.project.refresh_spans()
        if (summary := self.project.corpus.summary()) != self.summary:
            self.summary, self.guidelines = summary, self.project.decisions.guidelines()
            self.corpus_changed.emit()
            if self.run:
                self.choose_run(self.run.name)

    def set_guideline(self, relation: str, text: str) -> None:
        self.project.decisions.set_guideline(relation, text)
        self.guidelines[relation] = text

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

    def close(self) -> None:
        self.is_closed = True
        for job in list(self.jobs):
            job.cancel(wait=True)
        for task in self._tasks:
            task.shut_down()
        self.save_packet()
        self.project.close()
        self._presence.release()
