"""What the API's functions share."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

from core.api.parameters import Location
lazy from core.events import Listener
lazy from core.jobs.running import run_job
lazy from core.jobs.specs import ApplyJob
lazy from core.store.project import Project
lazy from core.store.runs import Run

LISTED = 20
"""How many lines of a long list a command prints."""


def several(given: Location | int | Iterable[Any]) -> list[Any]:
    """Where several values may be given, so may one. A string is one value, and never its letters."""
    return [given] if isinstance(given, str | int | PathLike) else list(given)


def current_run(project: Project, name: str, listener: Listener | None) -> Run:
    """The run, first applied to any sentences that were imported after it."""
    run = project.runs.get(name)
    run.verify()
    if run.is_behind(project.corpus.summary().revision):
        run_job(project.folder, ApplyJob(name), listener)
    return project.runs.get(name)
