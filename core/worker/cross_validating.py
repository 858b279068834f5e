"""The job that trains and scores a model for each fold."""

from core.jobs.specs import CrossValidateJob
from core.store.project import Project
from core.worker.workplace import Workplace
lazy from core.engine.tasks import cross_validation


def perform(job: CrossValidateJob, place: Workplace) -> object:
    with Project(place.folder) as project:
        place.reporter.progress("Loading the engine")
        return cross_validation.cross_validate(project, job, place.reporter)
