"""Choosing a model and its settings, and describing a training job. Every refusal comes before a worker starts."""

import shlex
from collections.abc import Mapping
from typing import Any

from core.api.wording import duration
from core.config.presets import PRESETS
from core.config.settings import Settings, parse_assignments
from core.config.traits import traits_of
from core.domain.errors import BagwiseError
from core.jobs import training_requests
from core.jobs.specs import TrainJob
from core.store.project import Project
from core.store.runs import Labels, Run

__all__ = [
    "Settings",
    "describe_estimate",
    "free_run_name",
    "list_models",
    "optional_inputs",
    "parse_settings",
    "resuming_job",
    "retraining_job",
    "settings_for",
    "training_job",
    "with_control",
]


def list_models() -> dict[str, str]:
    """Each model's summary by its name, with any from plug-ins."""
    return {name: preset.summary for name, preset in PRESETS.items()}


def parse_settings(typed: str) -> dict[str, str]:
    """Such as `dropout=0.5 device=cpu`, quoted as in a shell."""
    try:
        return parse_assignments(shlex.split(typed))
    except ValueError as error:
        raise BagwiseError(f"More settings: {error}.") from None


def settings_for(project: Project, model: str, changes: Mapping[str, Any]) -> Settings:
    """The model's defaults for this kind of corpus, with these changes."""
    return training_requests.settings_for(project, model, changes)


def optional_inputs(settings: Settings) -> set[str]:
    """The settings that name a file or a pretrained model, and that this model uses."""
    encoder = traits_of(settings).encoder
    inputs = {"pretrained" if encoder.pretrained else "vectors"}
    if encoder.uses_side_information:
        inputs |= {"types", "aliases"}
    return inputs


def describe_estimate(project: Project, settings: Settings, epochs: int) -> str:
    """How long training would take, and what it would download."""
    seconds, is_measured = training_requests.estimated_seconds(project, settings, epochs)
    basis = "at the pace of the last such run" if is_measured else "on a typical processor"
    text = f"Up to about {duration(seconds)} {basis}. It stops sooner once dev stops improving."
    pretrained = traits_of(settings).encoder.pretrained
    if pretrained:
        on_cpu, on_gpu = pretrained
        text += f" It starts from {on_cpu} ({on_gpu} on a GPU), which is downloaded once."
    return text


def free_run_name(project: Project, model: str) -> str:
    """The name that a new run gets if it is given none."""
    return project.runs.free_name(model)


def training_job(
    project: Project, model: str, name: str | None, labels: Labels, changes: Mapping[str, Any]
) -> TrainJob:
    """A new run. With corrected labels, it learns from the decisions as they stand now."""
    return training_requests.new_run(project, model, name, labels, changes)


def with_control(project: Project, job: TrainJob) -> TrainJob:
    """Also train, or find, the same run without the decisions, to show before and after."""
    if job.labels != "corrected":
        raise BagwiseError("A control shows what corrections changed, so it needs the corrected labels.")
    return training_requests.with_control(project, job)


def resuming_job(project: Project, parent: Run, name: str | None, changes: Mapping[str, Any]) -> TrainJob:
    """Go on from a run's last whole epoch."""
    return training_requests.resumed_run(project, parent, name, changes)


def retraining_job(project: Project, base: Run | None) -> TrainJob:
    """`base`, or else the default model, again with today's decisions, beside a control."""
    return training_requests.retraining(project, base)
