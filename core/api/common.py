"""What the API's functions share."""

from os import PathLike

from core.events import Listener
from core.jobs import ApplyJob, run_job
from core.project import Project
from core.store.runs import Run

Location = str | PathLike[str]


def current_run(project: Project, name: str, listener: Listener | None) -> Run:
    """The run, first applied to any sentences that were imported after it."""
    (run := project.runs.get(name)).verify()
    if run.is_behind(project.corpus.summary().revision):
        run_job(project.folder, ApplyJob(name), listener)
    return project.runs.get(name)
