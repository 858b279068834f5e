"""The job that writes the corpus to files."""

from pathlib import Path

from core.corpus.exporting import export, writer_of
from core.jobs.specs import ExportJob
from core.store.project import Project
from core.worker.workplace import Workplace


def perform(job: ExportJob, place: Workplace) -> object:
    with Project(place.folder) as project:
        run = project.runs.get(job.run) if job.run else None
        out = Path(job.out)
        writer = writer_of(job.format, out)
        return export(project, out, writer, job.split, job.labels, run, place.reporter, job.force)
