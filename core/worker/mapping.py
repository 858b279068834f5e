"""The job that lays out a run's map of sentences."""

from core.jobs.specs import MapJob
from core.runs import maps
from core.store.project import Project
from core.worker.workplace import Workplace


def perform(job: MapJob, place: Workplace) -> None:
    with Project(place.folder) as project:
        maps.make_map(project, project.runs.get(job.run), place.reporter)
