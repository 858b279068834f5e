"""Runs: trained, imported, scored, judged and compared."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from core.api.common import Location, current_run, several
from core.domain.errors import BagwiseError
from core.domain.paths import typed_path
from core.domain.plurals import counted
from core.evaluation import scoring
from core.evaluation.comparing.comparison import Comparison
from core.evaluation.comparing.request import Request
from core.evaluation.judging import pool, results
from core.evaluation.judging.results import Judged
from core.evaluation.judging.sheet import deliver_sheet, import_sheet
from core.evaluation.scoring import BeforeAndAfter, Evaluation
from core.evaluation.truth import Against
from core.events import Epoch, Listener, Notice, Reporter
from core.formats.delivery import Delivery
from core.formats.grid import deliver_grids
from core.formats.new_text import Extraction, read_passages
from core.jobs import training_requests
from core.jobs.running import run_job
from core.jobs.specs import CrossValidateJob, PredictionsJob, PredictJob
from core.runs.folds import By, CrossValidation, check_folds
from core.runs.predictions import PredictionsResult
from core.store.project import Project
from core.store.runs import Labels
lazy from core.evaluation.comparing.report import write_folder, write_report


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
    pretrained: str | None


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
                compared = scoring.before_and_after(opened, run)
            except BagwiseError as error:
                notices += (str(error),)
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
            info.pretrained,
        )


def crossvalidate(
    project: Location,
    model: str | None = None,
    *,
    by: By | None = None,
    folds: int = 5,
    listener: Listener | None = None,
    **settings: Any,
) -> CrossValidation:
    """Train and test on each fold of the whole corpus, whatever its splits. Other keywords are settings."""
    with Project(project) as opened:
        model = model or "pcnn-att"
        chosen = training_requests.feasible(
            opened, training_requests.settings_for(opened, model, settings), splits=False
        )
        job = CrossValidateJob(model, chosen, check_folds(opened, by, folds), folds)
        return msgspec.convert(run_job(opened.folder, job, listener), CrossValidation)


def evaluate(
    project: Location,
    run: str,
    *,
    split: str | None = None,
    against: Against = "distant",
    ways: int | None = None,
    shots: int | None = None,
    include_seen: bool = False,
    listener: Listener | None = None,
) -> Evaluation:
    """Held-out metrics of a run. `ways` and `shots` size a prototypical network's episodes.

    `include_seen` also scores the pairs and texts that the run learnt from, as published protocols do.
    """
    episode = None if ways is None and shots is None else (5 if ways is None else ways, 1 if shots is None else shots)
    if episode and (episode[0] < 2 or episode[1] < 1):
        raise BagwiseError("An episode has at least two ways and one shot.")
    with Project(project) as opened:
        return scoring.evaluate(opened, current_run(opened, run, listener), split, against, episode, include_seen)


def predict(project: Location, run: str, file: Location, *, listener: Listener | None = None) -> list[Extraction]:
    """A run's best relation for each entity pair of new text, NA included. The project does not change."""
    with Project(project) as opened:
        if opened.runs.get(run).is_imported:
            raise BagwiseError(f"{run} holds imported scores, so it has no model to read new text with.")
        next(read_passages(typed_path(file)), None)  # refuse a wrong file before the engine loads
        return msgspec.convert(
            run_job(opened.folder, PredictJob(run, str(typed_path(file))), listener), list[Extraction]
        )


def predictions(
    project: Location, file: Location, name: str, *, model: str | None = None, listener: Listener | None = None
) -> PredictionsResult:
    """Import an outside model's scores as a run. Runs with the same `model` are grouped as its seeds."""
    with Project(project) as opened:
        return msgspec.convert(
            run_job(opened.folder, PredictionsJob(str(typed_path(file)), name, model), listener), PredictionsResult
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
    include_seen: bool = False,
    verdicts: Location | None = None,
    sheet: Location | None = None,
    export: Location | None = None,
    force: bool = False,
    annotator: str | None = None,
    listener: Listener | None = None,
) -> dict[str, Judged]:
    """Manual precision of each run's top facts, after importing `verdicts`. `sheet` gets what is left to judge."""
    say = Reporter(listener).send
    with Project(project, annotator=annotator) as opened:
        names = tuple(current_run(opened, name, listener).name for name in several(runs))
        plan = pool.Plan(names, top, order, seed=seed, split=split, include_seen=include_seen)
        if sample is not None:
            plan = msgspec.structs.replace(plan, order="sample", sample=sample)
        pooled = pool.make_pool(opened, plan)
        for notice in pooled.coverage.notices:
            say(Notice(notice))
        if verdicts:
            saved = import_sheet(opened, typed_path(verdicts), pooled.judge_of(opened))
            say(Notice(f"Saved {saved:,} new or changed verdicts."))
            for failure in opened.history.backups.failures:
                say(Notice(failure))
        marks = pooled.marks(opened.verdicts.all())
        if statement := results.ranking_statement(pooled, marks):
            say(Notice(statement))
        judged = results.results(pooled, marks)
        with Delivery(opened, force) as delivery:
            if sheet:
                waiting = deliver_sheet(opened, pooled, typed_path(sheet), delivery)
            if export:
                deliver_grids(results.grids(judged), typed_path(export), delivery)
        if sheet:
            say(Notice(f"Wrote {counted(waiting, 'fact')} to judge to {sheet}."))
        return judged


def compare(
    project: Location,
    runs: Sequence[str],
    *,
    split: str | None = None,
    against: Against = "distant",
    include_seen: bool = False,
    overlays: Iterable[Location] = (),
    searches: Iterable[str] = (),
    report: Location | None = None,
    export: Location | None = None,
    force: bool = False,
    listener: Listener | None = None,
) -> Comparison:
    """Score runs on the same bags. `report` names an HTML file; `export` a folder for every figure and table."""
    with Project(project) as opened:
        names = tuple(current_run(opened, name, listener).name for name in several(runs))
        folders = tuple(str(typed_path(folder)) for folder in several(overlays))
        comparison = Comparison(opened, Request(names, split, against, folders, tuple(several(searches)), include_seen))
        with Delivery(opened, force) as delivery:
            if report:
                write_report(opened, comparison, typed_path(report), delivery)
            if export:
                write_folder(opened, comparison, typed_path(export), delivery)
        return comparison
