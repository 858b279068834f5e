"""Bagwise from Python. The command line is a thin layer over these functions; see docs/python-api.md.

Each takes the project's folder, and raises `BagwiseError` with a message for the user when it refuses.
"""

from collections.abc import Iterable, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import msgspec
from msgspec import Struct

from core import bulk as grouping
from core import evaluation, exporting, importing, review, training_requests
from core.blind import blind_sample
from core.bulk import Kind
from core.compare.comparison import Comparison
from core.compare.request import Request
from core.deciding import DecideResult, Named, decide_from_file, spelled, spellings_of
from core.errors import BagwiseError
from core.evaluation import BeforeAndAfter, Evaluation
from core.events import Epoch, Listener, Notice, Reporter
from core.exporting import ExportResult
from core.importing import ImportResult, Source
from core.jobs import ApplyJob, FetchParserJob, ParseJob, PredictionsJob, RankJob, failed_runs, run_job
from core.judge import pool, results
from core.judge.results import Judged
from core.judge.sheet import import_sheet, write_sheet
from core.parser_model import is_installed, missing_parser_message, parser_model
from core.predictions import PredictionsResult
from core.project import Project
from core.records import SPLITS, Choice, Sentence, Tally
from core.store.corpus import Leak, SplitSize
from core.store.runs import Labels, Run
from core.suspects import upkeep
from core.suspects.audit import ALL, Progress
from core.suspects.beliefs import Beliefs
from core.suspects.hypotheses import checked, offered
from core.suspects.listing import Suspect, queue_suspects, run_suspects
from core.suspects.signals import load_signals
from core.text import marked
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


class Unlabelled(Struct, frozen=True):
    id: str
    head: str
    tail: str
    text: str
    """With the entities in brackets."""


class BulkResult(Struct, frozen=True):
    group: str
    applied: int
    sentences: list[Unlabelled]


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


def _beliefs(
    project: Project, listener: Listener | None, quick: bool = False, read: int = 0, fetch: bool = False
) -> Beliefs:
    """Bring the signals up to date, and learn from the decisions so far."""
    from core.suspects.learner import Learner, by_row  # SciPy is slow to load

    if not project.corpus.summary().sentences:
        raise BagwiseError("The project has no sentences yet.")
    signals = load_signals(project)
    is_wanted = signals and ((fetch and signals.about.failed) or read > signals.about.budget)
    if not signals or (not quick and (is_wanted or upkeep.needs_refining(project, signals))):
        run_job(project.folder, RankJob(quick, fetch or not (signals and signals.about.failed), read), listener)
        if not (signals := load_signals(project)):
            raise BagwiseError("The corpus changed while the queue was being made. Try again.")
    return Learner(signals, project.runs.default()).learn(by_row(project, signals, project.decisions.all()))


def suspects(
    project: Location,
    *,
    split: str | None = None,
    top: int | None = None,
    run: str | None = None,
    audit: bool = False,
    quick: bool = False,
    read: int = 0,
    fetch: bool = False,
    listener: Listener | None = None,
) -> list[Suspect]:
    """Undecided sentences and labels, most suspect first: the queue's, given the decisions so far, or one run's.

    `quick` does not wait for the entailment model, `read` lets it read that many sentences, and `fetch` tries
    again to download it. `audit` mixes in random checks.
    """
    if split not in (None, *SPLITS) or min(top or 0, read) < 0:
        raise BagwiseError("The split must be train, dev or test, and the numbers not negative.")
    with Project(project) as opened:
        if run:
            return list(islice(run_suspects(opened, review.reviewable(_current(opened, run, listener)), split), top))
        beliefs = _beliefs(opened, listener, quick, read, fetch)
        advice = ["`suspects --fetch` tries the download again."] * beliefs.signals.about.failed
        for notice in upkeep.notices(beliefs.signals) + advice:
            Reporter(listener).send(Notice(notice))
        return list(islice(queue_suspects(opened, beliefs, opened.runs.default(), split, audit), top))


def progress(project: Location, *, split: str | None = None, listener: Listener | None = None) -> Progress:
    """The hit rate, and an estimate of the wrong labels that remain."""
    with Project(project) as opened:
        if split and split not in opened.corpus.summary().splits:
            raise BagwiseError(f"The project has no {split} sentences.")
        return _beliefs(opened, listener, quick=True).notes.progress[split or ALL]


def hypotheses(project: Location, relation: str | None = None, text: str | None = None) -> dict[str, str]:
    """The hypothesis of each relation, after setting one if `text` is given. Empty text resets it."""
    with Project(project) as opened:
        if relation is not None and relation not in (names := offered(opened)):
            raise BagwiseError(f"No sentence has the relation {relation!r}. The project has: {', '.join(names)}.")
        if relation is not None and text is not None:
            opened.decisions.set_hypothesis(relation, checked(text))
        found = upkeep.hypotheses_in_use(opened, load_signals(opened))
        return {relation: found[relation]} if relation else found


def _shown(sentences: Iterable[Sentence]) -> list[Unlabelled]:
    return [Unlabelled(s.key, s.mentions[0].name, s.mentions[1].name, marked(s)) for s in sentences]


def sample(project: Location, *, split: str | None = None, count: int = 100) -> list[Unlabelled]:
    """The next held-out sentences to label blind, with nothing of their labels. See `decide(blind=True)`."""
    with Project(project) as opened:
        ids = blind_sample(opened, opened.runs.default(), split).sentences[: max(count, 0)].tolist()
        return _shown(map(opened.corpus.sentences(ids).__getitem__, ids))


def bulk(
    project: Location,
    *,
    like: str | int | None = None,
    by: Kind = "words",
    search: str | None = None,
    label: str | None = None,
    split: str | None = None,
    exceptions: Iterable[str | int] = (),
    relations: Iterable[str] | None = None,
    keep: bool = False,
    annotator: str | None = None,
    listener: Listener | None = None,
) -> BulkResult:
    """The undecided sentences `like` one, or that match a `search`. `relations` or `keep` decides them all."""
    if (like is None) == (search is None) or (keep and relations is not None) or by not in get_args(Kind):
        raise BagwiseError("Give a sentence to be like (by words, path or bag) or a search, and one decision at most.")
    if like is not None and (label or split):
        raise BagwiseError("A label or a split narrows a search, and not a pattern.")
    with Project(project, annotator=annotator) as opened:
        left_out = set(map(str, exceptions))
        named, beliefs = Named(opened, {str(like), *left_out}), _beliefs(opened, listener, quick=True)
        group = (
            grouping.like(opened, beliefs, named[str(like)], by)
            if search is None
            else grouping.matching(opened, beliefs, search, label, split)
        )
        found, left_out = opened.corpus.sentences(group.sentences.tolist()), {named[id_].key for id_ in left_out}
        chosen = [found[id_] for id_ in group.sentences.tolist() if found[id_].key not in left_out]
        choice = None if relations is None else Choice("relations", spelled(spellings_of(opened), relations))
        applied = grouping.apply(opened, (sentence.id for sentence in chosen), choice) if keep or choice else 0
        return BulkResult(group.title, applied, _shown(chosen))


def undo(project: Location, *, annotator: str | None = None, redo: bool = False) -> int:
    """Take back the annotator's last step, or make it again. Returns how many sentences it covered."""
    with Project(project, annotator=annotator) as opened:
        return len((opened.decisions.redo if redo else opened.decisions.undo)(opened.annotator))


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
