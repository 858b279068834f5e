"""A bag as it is shown: its sentences in order, with their decisions and a run's view of them."""

from functools import cache
from typing import Literal

import numpy as np

from core.domain.records import Bag, Decision, Sentence
from core.metrics.ranked import ranking
from core.review.queue import Queue
from core.runs.opinions import Opinion, opinion
from core.store.consensus import is_adjudicating, is_disputed
from core.store.entries import person_of
from core.store.outputs import rows_of
from core.store.project import Project
from core.store.runs import Run

Order = Literal["suspicion", "attention", "file"]
PAGE = 24
HEATMAP_RELATIONS = 6


class OpenBag:
    """One bag in display order. It holds ids and numbers, and fetches texts a page at a time."""

    def __init__(
        self,
        project: Project,
        run: Run | None,
        bag: Bag,
        queue: Queue,
        order: Order,
        relation: str | None,
        blind: int | None = None,
        annotator: str | None = None,
    ) -> None:
        """`blind` names the one sentence to show, with nothing that a model or an earlier look said of it."""
        self._corpus = project.corpus
        self.run = None if blind else run
        self.bag = bag
        self.keys = project.corpus.members(bag.id)
        self.is_blind = bool(blind)
        run = self.run
        annotator = annotator or project.annotator
        self.is_adjudicating = is_adjudicating(annotator)
        self.decisions: dict[str, Decision] = {}
        """The annotator's own."""
        self.others: dict[str, list[Decision]] = {}
        """Other people's, and those that the annotator made otherwise in another copy."""
        for key, said in project.decisions.everyone_on_pair(bag.pair).items():
            self._sort_out(key, said, person_of(annotator))
        if blind:
            self.others = {}
            self.keys = {blind: self.keys[blind]}
        self._sentences: dict[int, Sentence] = {}
        self._opinion = cache(opinion)
        ids = np.fromiter(self.keys, dtype=np.int64)
        rows = rows_of(run.outputs.sentences, ids) if run else np.full(len(ids), -1)
        self.relations, attention = self._attention(rows, relation)
        self.relation = relation if relation in self.relations else next(iter(self.relations), None)
        """The relation that the attention bars answer."""
        doubts = queue.beliefs.suspicion_of(ids) if queue.beliefs else None
        if doubts is not None and any(self.others.values()):  # the learner has learned from the others' choices
            doubts = np.where([bool(self.others.get(key)) for key in self.keys.values()], 0, doubts)
        targets = queue.is_target(ids)
        rank = np.zeros(len(ids))
        if order == "attention" and self.relation:
            rank = attention[:, self.relations.index(self.relation)]
        elif order == "suspicion":
            rank = 2.0 * targets + (self._suspicion(rows) if doubts is None else doubts)
        shown = ranking(rank)
        self.ids = ids[shown]
        self.rows = rows[shown]
        self.targets = targets[shown]
        self.attention = attention[shown]
        self.doubts = None if doubts is None else doubts[shown]
        """The learner's probability that each sentence has a wrong label."""
        self.peaks = np.maximum(attention.max(0), 1e-12)

    def _sort_out(self, key: str, said: list[Decision], person: str) -> None:
        if len(said) == 1 and not self.is_blind and person_of(said[0].annotator) == person:  # nearly always
            self.decisions[key] = said[0]
            return
        own = [each for each in said if person_of(each.annotator) == person]
        blind = [each for each in own if each.mode == "blind"]
        sighted = [each for each in own if each.mode != "blind"]
        shown = blind if self.is_blind else sighted or blind
        self.others[key] = [each for each in said if person_of(each.annotator) != person]
        if self.is_adjudicating and is_disputed(said):  # an adjudication that was contradicted has to be made again
            self.others[key] += own
        elif shown:
            self.decisions[key] = shown[-1]
            self.others[key] += shown[:-1]

    def _attention(self, rows: np.ndarray, wanted: str | None) -> tuple[list[str], np.ndarray]:
        """The bag's labels and its best-scoring relations, with each sentence's weight for each."""
        run = self.run
        if not run or not run.outputs.has_attention or rows.max() < 0:
            return [], np.zeros((len(rows), 0))
        scores = run.outputs.scores[run.outputs.sentences["bag"][rows.max()]]
        best = [run.relations[r] for r in ranking(scores) if run.relations[r] not in run.info.unchecked]
        names = list(dict.fromkeys([*(name for name in self.bag.labels if name in run.relations), *best]))
        names = names[:HEATMAP_RELATIONS]
        if wanted and wanted in run.relations and wanted not in names:
            names = [*names[: HEATMAP_RELATIONS - 1], wanted]
        weights = run.outputs.attention[rows[:, None], [run.relations.index(name) for name in names]]
        return names, np.where(rows[:, None] >= 0, weights, 0)

    def _suspicion(self, rows: np.ndarray) -> np.ndarray:
        if not self.run:
            return np.zeros(len(rows))
        sentences = self.run.outputs.sentences[rows]
        suspicion = self.run.outputs.items["suspicion"]
        worst = [
            suspicion[sentences["first_item"] + np.minimum(n, sentences["items"] - 1)]
            for n in range(sentences["items"].max())
        ]
        return np.where(rows >= 0, np.max(worst, axis=0), 0)

    def __len__(self) -> int:
        return len(self.ids)

    def sentence(self, place: int) -> Sentence:
        if int(self.ids[place]) not in self._sentences:
            first = place - place % PAGE
            self._sentences |= self._corpus.sentences(self.ids[first : first + PAGE].tolist())
        return self._sentences[int(self.ids[place])]

    def opinion(self, place: int) -> Opinion | None:
        return self._opinion(self.run, int(self.rows[place])) if self.run and self.rows[place] >= 0 else None

    def decision(self, place: int) -> Decision | None:
        return self.decisions.get(self.keys[int(self.ids[place])])

    def others_on(self, place: int) -> list[Decision]:
        return self.others.get(self.keys[int(self.ids[place])], [])

    def hides(self, place: int) -> bool:
        """Whether others have decided a sentence and this annotator has not. Nothing may then tell what they chose."""
        return bool(self.others_on(place)) and not self.decision(place) and not self.is_adjudicating

    def waiting(self) -> np.ndarray:
        """The places of the targets that are still undecided."""
        places = np.flatnonzero(self.targets)
        return places[[self.keys[id_] not in self.decisions for id_ in self.ids[places].tolist()]]

    def place_of(self, sentence: int | None) -> int | None:
        return next(iter(np.flatnonzero(self.ids == sentence).tolist()), None)
