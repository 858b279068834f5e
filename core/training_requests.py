"""Turning what a user asks for into a training job, with every refusal made before a worker starts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from core.config import Settings, preset, with_changes
from core.errors import BagwiseError, FileError
from core.jobs import TrainJob
from core.project import Project
from core.records import Choice
from core.store.runs import Labels, Run

START_UP, TYPICAL_PACE = 4, 12_000
"""Seconds to load the engine, and sentences a second: a guess for a project with no run yet."""

RESUMABLE_CHANGES = {"epochs", "patience", "device", "precision"}


def new_run(project: Project, model: str, name: str | None, labels: Labels, changes: Mapping[str, Any]) -> TrainJob:
    if labels not in ("distant", "corrected"):
        raise BagwiseError(f"The labels must be distant or corrected, not {labels!r}.")
    choices = _choices(project) if labels == "corrected" else {}
    return _checked(
        project,
        TrainJob(name or project.runs.free_name(model), model, with_changes(preset(model), changes), labels, choices),
    )


def resumed_run(project: Project, parent: Run, name: str | None, changes: Mapping[str, Any]) -> TrainJob:
    """Go on from a run's last whole epoch, on the same corpus and with the decisions that it saw."""
    info, settings = parent.info, with_changes(parent.info.settings, changes)
    if parent.is_imported:
        raise BagwiseError(f"{parent.name} holds imported scores, so there is no model to resume.")
    if fixed := [
        key for key in changes if key not in RESUMABLE_CHANGES and getattr(settings, key) != getattr(info.settings, key)
    ]:
        raise BagwiseError(
            f"A resumed run cannot change {', '.join(fixed)}; only {', '.join(sorted(RESUMABLE_CHANGES))}."
        )
    if info.revision != project.corpus.summary().revision:
        raise BagwiseError(f"The corpus has changed since {parent.name} was trained. Train a new run instead.")
    if settings.epochs <= len(info.epochs) and info.status == "finished":
        raise BagwiseError(f"{parent.name} has already run {len(info.epochs)} epochs. Ask for more epochs than that.")
    name = name or project.runs.free_name(info.model)
    project.runs.check_new_name(name)
    control = info.control if settings == info.settings and info.control in project.runs.names() else None
    return TrainJob(name, info.model, settings, info.labels, parent.decisions(), parent.name, control)


def retraining(project: Project, base: Run | None) -> TrainJob:
    """`base` again with today's decisions, and a control: the same settings and seed without them."""
    model, settings = (base.info.model, base.info.settings) if base else ("dcre", preset("dcre"))
    choices = _choices(project)
    if not choices:
        raise BagwiseError("There are no decisions to retrain with yet. Decide some sentences in Review first.")
    job = TrainJob(project.runs.free_name(f"{model}-corrected"), model, settings, "corrected", choices)
    return with_control(project, _checked(project, job))


def with_control(project: Project, job: TrainJob) -> TrainJob:
    """Name the job's control. An existing run serves if it differs in nothing but the decisions."""
    wanted = job.settings, "distant", "finished", project.corpus.summary().revision
    found = [
        r.name for r in project.runs.all() if (r.info.settings, r.info.labels, r.info.status, r.info.revision) == wanted
    ]
    return replace(job, control=found[-1] if found else project.runs.free_name(f"{job.model}-control"))


def estimated_seconds(project: Project, settings: Settings, epochs: int) -> tuple[float, bool]:
    """How long all the epochs would take, and whether that comes from the pace of an earlier run."""
    runs = [run.info for run in project.runs.all() if run.info.epochs]
    runs = [info for info in runs if info.settings.objective == settings.objective] or runs
    if runs:
        return START_UP + epochs * sum(epoch.seconds for epoch in runs[-1].epochs) / len(runs[-1].epochs), True
    train = project.corpus.summary().splits.get("train")
    return START_UP + epochs * (train.sentences if train else 0) / TYPICAL_PACE, False


def _choices(project: Project) -> dict[str, Choice]:
    return {key: decision.choice for key, decision in project.decisions.all().items()}


def _checked(project: Project, job: TrainJob) -> TrainJob:
    project.runs.check_new_name(job.name)
    if "train" not in project.corpus.summary().splits:
        raise BagwiseError("The project has no training sentences. Import a file into the train split.")
    if not job.settings.vectors:
        return job
    vectors = Path(job.settings.vectors).expanduser().resolve()
    if not vectors.is_file():
        raise FileError(job.settings.vectors, "there is no such file of word vectors")
    return replace(job, settings=replace(job.settings, vectors=str(vectors)))
