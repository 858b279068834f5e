"""Comparing runs on the same bags, finding the bags behind each figure, and tagging errors with their causes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from core.evaluation.comparing import tables
from core.evaluation.comparing.comparison import Comparison
from core.evaluation.comparing.overlays import read_overlays
from core.evaluation.comparing.request import Request
from core.evaluation.comparing.slices import Slice, Slicing, rows_in
from core.formats.grid import Grid
from core.jobs.specs import ReportJob
from core.metrics.ranked import THRESHOLD
from core.store.outputs import rows_of
from core.store.project import Project
from core.store.runs import Run

__all__ = [
    "THRESHOLD",
    "Comparison",
    "Guess",
    "Request",
    "Slice",
    "Slicing",
    "bags_in_slice",
    "bags_tagged",
    "compare_runs",
    "confusion_table",
    "error_tags",
    "guess_alone",
    "metric_tables",
    "report_job",
    "slice_table",
    "tag_error",
    "tag_table",
    "with_overlay",
]


class Guess(NamedTuple):
    relation: str
    probability: float


def compare_runs(project: Project, request: Request) -> Comparison:
    """The runs must have been applied to the present corpus."""
    return Comparison(project, request)


def with_overlay(request: Request, folder: Path | None) -> Request:
    """Also draw the published curves in a folder, or none. A wrong folder is refused now."""
    if folder is None:
        return replace(request, overlays=())
    read_overlays(folder)
    return replace(request, overlays=(str(folder),))


def report_job(comparison: Comparison, folder: Path) -> ReportJob:
    """Write the report into a folder, with each figure and table beside it."""
    return ReportJob(comparison.request, str(folder))


def metric_tables(comparison: Comparison) -> dict[str, Grid]:
    return {name: grid for name, grid in tables.summary(comparison).items() if name != "tags"}


def slice_table(comparison: Comparison, slicing: Slicing, slices: list[Slice], pair: tuple[int, int]) -> Grid:
    """Each run's AUC on each slice, and the difference between a pair of runs."""
    return tables.slice_table(comparison, slicing, slices, *pair)


def confusion_table(comparison: Comparison, run: int) -> Grid:
    return tables.confusion(comparison, run)


def tag_table(comparison: Comparison) -> Grid:
    """How many of each run's errors have each cause."""
    return tables.tags(comparison)


def bags_in_slice(comparison: Comparison, slicing: Slicing, chosen: Slice) -> np.ndarray:
    """As rows of the comparison's truth."""
    return rows_in(slicing, chosen.part, comparison.truth)


def bags_tagged(comparison: Comparison, cause: str, run: int | None) -> np.ndarray:
    """As rows of the comparison's truth: where this run's error, or else any run's, has this cause."""
    rows = {row for (tagged_run, row), tag in comparison.tagged().items() if tag == cause and run in (None, tagged_run)}
    return np.array(sorted(rows), dtype=np.int64)


def guess_alone(run: Run, sentence_id: int) -> Guess | None:
    """What a run that keeps probabilities makes of one sentence, outside its bag. None if it has no score."""
    (row,) = rows_of(run.outputs.sentences, [sentence_id])
    probabilities: np.ndarray = run.outputs.probabilities[row].astype(float)
    if row < 0 or np.isnan(probabilities).all():
        return None
    return Guess(run.relations[np.nanargmax(probabilities)], float(np.nanmax(probabilities)))


def error_tags(project: Project) -> dict[tuple[str, str], str]:
    """Each tagged error's cause, by entity pair and run."""
    return project.tags.all()


def tag_error(project: Project, pair: str, run: str, cause: str | None) -> None:
    """None removes the tag."""
    project.tags.add({(pair, run): cause}, project.annotator)
