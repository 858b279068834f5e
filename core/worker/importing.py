"""The job that imports files, and makes the project if it is new."""

from core.corpus.importing import import_files
from core.jobs.specs import ImportJob
from core.worker.workplace import Workplace


def perform(job: ImportJob, place: Workplace) -> object:
    return import_files(place.folder, job.sources, job.options, place.reporter)
