"""Long work, which runs in a worker process. The other use cases describe it, and a caller starts it from here."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from core.config.parser_model import is_installed, missing_parser_message, parser_model
from core.domain.errors import BagwiseError
from core.jobs.running import Job, worker_environment
from core.jobs.specs import (
    ApplyJob,
    ExportJob,
    FetchParserJob,
    FindJob,
    ImportJob,
    LabelJob,
    LearnJob,
    MapJob,
    ParseJob,
    PredictionsJob,
    PredictJob,
    RankJob,
    ReportJob,
    Spec,
    TrainJob,
)
from core.store.project import Project
lazy from core.jobs import find_requests

__all__ = [
    "ApplyJob",
    "ExportJob",
    "FetchParserJob",
    "FindJob",
    "ImportJob",
    "Job",
    "LabelJob",
    "LearnJob",
    "MapJob",
    "ParseJob",
    "PredictJob",
    "PredictionsJob",
    "Prepared",
    "RankJob",
    "ReportJob",
    "Spec",
    "TrainJob",
    "find_job",
    "parse_job",
    "prepare_in_background",
]


class Prepared(NamedTuple):
    job: Job
    environment: dict[str, str]
    """For the process that runs the job's command."""


def prepare_in_background(folder: Path, spec: Spec) -> Prepared:
    """A job that gives way to its caller for the processor. The caller starts it, and feeds it the worker's output."""
    return Prepared(Job(folder, spec, background=True), worker_environment(background=True))


def parse_job() -> ParseJob:
    """Parse every sentence that has no tree yet. It is refused if the parser is not installed."""
    model = parser_model()
    if not is_installed(model):
        raise BagwiseError(missing_parser_message(model))
    return ParseJob(model, everything=True)


def find_job(project: Project, relation: str, examples: Sequence[str] | None, run: str | None) -> FindJob:
    """Rank the corpus by likeness to a relation's examples, which are kept in its guideline."""
    return find_requests.define(project, relation, examples, run)
