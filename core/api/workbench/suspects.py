"""Keeping the queue of suspects ranked, and telling how far the reviewer has come."""

from core.config.entailment_model import DEFAULT_MODEL, DEFAULT_SIZE, entailment_model
from core.jobs.specs import RankJob
from core.review.queue import Queue
from core.store.project import Project
from core.suspects import upkeep
from core.suspects.audit import ALL, Progress, hit_rates, statement
from core.suspects.features import premise
from core.suspects.signals import load_signals

__all__ = [
    "entailment_download_size",
    "hit_rates",
    "needs_ranking",
    "premise",
    "progress_of",
    "read_more",
    "statement",
]


def needs_ranking(project: Project) -> bool:
    """Whether the signals are missing or out of date."""
    signals = load_signals(project)
    return not signals or upkeep.needs_refining(project, signals)


def read_more(queue: Queue) -> RankJob:
    """The job that lets the entailment model read twice as many sentences."""
    return RankJob(read=2 * queue.beliefs.signals.about.budget if queue.beliefs else 0)


def entailment_download_size() -> str | None:
    """Known only of the default model."""
    return DEFAULT_SIZE if entailment_model() == DEFAULT_MODEL else None


def progress_of(queue: Queue, split: str | None) -> Progress | None:
    """None until the suspects are ranked."""
    return queue.beliefs.notes.progress.get(split or ALL) if queue.beliefs else None
