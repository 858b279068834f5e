"""The two workers behind the queue of suspects: one computes the signals, and one learns from decisions."""

from functools import partial

from msgspec import json
from PySide6.QtCore import QObject, Signal

from core.api.workbench.jobs import ImportJob, LearnJob, RankJob
from core.api.workbench.suspects import needs_ranking
from core.events import Done, Event, Failed, Ranked
from reviewer_app.processes import JobProcess
from reviewer_app.session import Session

MOST_UNASKED = 1_000_000
BYTES_A_SENTENCE = 3500


class Ranking(QObject):
    learned = Signal()
    """There are new beliefs on disk."""
    changed = Signal()
    """A job began or ended."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self._checking = session.task()
        self._learner: JobProcess | None = None
        self.is_paused = False
        """The user stopped the job, or it failed. It then waits to be asked for."""

    @property
    def gigabytes(self) -> float:
        """What making the queue takes."""
        return self.session.summary.size * BYTES_A_SENTENCE / 2**30

    @property
    def is_heavy(self) -> bool:
        """Whether it is too much to start unasked."""
        return self.session.summary.size > MOST_UNASKED

    def keep_up(self) -> None:
        """Compute whatever is missing or out of date. This downloads nothing."""
        session = self.session
        if (
            session.summary.sentences
            and not (self.is_paused or self.is_heavy)
            and not session.running(RankJob)
            and not session.running(ImportJob)
        ):
            self._checking.start(partial(needs_ranking, session.project), self._checked)
        if session.summary.sentences:
            self.learn()

    def start(self, spec: RankJob) -> None:
        if not self.session.running(RankJob):
            self.is_paused = False
            job = self.session.start(spec, "Queue")
            job.reported.connect(self._ranking_reported)
            job.ended.connect(self._ranked)
            self.changed.emit()

    def _checked(self, is_needed: bool) -> None:
        if is_needed:
            self.start(RankJob())

    def _ranking_reported(self, event: Event) -> None:
        if isinstance(event, Ranked):
            self.learn()

    def _ranked(self, end: Done | Failed) -> None:
        self.is_paused = isinstance(end, Failed)
        if not self.session.is_closed:
            self.changed.emit()
            self.keep_up()  # a hypothesis may have been edited meanwhile

    def learn(self) -> None:
        if not self._learner:
            self._learner = self.session.start(LearnJob(), title="")
            self._learner.reported.connect(self._reported)
            self._learner.ended.connect(self._learner_ended)
        self._learner.send(json.encode(self.session.run.name if self.session.run else None))

    def _reported(self, event: Event) -> None:
        if isinstance(event, Ranked) and not self.session.is_closed:
            self.learned.emit()

    def _learner_ended(self, end: Done | Failed) -> None:
        self._learner = None
        if isinstance(end, Failed) and not end.stopped:
            self.session.complain(f"The queue stopped learning, and will try again: {end.message}")
