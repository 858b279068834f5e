"""The job that reads new text with a run."""

from core.jobs.specs import PredictJob
from core.store.project import Project
from core.worker.workplace import Workplace
lazy from core.engine.tasks import extracting


def perform(job: PredictJob, place: Workplace) -> object:
    with Project(place.folder) as project:
        place.reporter.progress("Loading the engine")
        return extracting.predict(project, job, place.reporter)
