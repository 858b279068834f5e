"""The job that ranks the corpus's labels by suspicion."""

from core.jobs.specs import RankJob
from core.store.project import Project
from core.worker.workplace import Workplace
lazy from core.engine.tasks import ranking


def perform(job: RankJob, place: Workplace) -> None:
    with Project(place.folder) as project:
        ranking.rank(project, job, place.staging, place.reporter)
