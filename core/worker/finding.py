"""The job that finds sentences like a relation's examples."""

from core.jobs.specs import FindJob
from core.store.project import Project
from core.worker.workplace import Workplace
lazy from core.engine.tasks import finding


def perform(job: FindJob, place: Workplace) -> object:
    with Project(place.folder) as project:
        place.reporter.progress("Loading the engine")
        return finding.find(project, job, place.reporter)
