"""The job that learns from the reviewer's decisions as they are made."""

from core.jobs.specs import LearnJob
from core.store.project import Project
from core.worker import learning
from core.worker.workplace import Workplace


def perform(job: LearnJob, place: Workplace) -> None:
    with Project(place.folder) as project:
        learning.serve(project, place.reporter)
