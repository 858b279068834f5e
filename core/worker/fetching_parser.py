"""The job that downloads spaCy's model."""

from core.jobs.specs import FetchParserJob
from core.worker.workplace import Workplace
lazy from core.engine import parsing


def perform(job: FetchParserJob, place: Workplace) -> None:
    place.reporter.progress("Loading spaCy")
    parsing.fetch(place.reporter)
