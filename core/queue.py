"""The review queue: which bags to show, in which order, and which of their sentences to stop at.

It is built from indexes and a run's arrays, and holds ids alone.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from msgspec import Struct

from core.analysis.metrics import ranking
from core.analysis.noise import Flag
from core.outputs import rows_of
from core.project import Project
from core.store.corpus import Matches
from core.store.runs import Run

View = Literal["flagged", "relabelled", "all", "decided", "unsure", "picked"]


class Filter(Struct, frozen=True):
    view: View = "flagged"
    split: str | None = None
    relation: str | None = None
    search: str = ""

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

    @classmethod
    def empty(cls) -> "Queue":
        return cls(np.zeros(0, dtype=np.int64), None, np.zeros(0, dtype=bool))

    def is_target(self, sentences: np.ndarray) -> np.ndarray:
        if self.targets is None or len(self.targets) == 0:
            return np.full(len(sentences), self.targets is None)
        return self.targets[np.searchsorted(self.targets, sentences).clip(max=len(self.targets) - 1)] == sentences

    def position(self, bag: int) -> int | None:
        found = np.flatnonzero(self.bags == bag)
        return int(found[0]) if len(found) else None


def build_queue(project: Project, run: Run | None, wanted: Filter, picked: Matches | None = None) -> Queue:
    """Without a run nothing is flagged, so the flagged view shows every bag.

    `picked` holds the sentences of the picked view, which were chosen in another workspace.
    """
    corpus = project.corpus
    decided = corpus.match_keys(project.decisions.keys())
    conditions = []
    if wanted.view == "picked" and picked:
        conditions.append(picked)
    elif wanted.view == "decided":
        conditions.append(decided)
    elif wanted.view == "unsure":
        conditions.append(corpus.match_keys(project.decisions.keys("unsure")))
    elif wanted.view == "relabelled" or (wanted.view == "flagged" and run):
        conditions.append(_marked(run, wanted.view))
    if wanted.relation:
        conditions.append(corpus.match_label(wanted.relation))
    if wanted.search.strip():
        conditions.append(corpus.match_words(wanted.search))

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
    bags = np.flatnonzero(included)
    if wanted.split:
        bags = bags[np.isin(bags, corpus.bags_in(wanted.split))]
    if run:
        rows = rows_of(run.outputs.bags, bags)
        bags = bags[ranking(np.where(rows >= 0, run.outputs.bags["priority"][rows], -1))]
    return Queue(bags, targets, (np.bincount(decided_bags, minlength=last_bag + 1) >= needed)[bags])


def _marked(run: Run | None, view: View) -> Matches:
    if run is None:
        return Matches(np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64))
    outputs = run.outputs
    marked = outputs.items["relabelled"] if view == "relabelled" else outputs.items["flag"] >= Flag.NOISY
    rows = outputs.items["sentence"][marked]
    rows = rows[np.diff(rows, prepend=-1) > 0]
    return Matches(outputs.sentences["id"][rows], outputs.bags["id"][outputs.sentences["bag"][rows]])
