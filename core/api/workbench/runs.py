"""The project's runs: listing them, following one in review, and saying how one did."""

from collections.abc import Sequence
from pathlib import Path

from core.api import wording
from core.domain.errors import BagwiseError
from core.jobs.running import LOG, FailedRun, failed_runs
from core.runs.opinions import CHOICES, reviewable
from core.store.project import Project
from core.store.runs import Labels, Run
lazy from core.evaluation import scoring

__all__ = [
    "CHOICES",
    "FailedRun",
    "Labels",
    "Run",
    "describe_failure",
    "describe_run",
    "list_runs",
    "run_history",
    "run_to_review",
    "runs_behind",
]


def list_runs(project: Project) -> list[Run]:
    """Those that can be read, oldest first."""
    return project.runs.all()


def run_history(project: Project) -> list[Run | FailedRun]:
    """The runs, and the training jobs that published none, newest first."""
    entries: list[Run | FailedRun] = [*project.runs.all(), *failed_runs(project.folder)]
    return sorted(entries, key=_time_of, reverse=True)


def _time_of(entry: Run | FailedRun) -> str:
    return entry.time if isinstance(entry, FailedRun) else entry.info.created


def run_to_review(project: Project, name: str) -> Run:
    """A run with its outputs open. One that holds imported scores, or whose outputs cannot be opened, is refused."""
    run = reviewable(project.runs.get(name))
    _ = run.outputs
    return run


def runs_behind(project: Project, names: Sequence[str], revision: int) -> list[str]:
    """Those of these runs that have yet to be applied to this revision of the corpus."""
    return [name for name in names if project.runs.get(name).is_behind(revision)]


def describe_run(project: Project, run: Run) -> str:
    """Before and after if it has a control, its held-out figures, and how it was trained. This scores the run."""
    paragraphs: list[str] = []
    if run.info.control:
        paragraphs.append(_before_and_after(project, run))
    paragraphs += _held_out_figures(project, run)
    if not run.is_imported:
        paragraphs.append(_how_trained(run))
    return "\n\n".join([*paragraphs, *run.info.notices])


def describe_failure(failure: FailedRun) -> str:
    return f"{failure.message}\n\nNothing was published. The log is {Path(failure.folder) / LOG}"


def _before_and_after(project: Project, run: Run) -> str:
    try:
        return wording.comparison(scoring.before_and_after(project, run))
    except BagwiseError as refusal:
        return str(refusal)


def _held_out_figures(project: Project, run: Run) -> list[str]:
    try:
        scores = scoring.evaluate(project, run)
    except BagwiseError as refusal:
        return [str(refusal)]
    figures = " · ".join(f"{name} {wording.figure(value)}" for name, value in scores.figures().items())
    return [f"{figures}\n({scores.protocol})", *scores.notices]


def _how_trained(run: Run) -> str:
    info = run.info
    parts = [f"Seed {info.settings.seed}", info.device, info.precision]
    if info.pretrained:
        parts.append(f"from {info.pretrained}")
    parts.append(f"weights of epoch {info.best_epoch}")
    if info.resumed_from:
        parts.append(f"resumed from {info.resumed_from}")
    return f"{', '.join(parts)}."
