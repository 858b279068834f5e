"""The job that makes a run of an outside model's scores."""

from pathlib import Path

from core.jobs.specs import PredictionsJob
from core.runs.predictions import import_predictions
from core.store.project import Project
from core.worker.workplace import Workplace


def perform(job: PredictionsJob, place: Workplace) -> object:
    with Project(place.folder) as project:
        return import_predictions(project, Path(job.file), job.name, job.model, place.staging, place.reporter)
