"""Turning what a user asks for into a training job, with every refusal made before a worker starts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from core.config.parser_model import is_installed, missing_parser_message, parser_model
from core.config.presets import preset
from core.config.settings import Settings, with_changes
from core.config.traits import check_settings, traits_of
from core.domain.errors import BagwiseError, FileError
from core.domain.plurals import counted
from core.domain.records import Choice
from core.jobs.specs import TrainJob
from core.store.project import Project
from core.store.runs import STATE, Labels, Run

START_UP = 4
"""Seconds to load the engine."""

DEFAULT_MODEL = "dcre"

FILES = {"vectors": "word vectors", "aliases": "relation aliases", "types": "entity types"}

RESUMABLE_CHANGES = {"epochs", "patience", "device", "precision"}


class Estimate(NamedTuple):
    seconds: float
    is_measured: bool
    """Whether it comes from the pace of an earlier run."""


def settings_for(project: Project, model: str, changes: Mapping[str, Any]) -> Settings:
    summary = project.corpus.summary()
    return preset(model, changes, summary.is_by_sentence, summary.typed)


def new_run(project: Project, model: str, name: str | None, labels: Labels, changes: Mapping[str, Any]) -> TrainJob:
    if labels not in ("distant", "corrected"):
        raise BagwiseError(f"The labels must be distant or corrected, not {labels!r}.")
    choices = _choices(project) if labels == "corrected" else {}
    settings = settings_for(project, model, changes)
    name = name or project.runs.free_name(model)
    return _checked(project, TrainJob(name=name, model=model, settings=settings, labels=labels, choices=choices))


def resumed_run(project: Project, parent: Run, name: str | None, changes: Mapping[str, Any]) -> TrainJob:
    """Go on from a run's last whole epoch, on the same corpus and with the decisions that it saw."""
    info = parent.info
    settings = with_changes(info.settings, changes)
    changed = [key for key in changes if getattr(settings, key) != getattr(info.settings, key)]
    _require_resumable(project, parent, settings, changed)
    name = name or project.runs.free_name(info.model)
    project.runs.check_new_name(name)
    keeps_control = settings == info.settings and info.control in project.runs.names()
    return TrainJob(
        name=name,
        model=info.model,
        settings=settings,
        labels=info.labels,
        choices=_choices_of(project, parent),
        resume=parent.name,
        control=info.control if keeps_control else None,
    )


def _require_resumable(project: Project, parent: Run, settings: Settings, changed: list[str]) -> None:
    info = parent.info
    if parent.is_imported:
        raise BagwiseError(f"{parent.name} holds imported scores, so there is no model to resume.")
    parent.require_model()
    fixed = [key for key in changed if key not in RESUMABLE_CHANGES]
    if fixed:
        allowed = ", ".join(sorted(RESUMABLE_CHANGES))
        raise BagwiseError(f"A resumed run cannot change {', '.join(fixed)}; only {allowed}.")
    if info.revision != project.corpus.summary().revision:
        raise BagwiseError(f"The corpus has changed since {parent.name} was trained. Train a new run instead.")
    if settings.epochs <= len(info.epochs) and info.status == "finished":
        raise BagwiseError(f"{parent.name} has already run {len(info.epochs)} epochs. Ask for more epochs than that.")
    if STATE not in info.checksums:
        raise BagwiseError(f"{parent.name} finished its schedule, and its optimiser was not kept. Train a new run.")


def retraining(project: Project, base: Run | None) -> TrainJob:
    """`base` again with today's decisions, and a control: the same settings and seed without them."""
    model = base.info.model if base else DEFAULT_MODEL
    settings = base.info.settings if base else settings_for(project, model, {})
    choices = _choices(project)
    if not choices:
        raise BagwiseError(
            "There are no decisions to retrain with yet, and blind labels never teach. "
            "Decide some sentences in Review first."
        )
    name = project.runs.free_name(f"{model}-corrected")
    job = TrainJob(name=name, model=model, settings=settings, labels="corrected", choices=choices)
    return with_control(project, _checked(project, job))


def with_control(project: Project, job: TrainJob) -> TrainJob:
    """Name the job's control. An existing run serves if it differs in nothing but the decisions."""
    revision = project.corpus.summary().revision
    controls = [
        run.name
        for run in project.runs.all()
        if run.has_record
        and run.info.settings == job.settings
        and run.info.labels == "distant"
        and run.info.status == "finished"
        and run.info.revision == revision
    ]
    return replace(job, control=controls[-1] if controls else project.runs.free_name(f"{job.model}-control"))


def estimated_seconds(project: Project, settings: Settings, epochs: int) -> Estimate:
    """How long all the epochs would take."""
    trained = [run.info for run in project.runs.all() if run.info.epochs]
    same_encoder = [info for info in trained if info.settings.encoder == settings.encoder]
    alike = [info for info in same_encoder if info.settings.objective == settings.objective] or same_encoder
    if alike:
        timed = alike[-1].epochs
        return Estimate(START_UP + epochs * sum(epoch.seconds for epoch in timed) / len(timed), is_measured=True)
    traits = traits_of(settings)
    train = project.corpus.summary().splits.get("train")
    per_epoch = train.sentences if train else 0
    if traits.objective.few_shot:
        in_episodes = settings.episodes * settings.ways * (settings.shots + 3)
        per_epoch = in_episodes + per_epoch // 3 // epochs
    return Estimate(START_UP + epochs * per_epoch / traits.encoder.pace, is_measured=False)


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
    summary = project.corpus.summary()
    encoder = traits_of(settings).encoder
    if not summary.sentences or (splits and "train" not in summary.splits):
        raise BagwiseError("The project has no training sentences. Import a file into the train split.")
    if encoder.reads_documents and not summary.documents:
        raise BagwiseError("This model reads whole documents, and the corpus has none. Import DocRED's format.")
    check_settings(settings)
    if settings.pretrained and not encoder.pretrained:
        raise BagwiseError(
            f"The encoder {settings.encoder} uses no pretrained model. Give it word vectors with vectors=FILE."
        )
    if encoder.parses and not is_installed(parser_model()):
        _require_what_the_parser_gives(project, settings)
    return with_changes(settings, _whole_paths(settings))


def _require_what_the_parser_gives(project: Project, settings: Settings) -> None:
    summary = project.corpus.summary()
    advice = missing_parser_message(parser_model())
    without_trees = summary.size - len(set(project.with_trees()))
    if without_trees:
        lacking = counted(without_trees, "sentence has", "sentences have")
        raise BagwiseError(f"{settings.encoder} needs dependency trees, and {lacking} none. {advice}")
    if traits_of(settings).encoder.uses_side_information and not (settings.types or summary.typed):
        raise BagwiseError(f"{settings.encoder} needs entity types: give types=FILE. {advice}")


def _whole_paths(settings: Settings) -> dict[str, str]:
    paths = {}
    for key, content in FILES.items():
        given = getattr(settings, key)
        if not given:
            continue
        path = Path(given).expanduser().resolve()
        if not path.is_file():
            raise FileError(given, f"there is no such file of {content}")
        paths[key] = str(path)
    return paths
