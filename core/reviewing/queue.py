"""The review queue: which bags to show, in which order, and which of their sentences to stop at.

It is built from indexes and a run's arrays, and holds ids alone.
"""

from dataclasses import dataclass, replace
from itertools import repeat
from typing import Literal

import numpy as np
from msgspec import Struct

from core.analysis.metrics import ranking
from core.analysis.noise import Flag
from core.errors import BagwiseError
from core.models.outputs import rows_of
from core.project import Project
from core.records import SPLITS
from core.reviewing.blind import blind_sample
from core.reviewing.candidates import Candidates, load_candidates
from core.store.corpus import Matches
from core.store.runs import Run
from core.suspects import audit
from core.suspects.beliefs import Beliefs

AHEAD = 5000
"""A ranked queue holds only its top, since it is made afresh after every decision."""

View = Literal[
    "suspects",
    "audit",
    "blind",
    "flagged",
    "relabelled",
    "all",
    "decided",
    "unsure",
    "picked",
    "candidates",
    "guessed",
    "second",
    "disputed",
]


class Filter(Struct, frozen=True):
    view: View = "suspects"
    split: str | None = None
    relation: str | None = None
    search: str = ""

    @property
    def is_ranked(self) -> bool:
        """Whether the queue follows the learner."""
        return self.view in ("suspects", "audit")

    @property
    def revisits(self) -> bool:
        """Whether the queue is for looking at decided sentences again."""
        return self.view in ("decided", "unsure", "picked")


@dataclass(frozen=True)
class Queue:
    bags: np.ndarray
    """Bag ids, most suspect first."""
    targets: np.ndarray | None
    """The ascending ids of the sentences that match, or None when whole bags do."""
    done: np.ndarray
    """For each bag, whether all its targets are decided. The window keeps it up to date."""
    stops: np.ndarray | None = None
    """In a queue of single sentences, each entry's sentence. A bag then comes once for each of its own."""
    audits: frozenset[int] = frozenset()
    """The stops that are random checks."""
    beliefs: Beliefs | None = None
    beyond: int = 0
    """Open sentences that rank too low to be held."""
    candidates: Candidates | None = None

    @classmethod
    def empty(cls) -> "Queue":
        return cls(np.zeros(0, dtype=np.int64), None, np.zeros(0, dtype=bool))

    def is_target(self, sentences: np.ndarray) -> np.ndarray:
        if self.targets is None or len(self.targets) == 0:
            return np.full(len(sentences), self.targets is None)
        return self.targets[np.searchsorted(self.targets, sentences).clip(max=len(self.targets) - 1)] == sentences

    def position(self, bag: int, sentence: int | None) -> int | None:
        found = np.flatnonzero(self.bags == bag if self.stops is None else self.stops == (sentence or 0))
        return int(found[0]) if len(found) else None

    def after(self, trail: "Queue", places: np.ndarray) -> "Queue":
        """This order, behind those entries of another queue that the reviewer has come by."""
        assert self.stops is not None and trail.stops is not None
        rest, kept = ~np.isin(self.stops, trail.stops[places]), set(trail.stops[places].tolist())
        bags, done, stops = (
            np.concatenate([old[places], new[rest]])
            for old, new in ((trail.bags, self.bags), (trail.done, self.done), (trail.stops, self.stops))
        )
        return replace(self, bags=bags, done=done, stops=stops, audits=(trail.audits & kept) | (self.audits - kept))


