"""Judging the runs' top facts: pooling them, giving verdicts with a `Judge` or in a sheet, and the results."""

import re
from collections.abc import Iterable
from pathlib import Path

from core.evaluation.judging import results
from core.evaluation.judging.pool import MAX_TOP, Fact, Plan, Pool, make_pool, pool_of
from core.evaluation.judging.sheet import each_verdict, import_sheet, write_sheet
from core.formats.grid import Grid
from core.jobs.specs import PredictionsJob
from core.review.judge import Judge
from core.runs.predictions import PredictionsResult
from core.store.corpus import Matches
from core.store.marks import RIGHT, UNSURE, WRONG, Key
from core.store.project import Project

__all__ = [
    "MAX_TOP",
    "RIGHT",
    "UNSURE",
    "WRONG",
    "Fact",
    "Judge",
    "Key",
    "Plan",
    "Pool",
    "PredictionsResult",
    "each_verdict",
    "import_scores",
    "import_sheet",
    "make_pool",
    "pool_of",
    "result_remarks",
    "result_tables",
    "run_names",
    "sentences_behind",
    "write_sheet",
]

LONGEST_NAME = 70


def run_names(project: Project) -> list[str]:
    """Oldest first, with imported scores."""
    return [run.name for run in project.runs.all()]


def import_scores(project: Project, path: Path) -> PredictionsJob:
    """The job that makes a run of an outside model's scores. The run is named after the file."""
    name = re.sub(r"[^\w-]+", "-", path.stem)[:LONGEST_NAME].strip("-") or "scores"
    if name.casefold() in map(str.casefold, project.runs.names()):
        name = project.runs.free_name(name)
    return PredictionsJob(str(path), name)


def result_tables(judge: Judge) -> dict[str, Grid]:
    """By the names that they are exported under."""
    return results.grids(results.results(judge.pool, judge.marks))


def result_remarks(judge: Judge) -> list[str]:
    """Whether the runs' order is settled, and what was left out of the pool."""
    remarks = [results.ranking_statement(judge.pool, judge.marks), *judge.pool.coverage.notices]
    return [remark for remark in remarks if remark]


def sentences_behind(project: Project, facts: Iterable[Fact]) -> Matches:
    return project.corpus.match_bags(fact.bag for fact in facts)
