"""The job that builds a corpus from facts and text."""

from core.jobs.specs import LabelJob
from core.worker.workplace import Workplace
lazy from core.engine.tasks import matching


def perform(job: LabelJob, place: Workplace) -> object:
    place.reporter.progress("Loading spaCy")
    return matching.label(place.folder, job, place.staging, place.reporter)
