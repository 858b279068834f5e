"""The job that compares runs, and writes the report's folder."""

from pathlib import Path

from core.formats.delivery import Delivery
from core.jobs.specs import ReportJob
from core.store.project import Project
from core.worker.workplace import Workplace
lazy from core.evaluation.comparing import comparison, report


def perform(job: ReportJob, place: Workplace) -> None:
    with Project(place.folder) as project:
        place.reporter.progress("Comparing")
        compared = comparison.Comparison(project, job.request)
        with Delivery(project, job.force) as delivery:
            report.write_folder(project, compared, Path(job.folder), delivery)
