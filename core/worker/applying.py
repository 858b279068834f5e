"""The job that applies a run to a corpus that has grown."""

from core.jobs.specs import ApplyJob
from core.store.project import Project
from core.worker.workplace import Workplace
lazy from core.engine.tasks import training_run


def perform(job: ApplyJob, place: Workplace) -> None:
    with Project(place.folder) as project:
        place.reporter.progress("Loading the engine")
        training_run.apply(project, job, place.staging, place.reporter)