def build_queue(
    project: Project, run: Run | None, wanted: Filter, picked: Matches | None = None, beliefs: Beliefs | None = None
) -> Queue:
    """Without beliefs the suspects are the run's flags, and without a run every bag is shown.

    `picked` holds the sentences of the picked view, which were chosen in another workspace.
    """
    corpus = project.corpus
    if wanted.view == "blind":
        stops, bags = blind_sample(project, run, None if wanted.split == "train" else wanted.split, project.annotator)
        return Queue(bags, None, np.zeros(len(bags), dtype=bool), stops)
    anyones = corpus.match_keys(keys := project.decisions.keys())
    if wanted.view == "candidates":
        return _of_candidates(project, anyones)
    # Suspects leave once anyone has decided them. Every other queue is done when this annotator has.
    own = project.decisions.keys(annotator=project.annotator) if not (beliefs and wanted.is_ranked) else keys
    decided, conditions = anyones if len(own) == len(keys) else corpus.match_keys(own), []
    if wanted.view == "picked" and picked:
        conditions.append(picked)
    elif wanted.view == "decided":
        conditions.append(anyones)
    elif wanted.view == "second":
        conditions.append(corpus.match_keys(set(keys).difference(own)))
    elif wanted.view == "disputed":
        decided, run, beliefs = corpus.match_keys([]), None, None
        conditions.append(corpus.match_keys(project.decisions.disputes()))
    elif wanted.view == "guessed":
        conditions.append(corpus.match_guessed())
    elif wanted.view == "unsure":
        conditions.append(corpus.match_keys(project.decisions.keys("unsure")))
    elif wanted.view == "relabelled" or (run and (wanted.view == "flagged" or (wanted.is_ranked and not beliefs))):
        conditions.append(_marked(run, wanted.view))
    if wanted.relation:
        conditions.append(corpus.match_label(wanted.relation))
    if wanted.search.strip():
        conditions.append(corpus.match_words(wanted.search))

    if beliefs and wanted.is_ranked:
        return _ranked(beliefs, wanted, decided, conditions)

    # Arrays indexed by id make each set operation one pass.
    last_bag, last_sentence = corpus.last_ids()
    decided_bags = decided.bags
    if conditions:
        votes = sum(np.bincount(match.sentences, minlength=last_sentence + 1) for match in conditions)
        is_target = np.asarray(votes) == len(conditions)
        needed = np.bincount(conditions[0].bags[is_target[conditions[0].sentences]], minlength=last_bag + 1)
        targets, included = np.flatnonzero(is_target), needed > 0
        decided_bags = decided_bags[is_target[decided.sentences]]
    else:
        needed, touched = np.ones(last_bag + 1, dtype=np.int64), np.unique(decided_bags)
        needed[touched] = corpus.bag_sizes(touched)
        targets, included = None, np.arange(last_bag + 1) > 0
    bags = corpus.bag_ids()
    bags = bags[included[bags]]
    if wanted.split:
        bags = bags[np.isin(bags, corpus.bags_in(wanted.split))]
    if run:
        rows = rows_of(run.outputs.bags, bags)
        bags = bags[ranking(np.where(rows >= 0, run.outputs.bags["priority"][rows], -1))]
    return Queue(bags, targets, (np.bincount(decided_bags, minlength=last_bag + 1) >= needed)[bags], beliefs=beliefs)


def _ranked(beliefs: Beliefs, wanted: Filter, decided: Matches, conditions: list[Matches]) -> Queue:
    """Undecided sentences, most suspect first. A narrowed queue has no random checks: they would not be random."""
    sentences = beliefs.signals.sentences
    ids = sentences["id"].copy()
    is_open = ~np.isin(ids, decided.sentences)
    for match in conditions:
        is_open &= np.isin(ids, match.sentences)
    if wanted.split:
        is_open &= sentences["split"] == SPLITS.index(wanted.split)
    rows, checks = np.flatnonzero(is_open), []
    count, chances = len(rows), beliefs.suspicion[rows]
    top = np.sort(np.argpartition(-chances, AHEAD)[:AHEAD]) if count > AHEAD else np.arange(count)
    rows = rows[top[ranking(chances[top])]]
    if len(rows) and not conditions:
        random, since = audit.shuffled(len(ids)), beliefs.notes.progress[wanted.split or audit.ALL].since_audit
        random = random[is_open[random]][:AHEAD].tolist()
        mixed = list(
            zip(random, repeat(True)) if wanted.view == "audit" else audit.with_audits(rows.tolist(), random, since)
        )
        rows, checks = np.array([row for row, _ in mixed]), [row for row, is_check in mixed if is_check]
    return Queue(
        sentences["bag"][rows],
        None,
        np.zeros(len(rows), dtype=bool),
        ids[rows],
        frozenset(ids[checks].tolist()),
        beliefs,
        count - len(rows),
    )


def _of_candidates(project: Project, decided: Matches) -> Queue:
    if not (found := load_candidates(project)):
        raise BagwiseError("There are no candidates yet. Choose Models, then Define a relation from examples.")
    (ids, bags), ranks = (
        project.corpus.match_sentences(found.sentences),
        {id_: n for n, id_ in enumerate(found.sentences)},
    )
    order = np.argsort([ranks[id_] for id_ in ids.tolist()]).astype(int)
    order = order[~np.isin(ids[order], decided.sentences)]
    return Queue(bags[order], None, np.zeros(len(order), dtype=bool), ids[order], candidates=found)


def _marked(run: Run | None, view: View) -> Matches:
    if run is None:
        return Matches(np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64))
    outputs = run.outputs
    marked = outputs.items["relabelled"] if view == "relabelled" else outputs.items["flag"] >= Flag.NOISY
    rows = outputs.items["sentence"][marked]
    rows = rows[np.diff(rows, prepend=-1) > 0]
    return Matches(outputs.sentences["id"][rows], outputs.bags["id"][outputs.sentences["bag"][rows]])
