"""The commands that keep a project safe: checking, backing up and restoring."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated

from core.api.commands import Group, Option, command
from core.api.parameters import Location, ProjectFolder
lazy from core.api.results import CheckResult
lazy from core.api.workbench.backups import back_up, choose_backup_folder
lazy from core.api.workbench.project import restore as restore_project
lazy from core.domain.errors import BagwiseError
lazy from core.domain.paths import typed_path
lazy from core.store.backing_up import BackupState
lazy from core.store.project import Project
lazy from core.store.restoring import Restored


@command(
    Group.SAFETY,
    lines=lambda result: result.faults or ["The project is sound."],
    failed=lambda result: not result.ok,
    fields="`ok`, `faults`; it exits 1 on a fault",
    manual="projects.md",
)
def check(project: ProjectFolder) -> CheckResult:
    """Check the store, the backup and the runs.

    It catches up a backup that lags, and upgrades nothing.
    """
    try:
        with Project(project, upgrade=False) as opened:
            faults = opened.faults()
    except BagwiseError as error:
        faults = [str(error)]
    return CheckResult(not faults, faults)


def _backup_lines(state: BackupState) -> Iterator[str]:
    yield from state.files
    if not state.folder:
        yield "There is no second backup. `bagwise backup PROJECT FOLDER` keeps one on another disk."


@command(Group.SAFETY, lines=_backup_lines, fields="`folder`, `files`", manual="projects.md")
def backup(
    project: ProjectFolder,
    folder: Annotated[Location | None, Option("FOLDER", "on another disk; it serves all your projects")] = None,
    *,
    off: Annotated[bool, Option(help="stop keeping a second backup")] = False,
) -> BackupState:
    """Bring the backups up to date, or name a folder for a second one.

    That `folder` serves all your projects, until it is turned `off`.
    """
    if folder and off:
        raise BagwiseError("Name a folder or turn the second backup off, and not both.")
    with Project(project) as opened:
        if folder or off:
            choose_backup_folder(opened, typed_path(folder) if folder else None)
        return back_up(opened)


def _restore_lines(result: Restored) -> Iterator[str]:
    yield from result.steps
    yield f"Decided sentences: {result.decisions:,}."


@command(Group.SAFETY, lines=_restore_lines, fields="`decisions`, `steps`", manual="projects.md")
def restore(
    project: ProjectFolder,
    *,
    source: Annotated[
        Location | None, Option("BACKUP", "also add the work in this backup file or folder", flag="--from")
    ] = None,
) -> Restored:
    """Repair a damaged project, from its backups and whatever can still be read.

    `source` names another backup.
    """
    return restore_project(typed_path(project).resolve(), typed_path(source) if source else None)
