"""Turning what a user asks for into a training job, with every refusal made before a worker starts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from core.config.parser_model import is_installed, missing_parser_message, parser_model
from core.config.presets import ENCODER_TRAITS, preset
from core.config.settings import Settings, with_changes
from core.domain.errors import BagwiseError, FileError
from core.domain.plurals import counted
from core.domain.records import Choice
from core.jobs.specs import TrainJob
from core.store.project import Project
from core.store.runs import STATE, Labels, Run

START_UP = 4
"""Seconds to load the engine."""

FILES = {"vectors": "word vectors", "aliases": "relation aliases", "types": "entity types"}

RESUMABLE_CHANGES = {"epochs", "patience", "device", "precision"}


def settings_for(project: Project, model: str, changes: Mapping[str, Any]) -> Settings:
    summary = project.corpus.summary()
    return preset(model, changes, summary.is_by_sentence, summary.typed)


def new_run(project: Project, model: str, name: str | None, labels: Labels, changes: Mapping[str, Any]) -> TrainJob:
    if labels not in ("distant", "corrected"):
        raise BagwiseError(f"The labels must be distant or corrected, not {labels!r}.")
    choices = _choices(project) if labels == "corrected" else {}
    settings = settings_for(project, model, changes)
    return _checked(project, TrainJob(name or project.runs.free_name(model), model, settings, labels, choices))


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
    if STATE not in info.checksums:
        raise BagwiseError(f"{parent.name} finished its schedule, and its optimiser was not kept. Train a new run.")
    name = name or project.runs.free_name(info.model)
    project.runs.check_new_name(name)
    control = info.control if settings == info.settings and info.control in project.runs.names() else None
    return TrainJob(name, info.model, settings, info.labels, _choices_of(project, parent), parent.name, control)


def retraining(project: Project, base: Run | None) -> TrainJob:
    """`base` again with today's decisions, and a control: the same settings and seed without them."""
    model, settings = (base.info.model, base.info.settings) if base else ("dcre", settings_for(project, "dcre", {}))
    choices = _choices(project)
    if not choices:
        raise BagwiseError(
            "There are no decisions to retrain with yet, and blind labels never teach. "
            "Decide some sentences in Review first."
        )
    job = TrainJob(project.runs.free_name(f"{model}-corrected"), model, settings, "corrected", choices)
    return with_control(project, _checked(project, job))


def with_control(project: Project, job: TrainJob) -> TrainJob:
    """Name the job's control. An existing run serves if it differs in nothing but the decisions."""
    wanted = job.settings, "distant", "finished", project.corpus.summary().revision
    controls = [
        run.name
        for run in project.runs.all()
        if run.has_record and (run.info.settings, run.info.labels, run.info.status, run.info.revision) == wanted
    ]
    return replace(job, control=controls[-1] if controls else project.runs.free_name(f"{job.model}-control"))


def estimated_seconds(project: Project, settings: Settings, epochs: int) -> tuple[float, bool]:
    """How long all the epochs would take, and whether that comes from the pace of an earlier run."""
    runs = [run.info for run in project.runs.all() if run.info.epochs and run.info.settings.encoder == settings.encoder]
    runs = [info for info in runs if info.settings.objective == settings.objective] or runs
    if runs:
        return START_UP + epochs * sum(epoch.seconds for epoch in runs[-1].epochs) / len(runs[-1].epochs), True
    train = project.corpus.summary().splits.get("train")
    sentences = train.sentences if train else 0
    if settings.objective == "proto":
        sentences = settings.episodes * settings.ways * (settings.shots + 3) + sentences // 3 // epochs
    return START_UP + epochs * sentences / ENCODER_TRAITS[settings.encoder].pace, False


def _choices(project: Project) -> dict[str, Choice]:
    return {key: decision.choice for key, decision in project.decisions.sighted().items()}


def _choices_of(project: Project, parent: Run) -> dict[str, Choice]:
    """The decisions that a run saw, less the blind labels that older versions let in."""
    choices = parent.decisions()
    if parent.has_record:
        return choices
    blind = project.decisions.blind()
    sighted = _choices(project)
    return {key: choice for key, choice in choices.items() if key not in blind or choice == sighted.get(key)}


def _checked(project: Project, job: TrainJob) -> TrainJob:
    project.runs.check_new_name(job.name)
    return replace(job, settings=feasible(project, job.settings))


def feasible(project: Project, settings: Settings, splits: bool = True) -> Settings:
    """The settings with their files' whole paths, if the corpus has what they need."""
    summary, name = project.corpus.summary(), settings.encoder
    if not summary.sentences or (splits and "train" not in summary.splits):
        raise BagwiseError("The project has no training sentences. Import a file into the train split.")
    if name == "document" and not summary.documents:
        raise BagwiseError("This model reads whole documents, and the corpus has none. Import DocRED's format.")
    if settings.objective in ("proto", "multilabel") and (settings.aggregator, settings.classes) != ("sentence", "all"):
        raise BagwiseError(f"The objective {settings.objective} needs aggregator=sentence and classes=all.")
    if "aggcn" in name and (settings.hidden_size % 4 or settings.hidden_size % settings.heads):
        raise BagwiseError(f"{name} needs a hidden_size that 4 and heads ({settings.heads}) both divide.")
    if settings.pretrained and not ENCODER_TRAITS[name].pretrained:
        raise BagwiseError(f"The encoder {name} uses no pretrained model. Give it word vectors with vectors=FILE.")
    if ENCODER_TRAITS[name].parses and not is_installed(parser_model()):
        if lacking := summary.size - len(set(project.with_trees())):
            raise BagwiseError(
                f"{name} needs dependency trees, and {counted(lacking, 'sentence has', 'sentences have')} none. "
                + missing_parser_message(parser_model())
            )
        if name == "reside" and not (settings.types or summary.typed):
            raise BagwiseError(f"reside needs entity types: give types=FILE. {missing_parser_message(parser_model())}")
    paths = {key: Path(given).expanduser().resolve() for key in FILES if (given := getattr(settings, key))}
    for key, path in paths.items():
        if not path.is_file():
            raise FileError(getattr(settings, key), f"there is no such file of {FILES[key]}")
    return with_changes(settings, {key: str(path) for key, path in paths.items()})
