"""The job that gives sentences their dependency trees."""

from core.jobs.specs import ParseJob
from core.store.project import Project
from core.worker.workplace import Workplace
lazy from core.engine import parsing


def perform(job: ParseJob, place: Workplace) -> None:
    with Project(place.folder) as project:
        place.reporter.progress("Loading spaCy")
        parsing.parse(project, job, place.reporter)
