"""The queue of suspects, and decisions."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import get_args

from msgspec import Struct, convert

from core.api.common import Location, current_run, several
from core.domain.errors import BagwiseError
from core.domain.paths import typed_path
from core.domain.records import SPLITS, Choice, Sentence
from core.domain.text import marked
from core.events import Listener, Notice, Reporter
from core.jobs.find_requests import define
from core.jobs.running import run_job
from core.jobs.specs import RankJob
from core.review import bulk as grouping
from core.review import undoing
from core.review.blind import blind_sample
from core.review.bulk import Kind
from core.review.candidates import Candidates, examples_in
from core.review.deciding import DecideResult, Named, decide_from_file, new_relations, spelled, spellings_in
from core.review.undoing import Undone
from core.runs.opinions import reviewable
from core.store.project import Project
from core.suspects import upkeep
from core.suspects.audit import ALL, Progress
from core.suspects.beliefs import Beliefs
from core.suspects.hypotheses import checked, offered
from core.suspects.listing import Suspect, queue_suspects, run_suspects
from core.suspects.signals import load_signals


class Unlabelled(Struct, frozen=True):
    id: str
    head: str
    tail: str
    text: str
    """With the entities in brackets."""


class Candidate(Unlabelled, frozen=True):
    likeness: float


class BulkResult(Struct, frozen=True):
    group: str
    applied: int
    sentences: list[Unlabelled]
    notices: list[str]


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
    beliefs = Learner(signals, project.runs.default()).learn(by_row(project, signals, project.decisions.sighted()))
    with suppress(BagwiseError):  # saving only lets the window open on them
        beliefs.save()
    return beliefs


def _require(project: Project, split: str | None) -> None:
    if split and split not in project.corpus.summary().splits:
        raise BagwiseError(
            f"No sentence was imported as {split}. A dev split that a run set aside counts as train here."
        )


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
    if run and (audit or quick or read or fetch):
        raise BagwiseError("A run's own ranking has no random checks and no entailment. Leave out the run, or those.")
    with Project(project) as opened:
        _require(opened, split)
        if run:
            return list(islice(run_suspects(opened, reviewable(current_run(opened, run, listener)), split), top))
        beliefs = _beliefs(opened, listener, quick, read, fetch)
        advice = ["`suspects --fetch` tries the download again."] * beliefs.signals.about.failed
        for notice in upkeep.notices(beliefs.signals) + advice:
            Reporter(listener).send(Notice(notice))
        return list(islice(queue_suspects(opened, beliefs, opened.runs.default(), split, audit), top))


def progress(project: Location, *, split: str | None = None, listener: Listener | None = None) -> Progress:
    """The hit rate, and an estimate of the wrong labels that remain."""
    with Project(project) as opened:
        _require(opened, split)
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


def sample(
    project: Location, *, split: str | None = None, count: int = 100, annotator: str | None = None
) -> list[Unlabelled]:
    """The next held-out sentences to label blind, with nothing of their labels. See `decide(blind=True)`."""
    with Project(project) as opened:
        ids = blind_sample(opened, opened.runs.default(), split, annotator).sentences[: max(count, 0)].tolist()
        return _shown(map(opened.corpus.sentences(ids).__getitem__, ids))


def find(
    project: Location,
    relation: str,
    *,
    examples: Iterable[str] | None = None,
    run: str | None = None,
    top: int = 50,
    listener: Listener | None = None,
) -> list[Candidate]:
    """The undecided sentences most like a relation's examples. They also become Review's queue of candidates."""
    with Project(project) as opened:
        earlier = examples_in(opened.decisions.guidelines().get(relation.strip(), ""))
        job = define(opened, relation, list(dict.fromkeys([*earlier, *several(examples or ())])), run)
        found = convert(run_job(opened.folder, job, listener), Candidates)
        ids = found.sentences[: max(top, 0)]
        shown = _shown(map(opened.corpus.sentences(ids).__getitem__, ids))
        return [Candidate(each.id, each.head, each.tail, each.text, near) for each, near in zip(shown, found.likeness)]


def decide(project: Location, file: Location, *, annotator: str | None = None, blind: bool = False) -> DecideResult:
    """Apply a file of decisions: all of them or, if a line is at fault, none."""
    with Project(project, annotator=annotator) as opened:
        return decide_from_file(opened, typed_path(file), blind)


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
        left_out = set(map(str, several(exceptions)))
        named, beliefs = Named(opened, {str(like), *left_out}), _beliefs(opened, listener, quick=True)
        group = (
            grouping.like(opened, beliefs, named[str(like)], by)
            if search is None
            else grouping.matching(opened, beliefs, search, label, split)
        )
        found, left_out = opened.corpus.sentences(group.sentences.tolist()), {named[id_].key for id_ in left_out}
        chosen = [found[id_] for id_ in group.sentences.tolist() if found[id_].key not in left_out]
        spellings = spellings_in(opened)
        choice = None if relations is None else Choice("relations", spelled(spellings, several(relations)))
        applied = grouping.apply(opened, (sentence.id for sentence in chosen), choice) if keep or choice else 0
        notices = new_relations(spellings, [choice] * applied if choice else []) + opened.history.backups.failures
        return BulkResult(group.title, applied, _shown(chosen), notices)


def undo(project: Location, *, annotator: str | None = None, redo: bool = False) -> Undone:
    """Take back the last step made from this seat, or the annotator's, or make it again.

    Returns how many sentences, facts or relations it covered, as an int whose `message` says what the step was.
    """
    with Project(project) as opened:
        return undoing.undo(opened, redo=redo, annotator=annotator)
