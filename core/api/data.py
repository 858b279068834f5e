"""The corpus: in, out, counted and checked."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from msgspec import Struct

from core import exporting, importing, review
from core.api.common import Location, current_run
from core.errors import BagwiseError
from core.events import Listener, Reporter
from core.exporting import ExportResult
from core.importing import ImportResult, Source
from core.jobs import FetchParserJob, ParseJob, failed_runs, run_job
from core.parser_model import is_installed, missing_parser_message, parser_model
from core.project import Project
from core.records import Tally
from core.store.corpus import Leak, SplitSize
from core.store.runs import Labels


class Info(Struct, frozen=True):
    sentences: int
    bags: int
    relations: int
    decisions: int
    runs: int
    splits: dict[str, SplitSize]
    relation_counts: dict[str, dict[str, int]]
    outcomes: Tally
    run_status: dict[str, str]
    rejected: int
    leaks: int
    leaked_pairs: list[Leak]


class CheckResult(Struct, frozen=True):
    ok: bool
    faults: list[str]


def import_files(
    project: Location,
    files: Location | Iterable[Location],
    *,
    split: str | None = None,
    relations: Location | None = None,
    listener: Listener | None = None,
) -> ImportResult:
    """Import corpus files in one transaction, creating the project if need be."""
    sources = [Source(str(file), split) for file in ([files] if isinstance(files, str | PathLike) else files)]
    return importing.import_files(Path(project), sources, Path(relations) if relations else None, Reporter(listener))


def info(project: Location) -> Info:
    """Counts of what the project holds."""
    with Project(project) as opened:
        summary, tally, runs = opened.corpus.summary(), opened.decisions.tally(), opened.runs.all()
        relations = {name: summary.relations.get(name, {}) for name in opened.relations()}
        status = {failure.name: "failed" for failure in failed_runs(opened.folder)}
        status |= dict.fromkeys(opened.runs.names(), "damaged") | {run.name: run.info.status for run in runs}
        return Info(
            summary.sentences,
            summary.bags,
            len(relations),
            tally.total,
            len(runs),
            summary.splits,
            relations,
            tally,
            status,
            summary.rejected,
            summary.leaks,
            opened.corpus.leaks(1000),
        )


def export(
    project: Location,
    out: Location,
    *,
    split: str | None = None,
    format: str = "opennre",
    labels: Labels = "corrected",
    run: str | None = None,
    listener: Listener | None = None,
) -> ExportResult:
    """Write the corpus with its `rel2id.json`. With `run`, each line also gets that run's view of it."""
    if format.lower() not in exporting.FORMATS:
        raise BagwiseError(f"There is no export format {format!r}. Choose one of: {', '.join(exporting.FORMATS)}.")
    with Project(project) as opened:
        applied = review.reviewable(current_run(opened, run, listener)) if run else None
        return exporting.export(opened, Path(out), split, labels, applied, Reporter(listener))


def parse(project: Location, *, fetch: bool = False, listener: Listener | None = None) -> int:
    """Parse every sentence that has no tree yet. Returns how many sentences the parser has done in all."""
    with Project(project) as opened:
        model = parser_model()
        if not is_installed(model):
            if not fetch:
                raise BagwiseError(missing_parser_message(model))
            run_job(opened.folder, FetchParserJob(), listener)
        run_job(opened.folder, ParseJob(model, everything=True), listener)
        return opened.parses.count()


def check(project: Location) -> CheckResult:
    """Check the stores and every run's files. Changes nothing."""
    try:
        with Project(project) as opened:
            faults = opened.faults()
    except BagwiseError as error:
        faults = [str(error)]
    return CheckResult(not faults, faults)
