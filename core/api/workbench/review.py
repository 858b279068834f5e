"""Reviewing labels: choosing a run, making a queue, and going through it with a `Reviewer`."""

from dataclasses import replace

from core.domain.records import Tally
from core.jobs.specs import TrainJob
from core.jobs.training_requests import new_run
from core.review.queue import Filter, Queue, View, build_queue
from core.review.reviewer import Reviewer
from core.store.corpus import Matches
from core.store.project import Project
from core.store.runs import Run
from core.suspects.beliefs import Beliefs, load_beliefs
from core.suspects.explaining import Advice
from core.suspects.signals import load_signals

__all__ = [
    "Advice",
    "Beliefs",
    "Filter",
    "Matches",
    "Project",
    "Queue",
    "Reviewer",
    "View",
    "count_decisions",
    "first_training",
    "known_relations",
    "make_queue",
    "run_to_resume",
    "trained_runs",
    "with_latest_beliefs",
]


def trained_runs(project: Project) -> list[Run]:
    """Newest first."""
    return project.runs.trained()[::-1]


def run_to_resume(project: Project, last_used: str | None) -> str | None:
    """The run that was last reviewed with, if it is still there, and else the project's default."""
    if last_used in project.runs.names():
        return last_used
    default = project.runs.default()
    return default.name if default else None


def first_training(project: Project) -> TrainJob:
    """The run that is offered to a reviewer who has none."""
    return new_run(project, "dcre", None, "distant", {})


def make_queue(
    project: Project, run: Run | None, wanted: Filter, picked: Matches | None, earlier: Beliefs | None
) -> Queue:
    """A queue by the learner's latest beliefs. `earlier` are those in use, whose signals need not be read again."""
    signals = load_signals(project, earlier.signals if earlier else None)
    # New signals come a moment before their beliefs.
    beliefs = (load_beliefs(signals) or earlier) if signals else None
    return build_queue(project, run, wanted, picked, beliefs)


def with_latest_beliefs(queue: Queue) -> Queue:
    """The same order, with suggestions that follow what the learner has learnt since."""
    if not queue.beliefs:
        return queue
    return replace(queue, beliefs=load_beliefs(queue.beliefs.signals) or queue.beliefs)


def known_relations(project: Project) -> list[str]:
    """What a sentence can be decided as, NA first."""
    return project.relations()


def count_decisions(project: Project) -> Tally:
    project.standing.decided(project.annotator)  # so that no filter has to wait for it
    return project.standing.tally()
