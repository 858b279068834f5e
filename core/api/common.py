"""What the API's functions share."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

from core.events import Listener
from core.jobs.running import run_job
from core.jobs.specs import ApplyJob
from core.store.project import Project
from core.store.runs import Run

Location = str | PathLike[str]


def several(given: Location | int | Iterable[Any]) -> list[Any]:
    """Where several values may be given, so may one. A string is one value, and never its letters."""
    return [given] if isinstance(given, str | int | PathLike) else list(given)


def current_run(project: Project, name: str, listener: Listener | None) -> Run:
    """The run, first applied to any sentences that were imported after it."""
    (run := project.runs.get(name)).verify()
    if run.is_behind(project.corpus.summary().revision):
        run_job(project.folder, ApplyJob(name), listener)
    return project.runs.get(name)
