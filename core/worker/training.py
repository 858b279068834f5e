"""The job that trains a run, and first its control if it lacks one."""

from core.jobs.specs import TrainJob
from core.store.project import Project
from core.worker.workplace import Workplace
lazy from core.engine.tasks import training_run


def perform(job: TrainJob, place: Workplace) -> str:
    with Project(place.folder) as project:
        place.reporter.progress("Loading the engine")
        return training_run.train_with_control(project, job, place.staging, place.reporter).name
