"""Bagwise from Python. The command line is a thin layer over these functions; see docs/python-api.md.

Each takes the project's folder, and raises `BagwiseError` with a message for the user when it refuses.
"""

from collections.abc import Iterable, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from core import evaluation, exporting, importing, review, training_requests
from core.compare.comparison import Comparison
from core.compare.request import Request
from core.deciding import DecideResult, decide_from_file
from core.errors import BagwiseError
from core.evaluation import BeforeAndAfter, Evaluation
from core.events import Epoch, Listener, Notice, Reporter
from core.exporting import ExportResult
from core.importing import ImportResult, Source
from core.jobs import ApplyJob, FetchParserJob, ParseJob, PredictionsJob, failed_runs, run_job
from core.judge import pool, results
from core.judge.results import Judged
from core.judge.sheet import import_sheet, write_sheet
from core.parser_model import is_installed, missing_parser_message, parser_model
from core.predictions import PredictionsResult
from core.project import Project
from core.records import SPLITS, Tally
from core.review import Suspect
from core.store.corpus import Leak, SplitSize
from core.store.runs import Labels, Run
from core.truth import Against

Location = str | PathLike[str]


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


class TrainResult(Struct, frozen=True):
    run: str
    epochs: tuple[Epoch, ...]
    status: str
    best_epoch: int
    device: str
    precision: str
    relations: tuple[str, ...]
    decisions: int
    before_and_after: BeforeAndAfter | None
    notices: tuple[str, ...]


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


def train(
    project: Location,
    model: str | None = None,
    name: str | None = None,
    *,
    labels: Labels | None = None,
    resume: str | None = None,
    control: bool = False,
    listener: Listener | None = None,
    **settings: Any,
) -> TrainResult:
    """Train in a worker process and publish the run. Other keywords are settings, such as `seed=1`.

    `control` also trains, or finds, the same run without the decisions, and reports before and after.
    """
    with Project(project) as opened:
        if resume:
            parent = opened.runs.get(resume)
            if model not in (None, parent.info.model) or labels not in (None, parent.info.labels):
                raise BagwiseError(
                    f"{resume} is a {parent.info.model} run on {parent.info.labels} labels, and resumes as one."
                )
            job = training_requests.resumed_run(opened, parent, name, settings)
        else:
            job = training_requests.new_run(opened, model or "dcre", name, labels or "distant", settings)
        if control:
            if job.labels != "corrected":
                raise BagwiseError("A control shows what corrections changed, so it needs the corrected labels.")
            job = training_requests.with_control(opened, job)
        run = opened.runs.get(run_job(opened.folder, job, listener))
        info, notices, compared = run.info, run.info.notices, None
        if info.control:
            try:
                compared = evaluation.before_and_after(opened, run)
            except BagwiseError as error:
                notices += (f"No before and after: {error}",)
        return TrainResult(
            run.name,
            info.epochs,
            info.status,
            info.best_epoch,
            info.device,
            info.precision,
            info.relations,
            info.decisions,
            compared,
            notices,
        )


def _current(project: Project, name: str, listener: Listener | None) -> Run:
    """The run, first applied to any sentences that were imported after it."""
    if project.runs.get(name).is_behind(project.corpus.summary().revision):
        run_job(project.folder, ApplyJob(name), listener)
    return project.runs.get(name)


def evaluate(
    project: Location,
    run: str,
    *,
    split: str | None = None,
    against: Against = "distant",
    listener: Listener | None = None,
) -> Evaluation:
    """Held-out metrics of a run."""
    with Project(project) as opened:
        return evaluation.evaluate(opened, _current(opened, run, listener), split, against)


def suspects(
    project: Location,
    *,
    split: str | None = None,
    top: int | None = None,
    run: str | None = None,
    listener: Listener | None = None,
) -> list[Suspect]:
    """Undecided sentences and labels, most suspect first. Trains DCRE first if the project has no run."""
    if split not in (None, *SPLITS) or (top or 0) < 0:
        raise BagwiseError("The split must be train, dev or test, and the number of suspects not negative.")
    with Project(project) as opened:
        if run is None and (default := opened.runs.default()):
            run = default.name
        elif run is None:
            Reporter(listener).send(Notice("The project has no run yet, so DCRE is trained first."))
            run = train(project, listener=listener).run
        return list(islice(review.suspects(opened, review.reviewable(_current(opened, run, listener)), split), top))


def decide(project: Location, file: Location, *, annotator: str | None = None, blind: bool = False) -> DecideResult:
    """Apply a file of decisions: all of them or, if a line is at fault, none."""
    with Project(project, annotator=annotator) as opened:
        return decide_from_file(opened, Path(file), blind)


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
        applied = review.reviewable(_current(opened, run, listener)) if run else None
        return exporting.export(opened, Path(out), split, labels, applied, Reporter(listener))


def predictions(
    project: Location, file: Location, name: str, *, model: str | None = None, listener: Listener | None = None
) -> PredictionsResult:
    """Import an outside model's scores as a run. Runs with the same `model` are grouped as its seeds."""
    with Project(project) as opened:
        return msgspec.convert(
            run_job(opened.folder, PredictionsJob(str(file), name, model), listener), PredictionsResult
        )


def judge(
    project: Location,
    runs: Sequence[str],
    *,
    top: int = 300,
    order: pool.Order = "shuffled",
    sample: int | None = None,
    seed: int = 0,
    split: str | None = None,
    verdicts: Location | None = None,
    sheet: Location | None = None,
    export: Location | None = None,
    annotator: str | None = None,
    listener: Listener | None = None,
) -> dict[str, Judged]:
    """Manual precision of each run's top facts, after importing `verdicts`. `sheet` gets what is left to judge."""
    say = Reporter(listener).send
    with Project(project, annotator=annotator) as opened:
        names = tuple(_current(opened, name, listener).name for name in runs)
        plan = (
            pool.Plan(names, top, order, seed=seed, split=split)
            if sample is None
            else pool.Plan(names, top, "sample", sample, seed, split)
        )
        pooled = pool.make_pool(opened, plan)
        if verdicts:
            say(Notice(f"Saved {import_sheet(opened, Path(verdicts)):,} new or changed verdicts."))
        if sheet:
            say(Notice(f"Wrote {write_sheet(opened, pooled, Path(sheet)):,} facts to judge to {sheet}."))
        marks = pooled.marks(opened.verdicts.all())
        if statement := results.ranking_statement(pooled, marks):
            say(Notice(statement))
        judged = results.results(pooled, marks)
        if export:
            results.write_tables(judged, Path(export))
        return judged


def compare(
    project: Location,
    runs: Sequence[str],
    *,
    split: str | None = None,
    against: Against = "distant",
    overlays: Iterable[Location] = (),
    searches: Iterable[str] = (),
    report: Location | None = None,
    export: Location | None = None,
    listener: Listener | None = None,
) -> Comparison:
    """Score runs on the same bags. `report` names an HTML file; `export` a folder for every figure and table."""
    with Project(project) as opened:
        names = tuple(_current(opened, name, listener).name for name in runs)
        comparison = Comparison(opened, Request(names, split, against, tuple(map(str, overlays)), tuple(searches)))
        if report or export:
            from core.compare.report import write_folder, write_report  # matplotlib is slow to load

            for target, write in ((report, write_report), (export, write_folder)):
                if target:
                    write(opened, comparison, Path(target))
        return comparison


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
