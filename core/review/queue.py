"""The review queue: which bags to show, in which order, and which of their sentences to stop at.

It is built from indexes and a run's arrays, and holds ids alone.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from msgspec import Struct

from core.domain.errors import BagwiseError
from core.metrics.noise import Flag
from core.metrics.ranked import ranking
from core.review.blind import blind_sample
from core.review.candidates import Candidates, load_candidates
from core.store.corpus import Matches
from core.store.outputs import rows_of
from core.store.project import Project
from core.store.runs import Run
from core.suspects.beliefs import Beliefs
from core.suspects.order import Checks, ranked_rows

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
    def empty(cls) -> Queue:
        return cls(np.zeros(0, dtype=np.int64), None, np.zeros(0, dtype=bool))

    def is_target(self, sentences: np.ndarray) -> np.ndarray:
        if self.targets is None or len(self.targets) == 0:
            return np.full(len(sentences), self.targets is None)
        return self.targets[np.searchsorted(self.targets, sentences).clip(max=len(self.targets) - 1)] == sentences

    def position(self, bag: int, sentence: int | None) -> int | None:
        places = np.flatnonzero(self.bags == bag if self.stops is None else self.stops == (sentence or 0))
        return int(places[0]) if len(places) else None

    def after(self, trail: Queue, places: np.ndarray) -> Queue:
        """This order, behind those entries of another queue that the reviewer has come by."""
        assert self.stops is not None and trail.stops is not None
        rest = ~np.isin(self.stops, trail.stops[places])
        kept = set(trail.stops[places].tolist())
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
    anyones = project.standing.decided()
    if wanted.view == "candidates":
        return _of_candidates(project, anyones)
    # Suspects leave once anyone has decided them. Every other queue is done when this annotator has.
    decided = anyones if beliefs and wanted.is_ranked else project.standing.decided(project.annotator)
    conditions: list[np.ndarray] = []
    if wanted.view == "picked" and picked:
        conditions.append(picked.sentences)
    elif wanted.view == "decided":
        conditions.append(np.flatnonzero(anyones))
    elif wanted.view == "second":
        conditions.append(np.setdiff1d(np.flatnonzero(anyones), np.flatnonzero(decided), assume_unique=True))
    elif wanted.view == "disputed":
        decided = np.zeros_like(decided)
        run = None
        beliefs = None
        conditions.append(corpus.match_keys(project.decisions.disputes()).sentences)
    elif wanted.view == "guessed":
        conditions.append(corpus.match_guessed().sentences)
    elif wanted.view == "unsure":
        conditions.append(corpus.match_keys(project.decisions.keys("unsure")).sentences)
    elif wanted.view == "relabelled" or (run and (wanted.view == "flagged" or (wanted.is_ranked and not beliefs))):
        conditions.append(_marked(run, wanted.view))
    if wanted.relation:
        conditions.append(corpus.match_label(wanted.relation).sentences)
    if wanted.search.strip():
        conditions.append(corpus.match_words(wanted.search).sentences)

    # Arrays indexed by id make each set operation one pass.
    owners = corpus.owners()[: len(decided)]
    is_target = owners > 0
    is_decided = decided[: len(owners)]
    for ids in conditions:
        is_target &= _mask(ids, len(owners))
    if beliefs and wanted.is_ranked:
        return _ranked(beliefs, wanted, is_target & ~is_decided, has_checks=not conditions)

    width = corpus.last_ids()[0] + 1
    bags = np.flatnonzero(_mask(owners[is_target], width))
    is_open = _mask(owners[is_target & ~is_decided], width)
    if wanted.split:
        bags = bags[_mask(corpus.bags_in(wanted.split), width)[bags]]
    if run:
        rows = rows_of(run.outputs.bags, bags)
        bags = bags[ranking(np.where(rows >= 0, run.outputs.bags["priority"][rows], -1))]
    return Queue(bags, np.flatnonzero(is_target) if conditions else None, ~is_open[bags], beliefs=beliefs)


def _mask(ids: np.ndarray, length: int) -> np.ndarray:
    mask = np.zeros(length, dtype=bool)
    mask[ids[ids < length]] = True
    return mask


def _ranked(beliefs: Beliefs, wanted: Filter, undecided: np.ndarray, has_checks: bool) -> Queue:
    """Undecided sentences, most suspect first. A narrowed queue has no random checks: they would not be random."""
    signals = beliefs.signals
    is_open = signals.open_rows(undecided, wanted.split)
    checks: Checks = "none"
    if has_checks:
        checks = "only" if wanted.view == "audit" else "mixed"
    ranked = list(ranked_rows(beliefs, is_open, wanted.split, checks=checks, limit=AHEAD))
    rows = np.array([row for row, _ in ranked], dtype=np.int64)
    check_rows = [row for row, is_check in ranked if is_check]
    return Queue(
        bags=signals.sentences["bag"][rows],
        targets=None,
        done=np.zeros(len(rows), dtype=bool),
        stops=signals.ids[rows],
        audits=frozenset(signals.ids[check_rows].tolist()),
        beliefs=beliefs,
        beyond=int(np.count_nonzero(is_open)) - len(rows),
    )


def _of_candidates(project: Project, decided: np.ndarray) -> Queue:
    candidates = load_candidates(project)
    if not candidates:
        raise BagwiseError("There are no candidates yet. Choose Models, then Define a relation from examples.")
    ids, bags = project.corpus.match_sentences(candidates.sentences)
    ranks = {id_: n for n, id_ in enumerate(candidates.sentences)}
    order = np.argsort([ranks[id_] for id_ in ids.tolist()]).astype(int)
    is_decided: np.ndarray = decided[ids]
    is_open: np.ndarray = ~is_decided[order]
    order = order[is_open]
    return Queue(bags[order], None, np.zeros(len(order), dtype=bool), ids[order], candidates=candidates)


def _marked(run: Run | None, view: View) -> np.ndarray:
    if run is None:
        return np.zeros(0, dtype=np.int64)
    outputs = run.outputs
    marked = outputs.items["relabelled"] if view == "relabelled" else outputs.items["flag"] >= Flag.NOISY
    return outputs.sentences["id"][outputs.items["sentence"][marked]]
