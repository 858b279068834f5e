"""The commands for the queue of suspects, and for decisions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Annotated, Literal, get_args

lazy from msgspec import convert

from core.api.commands import Group, Option, command
from core.api.common import current_run, several
from core.api.parameters import Annotator, HeldOutSplit, Location, ProjectFolder, Split
lazy from core.api import wording
lazy from core.api.results import BulkResult, Candidate, Unlabelled
lazy from core.api.workbench.jobs import find_job
lazy from core.api.workbench.relations import hypotheses_in_use, set_hypothesis
lazy from core.domain.errors import BagwiseError
lazy from core.domain.labels import spoken
lazy from core.domain.paths import typed_path
lazy from core.domain.plurals import counted
lazy from core.domain.records import SPLITS, Choice, Sentence
lazy from core.domain.text import marked
lazy from core.events import Listener, Notice, Reporter
lazy from core.jobs.running import run_job
lazy from core.jobs.specs import RankJob
lazy from core.review import bulk as grouping
lazy from core.review import undoing
lazy from core.review.blind import blind_sample
lazy from core.review.candidates import Candidates, examples_in
lazy from core.review.deciding import DecideResult, Named, decide_from_file, new_relations, spelled, spellings_in
lazy from core.review.undoing import Undone
lazy from core.runs.opinions import reviewable
lazy from core.store.project import Project
lazy from core.suspects import upkeep
lazy from core.suspects.audit import ALL, Progress, hit_rates, statement
lazy from core.suspects.beliefs import Beliefs
lazy from core.suspects.hypotheses import offered
lazy from core.suspects.learner import Learner, by_row
lazy from core.suspects.listing import Suspect, queue_suspects, run_suspects
lazy from core.suspects.signals import load_signals

Likeness = Literal["words", "path", "bag"]


def _beliefs(
    project: Project, listener: Listener | None, *, quick: bool = False, read: int = 0, fetch: bool = False
) -> Beliefs:
    """Bring the signals up to date, and learn from the decisions so far."""
    if not project.corpus.summary().sentences:
        raise BagwiseError("The project has no sentences yet.")
    signals = load_signals(project)
    download_failed = signals is not None and signals.about.failed
    if signals is None:
        must_rank = True
    elif quick:
        must_rank = upkeep.plugins_changed(signals)
    else:
        asks_for_more = (fetch and download_failed) or read > signals.about.budget
        must_rank = asks_for_more or upkeep.needs_refining(project, signals)
    if must_rank:
        may_download = fetch or not download_failed
        run_job(project.folder, RankJob(quick, may_download, read), listener)
        signals = load_signals(project)
    if signals is None:
        raise BagwiseError("The corpus changed while the queue was being made. Try again.")
    learner = Learner(signals, project.runs.default())
    beliefs = learner.learn(by_row(project, signals, project.decisions.all()))
    with suppress(BagwiseError):  # saving only lets the window open on them
        beliefs.save()
    return beliefs


def _require_split(project: Project, split: str | None) -> None:
    if split and split not in project.corpus.summary().splits:
        raise BagwiseError(
            f"No sentence was imported as {split}. A dev split that a run set aside counts as train here."
        )


def _sentences(project: Project, ids: list[int]) -> list[Sentence]:
    by_id = project.corpus.sentences(ids)
    return [by_id[id_] for id_ in ids]


def _unlabelled(sentence: Sentence) -> Unlabelled:
    head, tail, *_ = sentence.mentions
    return Unlabelled(sentence.key, head.name, tail.name, marked(sentence))


def _unlabelled_lines(sentences: list[Unlabelled]) -> Iterator[str]:
    for sentence in sentences:
        yield f"{sentence.id}  {sentence.head} → {sentence.tail}: {sentence.text}"


def _suspect_lines(suspects: list[Suspect]) -> Iterator[str]:
    for suspect in suspects:
        heading = f"{suspect.score:.3f}  {suspect.id}  {suspect.head} → {suspect.tail}: {spoken(suspect.label)}"
        suggestion = "reversed" if suspect.reversed else spoken(suspect.suggestion or "")
        if suggestion:
            heading += f"  (suggested: {suggestion}, {suspect.confidence:.2f})"
        if suspect.audit:
            heading += "  [random check]"
        yield heading
        yield f"       {' '.join(suspect.text.split())}"
        yield f"       {suspect.reason}"


@command(
    Group.REVIEWING,
    lines=_suspect_lines,
    fields="A line for each undecided label: `id`, `label`, `score`, `suggestion`, `confidence`, `sure`, `reversed`, "
    "`reason`, `generated`; `similar` on the first 500",
    manual="queue.md",
)
def suspects(
    project: ProjectFolder,
    *,
    split: Split = None,
    top: Annotated[int | None, Option("N", "default: all")] = None,
    run: Annotated[str | None, Option("RUN", "this run's own ranking, in place of the queue")] = None,
    audit: Annotated[bool, Option(help="mix in random checks; pass each line's audit field on to `decide`")] = False,
    quick: Annotated[bool, Option(help="do not wait for the entailment model")] = False,
    read: Annotated[int, Option("N", "let the entailment model read this many sentences")] = 0,
    fetch: Annotated[bool, Option(help="try again to download the entailment model")] = False,
    listener: Listener | None = None,
) -> list[Suspect]:
    """List undecided labels, most suspect first.

    The order is the queue's, given the decisions so far, or one `run`'s own. `quick` does not wait for the entailment
    model, `read` lets it read that many sentences, and `fetch` tries again to download it. `audit` mixes in random
    checks.
    """
    if split not in (None, *SPLITS) or min(top or 0, read) < 0:
        raise BagwiseError("The split must be train, dev or test, and the numbers not negative.")
    if run and (audit or quick or read or fetch):
        raise BagwiseError("A run's own ranking has no random checks and no entailment. Leave out the run, or those.")
    with Project(project) as opened:
        _require_split(opened, split)
        if run:
            applied = reviewable(current_run(opened, run, listener))
            return list(islice(run_suspects(opened, applied, split), top))
        beliefs = _beliefs(opened, listener, quick=quick, read=read, fetch=fetch)
        say = Reporter(listener).send
        for notice in upkeep.notices(beliefs.signals):
            say(Notice(notice))
        if beliefs.signals.about.failed:
            say(Notice("`suspects --fetch` tries the download again."))
        return list(islice(queue_suspects(opened, beliefs, opened.runs.default(), split, audit), top))


@command(
    Group.REVIEWING,
    lines=lambda result: [wording.decided_summary(result)],
    fields="`applied`",
    manual="formats.md#decisions",
)
def decide(
    project: ProjectFolder,
    file: Annotated[Location, Option("FILE", 'JSON lines {"id", "relations": [...]}, or a table with those columns')],
    *,
    annotator: Annotator = None,
    blind: Annotated[bool, Option(help="made without seeing any suggestion or distant label; counts as gold")] = False,
) -> DecideResult:
    """Apply a file of decisions.

    All of them are applied or, if a line is at fault, none.
    """
    with Project(project, annotator=annotator) as opened:
        return decide_from_file(opened, typed_path(file), blind)


def _bulk_lines(result: BulkResult) -> Iterator[str]:
    if not result.applied:
        yield from _unlabelled_lines(result.sentences)
    yield f"{result.group}: {counted(len(result.sentences), 'sentence')}; {result.applied:,} decided."


@command(Group.REVIEWING, lines=_bulk_lines, fields="`group`, `applied`, `sentences`")
def bulk(
    project: ProjectFolder,
    *,
    like: Annotated[str | int | None, Option("ID", "the sentences that are like this one")] = None,
    by: Annotated[Likeness, Option(help="words: those between the entities")] = "words",
    search: Annotated[str | None, Option("WORDS", "the sentences that match")] = None,
    label: Annotated[str | None, Option("RELATION", "narrow the search to a distant label")] = None,
    split: Annotated[str | None, Option(help="narrow the search to a split", choices=SPLITS)] = None,
    exceptions: Annotated[Iterable[str | int], Option("ID", "leave these sentences out", flag="--except")] = (),
    relations: Annotated[
        Iterable[str] | None, Option("R", "decide on these, or NA; without this or --keep it only previews")
    ] = None,
    keep: Annotated[bool, Option(help="confirm each one's distant labels")] = False,
    annotator: Annotator = None,
    listener: Listener | None = None,
) -> BulkResult:
    """Preview or decide all the sentences that share a pattern, a search or a bag.

    They are the undecided sentences `like` one, or that match a `search`. `relations` or `keep` decides them all.
    """
    names_one_group = (like is None) != (search is None) and by in get_args(Likeness)
    if not names_one_group or (keep and relations is not None):
        raise BagwiseError("Give a sentence to be like (by words, path or bag) or a search, and one decision at most.")
    if like is not None and (label or split):
        raise BagwiseError("A label or a split narrows a search, and not a pattern.")
    with Project(project, annotator=annotator) as opened:
        excepted = {str(id_) for id_ in several(exceptions)}
        named = Named(opened, {str(like), *excepted})
        beliefs = _beliefs(opened, listener, quick=True)
        if search is None:
            group = grouping.like(opened, beliefs, named[str(like)], by)
        else:
            group = grouping.matching(opened, beliefs, search, label, split)
        left_out = {named[id_].key for id_ in excepted}
        chosen = [each for each in _sentences(opened, group.sentences.tolist()) if each.key not in left_out]

        spellings = spellings_in(opened)
        choice = None if relations is None else Choice("relations", spelled(spellings, several(relations)))
        applied = 0
        if keep or choice:
            applied = grouping.apply(opened, (sentence.id for sentence in chosen), choice)
        choices = [choice] * applied if choice else []
        notices = new_relations(spellings, choices) + opened.history.backups.failures
        return BulkResult(group.title, applied, [_unlabelled(sentence) for sentence in chosen], notices)


@command(
    Group.REVIEWING,
    lines=lambda undone: [f"{undone.message}." if undone else "There is no such step."],
    json=lambda undone: {"sentences": int(undone), "message": undone.message},
    fields="`sentences`, `message`",
    manual="history.md#undo",
)
def undo(
    project: ProjectFolder,
    *,
    annotator: Annotated[
        str | None, Option("NAME", "this annotator's last step (default: yours, under any name)")
    ] = None,
    redo: Annotated[bool, Option(help="make the step again")] = False,
) -> Undone:
    """Take back your last step, and say what it was.

    It is the last step made from this seat, or the `annotator`'s. Returns how many sentences, facts or relations it
    covered, as an int whose `message` says what the step was.
    """
    with Project(project) as opened:
        return undoing.undo(opened, redo=redo, annotator=annotator)


def _progress_lines(progress: Progress) -> Iterator[str]:
    yield f"Sentences found wrong: {progress.found:,}. Undecided: {progress.undecided:,}."
    for line in (hit_rates(progress), statement(progress)):
        if line:
            yield line


@command(Group.REVIEWING, lines=_progress_lines, fields="`hit_rate`, `remaining`, `interval`")
def progress(project: ProjectFolder, *, split: Split = None, listener: Listener | None = None) -> Progress:
    """Show the hit rate, and estimate the wrong labels that remain."""
    with Project(project) as opened:
        _require_split(opened, split)
        return _beliefs(opened, listener, quick=True).notes.progress[split or ALL]


@command(
    Group.REVIEWING,
    lines=lambda texts: [f"{relation}: {text}" for relation, text in texts.items()],
    fields="The text for each relation",
    manual="queue.md#hypotheses",
)
def hypotheses(
    project: ProjectFolder,
    relation: Annotated[str | None, Option("RELATION")] = None,
    text: Annotated[str | None, Option("TEXT", 'such as "{head} was born in {tail}."; empty resets it')] = None,
) -> dict[str, str]:
    """Show or edit what the entailment model is asked.

    Returns the hypothesis of each relation, after setting one if `text` is given. Empty text resets it.
    """
    with Project(project) as opened:
        if relation is not None:
            names = offered(opened)
            if relation not in names:
                raise BagwiseError(f"No sentence has the relation {relation!r}. The project has: {', '.join(names)}.")
            if text is not None:
                set_hypothesis(opened, relation, text)
        in_use = hypotheses_in_use(opened)
        return {relation: in_use[relation]} if relation else in_use


@command(Group.REVIEWING, lines=_unlabelled_lines, fields="A line each: `id`, `head`, `tail`, `text`")
def sample(
    project: ProjectFolder,
    *,
    split: HeldOutSplit = None,
    count: Annotated[int, Option("N")] = 100,
    annotator: Annotated[str | None, Option("NAME", "also list those that only others have labelled")] = None,
) -> list[Unlabelled]:
    """List random held-out sentences to label blind.

    They come with nothing of their labels. See `decide(blind=True)`.
    """
    with Project(project) as opened:
        waiting = blind_sample(opened, opened.runs.default(), split, annotator).sentences
        ids = waiting[: max(count, 0)].tolist()
        return [_unlabelled(sentence) for sentence in _sentences(opened, ids)]


@command(
    Group.MODELS,
    lines=lambda candidates: [f"{each.likeness:.3f}  {each.id}  {each.text}" for each in candidates],
    fields="A line each: `id`, `text`, `likeness`",
    manual="models.md#few-shot",
)
def find(
    project: ProjectFolder,
    relation: Annotated[str, Option("RELATION")],
    *,
    examples: Annotated[
        Iterable[str] | None,
        Option("TEXT", 'such as "[Curie] taught at [the Sorbonne]"', flag="--example", repeated=True),
    ] = None,
    run: Annotated[str | None, Option("RUN", "default: the newest proto run, else the newest")] = None,
    top: Annotated[int, Option("N")] = 50,
    listener: Listener | None = None,
) -> list[Candidate]:
    """Rank the corpus by likeness to a few examples of a relation.

    Returns the undecided sentences that are most alike. They also become Review's queue of candidates.
    """
    with Project(project) as opened:
        earlier = examples_in(opened.decisions.guidelines().get(relation.strip(), ""))
        distinct = list(dict.fromkeys([*earlier, *several(examples or ())]))
        job = find_job(opened, relation, distinct, run)
        ranked = convert(run_job(opened.folder, job, listener), Candidates)
        nearest = [_unlabelled(sentence) for sentence in _sentences(opened, ranked.sentences[: max(top, 0)])]
        return [
            Candidate(id=each.id, head=each.head, tail=each.tail, text=each.text, likeness=likeness)
            for each, likeness in zip(nearest, ranked.likeness)
        ]
