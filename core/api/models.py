"""The commands for runs: trained, imported, scored, judged and compared."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any, Literal

lazy from msgspec import convert
lazy from msgspec.structs import replace

from core.api.commands import Group, Option, command
from core.api.common import LISTED, current_run, several
from core.api.parameters import (
    Against,
    Annotator,
    Device,
    Epochs,
    Force,
    HeldOutSplit,
    IncludeSeen,
    Labels,
    Location,
    PoolDepth,
    ProjectFolder,
    RunName,
    Seed,
    Setting,
    model_names,
)
lazy from core.api import wording
lazy from core.api.results import TrainResult
lazy from core.api.workbench import training
lazy from core.domain.errors import BagwiseError
lazy from core.domain.labels import spoken
lazy from core.domain.paths import typed_path
lazy from core.domain.plurals import counted
lazy from core.domain.records import NA, SPLITS
lazy from core.evaluation import scoring
lazy from core.evaluation.comparing import tables
lazy from core.evaluation.comparing.comparison import Comparison
lazy from core.evaluation.comparing.report import write_folder, write_report
lazy from core.evaluation.comparing.request import Request
lazy from core.evaluation.judging import pool, results
lazy from core.evaluation.judging.results import Judged
lazy from core.evaluation.judging.sheet import deliver_sheet, import_sheet
lazy from core.evaluation.scoring import Evaluation
lazy from core.events import Listener, Notice, Reporter
lazy from core.formats.delivery import Delivery
lazy from core.formats.grid import Grid, deliver_grids
lazy from core.formats.new_text import Extraction, read_passages
lazy from core.jobs import training_requests
lazy from core.jobs.running import run_job
lazy from core.jobs.specs import CrossValidateJob, PredictionsJob, PredictJob
lazy from core.runs.folds import CrossValidation, check_folds
lazy from core.runs.predictions import PredictionsResult
lazy from core.store.project import Project

type RunNames = Annotated[Sequence[str], Option("RUN")]


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _train_lines(result: TrainResult) -> Iterator[str]:
    kept = f"the weights of epoch {result.best_epoch} of {len(result.epochs)}"
    yield f"Published {result.run} ({result.status}), with {kept}, trained on {result.device}."
    if result.pretrained:
        yield f"It started from {result.pretrained}."
    if result.status == "stopped":
        yield f"To go on: bagwise train PROJECT --resume {result.run}"
    if result.before_and_after:
        yield wording.comparison(result.before_and_after)


@command(Group.MODELS, lines=_train_lines, fields="`run`, `epochs`, `before_and_after`", manual="models.md")
def train(
    project: ProjectFolder,
    model: Annotated[str | None, Option("M", "default: dcre", flag="--model", registered=model_names)] = None,
    name: Annotated[str | None, Option("RUN", "default: the model's name and a number", flag="--name")] = None,
    *,
    labels: Annotated[
        Labels | None, Option(help="corrected also learns from your decisions (default: distant)")
    ] = None,
    resume: Annotated[str | None, Option("RUN", "go on from this run, as a new one")] = None,
    control: Annotated[bool, Option(help="compare with the same run without the decisions")] = False,
    seed: Seed = None,
    epochs: Epochs = None,
    device: Device = None,
    listener: Listener | None = None,
    **settings: Setting,
) -> TrainResult:
    """Train a model and publish it as a run.

    Training runs in a worker process. Other keywords are settings, such as `dropout=0.3`. `control` also trains, or
    finds, the same run without the decisions, and reports before and after.
    """
    settings |= _given(seed=seed, epochs=epochs, device=device)
    with Project(project) as opened:
        if resume:
            parent = opened.runs.get(resume)
            if model not in (None, parent.info.model) or labels not in (None, parent.info.labels):
                raise BagwiseError(
                    f"{resume} is a {parent.info.model} run on {parent.info.labels} labels, and resumes as one."
                )
            job = training.resuming_job(opened, parent, name, settings)
        else:
            job = training.training_job(opened, model or "dcre", name, labels or "distant", settings)
        if control:
            job = training.with_control(opened, job)
        return _train_result(opened, run_job(opened.folder, job, listener))


def _train_result(project: Project, name: str) -> TrainResult:
    run = project.runs.get(name)
    notices = run.info.notices
    before_and_after = None
    if run.info.control:
        try:
            before_and_after = scoring.before_and_after(project, run)
        except BagwiseError as error:
            notices += (str(error),)
    return TrainResult(
        run=run.name,
        epochs=run.info.epochs,
        status=run.info.status,
        best_epoch=run.info.best_epoch,
        device=run.info.device,
        precision=run.info.precision,
        relations=run.info.relations,
        decisions=run.info.decisions,
        before_and_after=before_and_after,
        notices=notices,
        pretrained=run.info.pretrained,
    )


def _evaluation_lines(result: Evaluation) -> Iterator[str]:
    yield f"{result.run}: {result.protocol}. {result.scored:,} scored, {counted(result.facts, 'fact')}."
    for name, value in result.figures().items():
        yield f"  {name:22}{wording.figure(value)}"


@command(
    Group.MODELS,
    lines=_evaluation_lines,
    fields="`auc`, `max_f1`, `p_at`, `micro_f1`, `macro_f1`, `accuracy`, `protocol`",
    manual="metrics.md",
)
def evaluate(
    project: ProjectFolder,
    run: RunName,
    *,
    split: Annotated[str | None, Option(help="default: test if there is one, else dev", choices=SPLITS)] = None,
    against: Against = "distant",
    ways: Annotated[int | None, Option("N", "relations in each episode of a prototypical network")] = None,
    shots: Annotated[int | None, Option("K", "examples of each")] = None,
    include_seen: IncludeSeen = False,
    listener: Listener | None = None,
) -> Evaluation:
    """Score a run on held-out bags.

    `ways` and `shots` size a prototypical network's episodes. `include_seen` also scores the pairs and texts that the
    run learnt from, as published protocols do.
    """
    episode = _episode(ways, shots)
    with Project(project) as opened:
        return scoring.evaluate(opened, current_run(opened, run, listener), split, against, episode, include_seen)


def _episode(ways: int | None, shots: int | None) -> tuple[int, int] | None:
    if ways is None and shots is None:
        return None
    ways = 5 if ways is None else ways
    shots = 1 if shots is None else shots
    if ways < 2 or shots < 1:
        raise BagwiseError("An episode has at least two ways and one shot.")
    return ways, shots


def _fold_lines(result: CrossValidation) -> Iterator[str]:
    headers = ("Fold", "Rows", "With a training text", "Accuracy", "Micro F1", "Macro F1")
    rows: list[tuple[Any, ...]] = [
        (fold.name, fold.instances, fold.shared, fold.accuracy, fold.micro_f1, fold.macro_f1) for fold in result.folds
    ]
    rows.append(("mean", "", "", result.accuracy, result.micro_f1, result.macro_f1))
    yield Grid(result.model, headers, rows, f"Scores are {result.protocol}.").text()


@command(
    Group.MODELS, lines=_fold_lines, fields="`accuracy`, `deviation`, `folds`", manual="models.md#cross-validation"
)
def crossvalidate(
    project: ProjectFolder,
    model: Annotated[str | None, Option("M", "default: pcnn-att", flag="--model", registered=model_names)] = None,
    *,
    by: Annotated[
        Literal["file", "text", "pair"] | None,
        Option(help="file: each imported file is a fold; else what folds never share"),
    ] = None,
    folds: Annotated[int, Option("N")] = 5,
    seed: Seed = None,
    epochs: Epochs = None,
    device: Device = None,
    listener: Listener | None = None,
    **settings: Setting,
) -> CrossValidation:
    """Train and test a model on each fold of the corpus.

    Folds are cut from the whole corpus, whatever its splits. Other keywords are settings.
    """
    model = model or "pcnn-att"
    settings |= _given(seed=seed, epochs=epochs, device=device)
    with Project(project) as opened:
        wanted = training.settings_for(opened, model, settings)
        feasible = training_requests.feasible(opened, wanted, splits=False)
        job = CrossValidateJob(model, feasible, check_folds(opened, by, folds), folds)
        return convert(run_job(opened.folder, job, listener), CrossValidation)


def _extraction_lines(extractions: list[Extraction]) -> Iterator[str]:
    shown = [each for each in extractions if each.marked or each.relation != NA]
    for each in shown:
        names = " → ".join(name for name in (each.head, each.tail, each.third) if name)
        yield f"line {each.line}  {each.score:.3f}  {names}: {spoken(each.relation)}"
    hidden = len(extractions) - len(shown)
    yield f"Entity pairs read: {len(extractions):,}. With no relation and not shown: {hidden:,}."


@command(
    Group.MODELS,
    lines=_extraction_lines,
    fields="A line a pair: `head`, `tail`, `relation`, `score`, `spans`",
    manual="models.md#new-text",
)
def predict(
    project: ProjectFolder,
    run: RunName,
    file: Annotated[Location, Option("FILE", "a passage a line, with entities [marked] or not; or a corpus file")],
    *,
    listener: Listener | None = None,
) -> list[Extraction]:
    """Extract relations from new text with a run.

    Returns the best relation for each entity pair, NA included. The project does not change.
    """
    with Project(project) as opened:
        if opened.runs.get(run).is_imported:
            raise BagwiseError(f"{run} holds imported scores, so it has no model to read new text with.")
        path = typed_path(file)
        next(read_passages(path), None)  # refuse a wrong file before the engine loads
        return convert(run_job(opened.folder, PredictJob(run, str(path)), listener), list[Extraction])


def _predictions_remarks(result: PredictionsResult) -> Iterator[str]:
    for title, entries in (("Unmatched", result.unmatched_entries), ("No score", result.missing_pairs)):
        for entry in entries[:LISTED]:
            yield f"{title}: {entry}"
        if len(entries) > LISTED:
            yield f"{title}: and more; --json lists up to 1,000"


@command(
    Group.MODELS,
    lines=lambda result: [wording.predictions_summary(result)],
    remarks=_predictions_remarks,
    fields="`unmatched`, `missing`",
    manual="formats.md#scores",
)
def predictions(
    project: ProjectFolder,
    file: Annotated[
        Location, Option("FILE", "JSON lines, OpenNRE's result dump, or a table of head, tail, relation, score")
    ],
    name: Annotated[str, Option("RUN", flag="--name")],
    *,
    model: Annotated[
        str | None, Option("M", "runs of one model are grouped as seeds (default: the name, less any -seedN)")
    ] = None,
    listener: Listener | None = None,
) -> PredictionsResult:
    """Import an outside model's scores as a run.

    Runs with the same `model` are grouped as its seeds.
    """
    with Project(project) as opened:
        job = PredictionsJob(str(typed_path(file)), name, model)
        return convert(run_job(opened.folder, job, listener), PredictionsResult)


@command(
    Group.MODELS,
    lines=lambda judged: [wording.tables_text(results.grids(judged))],
    fields="For each run: `manual_p_at`, `held_out_p_at`, `bounds`, `unjudged`",
    manual="judge.md",
)
def judge(
    project: ProjectFolder,
    runs: RunNames,
    *,
    top: PoolDepth = 300,
    order: Annotated[
        Literal["shuffled", "separating", "second", "disputed"],
        Option(
            help="separating: what ranks the runs first; second: what only others have judged; disputed: to adjudicate"
        ),
    ] = "shuffled",
    sample: Annotated[int | None, Option("K", "judge a stratified sample of about K facts a run")] = None,
    seed: Annotated[int, Option("N", "for the shuffle and the sample")] = 0,
    split: HeldOutSplit = None,
    include_seen: IncludeSeen = False,
    verdicts: Annotated[Location | None, Option("FILE", "import a filled-in sheet")] = None,
    sheet: Annotated[Location | None, Option("OUT", "write the unjudged facts as a blind .csv or .tsv")] = None,
    export: Annotated[Location | None, Option("FOLDER", "write the results as CSV and LaTeX")] = None,
    force: Force = False,
    annotator: Annotator = None,
    listener: Listener | None = None,
) -> dict[str, Judged]:
    """Judge the runs' top facts blind, through a spreadsheet.

    Returns each run's manual precision, after importing `verdicts`. `sheet` gets what is left to judge.
    """
    say = Reporter(listener).send
    with Project(project, annotator=annotator) as opened:
        names = tuple(current_run(opened, name, listener).name for name in several(runs))
        plan = pool.Plan(names, top, order, seed=seed, split=split, include_seen=include_seen)
        if sample is not None:
            plan = replace(plan, order="sample", sample=sample)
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


def _comparison_lines(comparison: Comparison) -> Iterator[str]:
    for grid in tables.summary(comparison).values():
        yield grid.text() + "\n"
    for difference in comparison.differences:
        yield difference.verdict


@command(
    Group.MODELS,
    lines=_comparison_lines,
    json=lambda comparison: comparison.result(),
    fields="`runs`, `intervals`, `groups`, `differences`, `slices`",
    manual="compare.md",
)
def compare(
    project: ProjectFolder,
    runs: RunNames,
    *,
    split: HeldOutSplit = None,
    against: Against = "distant",
    include_seen: IncludeSeen = False,
    overlays: Annotated[
        Iterable[Location], Option("FOLDER", "published curves to draw", flag="--overlay", repeated=True)
    ] = (),
    searches: Annotated[Iterable[str], Option("WORDS", "add a slice", flag="--search", repeated=True)] = (),
    report: Annotated[Location | None, Option("OUT.html", "write one offline page")] = None,
    export: Annotated[
        Location | None, Option("FOLDER", "write the page, figures as PNG and SVG, and tables as CSV and LaTeX")
    ] = None,
    force: Force = False,
    listener: Listener | None = None,
) -> Comparison:
    """Compare runs on the same bags, with paired intervals.

    `report` names an HTML file, and `export` a folder for every figure and table.
    """
    with Project(project) as opened:
        request = Request(
            runs=tuple(current_run(opened, name, listener).name for name in several(runs)),
            split=split,
            against=against,
            overlays=tuple(str(typed_path(folder)) for folder in several(overlays)),
            searches=tuple(several(searches)),
            include_seen=include_seen,
        )
        comparison = Comparison(opened, request)
        with Delivery(opened, force) as delivery:
            if report:
                write_report(opened, comparison, typed_path(report), delivery)
            if export:
                write_folder(opened, comparison, typed_path(export), delivery)
        return comparison
