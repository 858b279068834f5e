"""The pool of several runs' top facts, and the order in which to ask about them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from itertools import combinations, pairwise
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from core.domain.errors import BagwiseError
from core.domain.records import SPLITS
from core.evaluation.held_out import AS_GIVEN, Coverage
from core.evaluation.truth import truth_for
from core.metrics.ranked import Ranked
from core.metrics.sampling import allocate
from core.store.consensus import adjudicating
from core.store.marks import RIGHT, WRONG, Key
from core.store.project import Project

Order = Literal["shuffled", "separating", "sample", "second", "disputed"]
LADDER = (100, 200, 300, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000)
MAX_TOP = 100_000


class Plan(Struct, frozen=True):
    runs: tuple[str, ...] = ()
    top: int = 300
    order: Order = "shuffled"
    sample: int = 200
    """About how many facts of each run a stratified sample takes."""
    seed: int = 0
    split: str | None = None
    include_seen: bool = False
    """Also pool facts whose pair or text a run learnt from."""


class Fact(NamedTuple):
    pair: str
    relation: str
    bag: int
    in_knowledge_base: bool

    @property
    def key(self) -> Key:
        return self.pair, self.relation


class Pool:
    """Distinct facts in a shuffled order, and each run's ranking as indices into them.

    A fact's place comes from the seed and the fact alone. So it reveals nothing, it survives adding a run,
    and the runs' samples overlap as far as their lists do.
    """

    def __init__(
        self,
        plan: Plan,
        lists: Sequence[Sequence[Fact]],
        coverage: Coverage = AS_GIVEN,
        more: Sequence[Fact] = (),
    ) -> None:
        def draw(fact: Fact) -> bytes:
            return blake2b(f"{plan.seed}\x1f{fact.pair}\x1f{fact.relation}".encode(), digest_size=8).digest()

        self.plan = plan
        self.coverage = coverage
        self.facts = sorted({fact.key: fact for facts in (more, *lists) for fact in facts}.values(), key=draw)
        self.index = {fact.key: number for number, fact in enumerate(self.facts)}
        self.lists = [np.array([self.index[fact.key] for fact in facts], dtype=int) for facts in lists]
        self.members = np.zeros((len(lists), len(self.facts)), dtype=bool)
        for run, facts in enumerate(self.lists):
            self.members[run, facts] = True

    def marks(self, verdicts: Mapping[Key, str]) -> np.ndarray:
        """Each fact's verdict, or "" while it has none."""
        marks = np.full(len(self.facts), "", dtype="<U6")
        for key, verdict in verdicts.items():
            if key in self.index:
                marks[self.index[key]] = verdict
        return marks

    def strata(self, run: int) -> list[np.ndarray]:
        """A run's facts by band of ranks, each in the shuffled order, so that any prefix is a random sample."""
        facts = self.lists[run]
        edges = [0, *(n for n in LADDER if n < len(facts)), len(facts)]
        return [np.sort(facts[start:end]) for start, end in pairwise(edges) if end > start]

    def lead(self, marks: np.ndarray, first: int, second: int) -> tuple[float, float]:
        """The least and the most by which one run's final precision can exceed another's."""
        first_size = max(len(self.lists[first]), 1)
        second_size = max(len(self.lists[second]), 1)
        # What each fact adds to the lead if it is right, in whole numbers so that ties are exact.
        worth = self.members[first].astype(int) * second_size - self.members[second].astype(int) * first_size
        scale = first_size * second_size
        known = worth[marks == RIGHT].sum()
        unknown = worth[(marks != RIGHT) & (marks != WRONG)]
        least = known + unknown[unknown < 0].sum()
        most = known + unknown[unknown > 0].sum()
        return least / scale, most / scale

    def contested(self, marks: np.ndarray) -> list[tuple[int, int]]:
        """The pairs of runs whose order more verdicts could still change."""
        leads = {pair: self.lead(marks, *pair) for pair in combinations(range(len(self.lists)), 2)}
        return [pair for pair, (low, high) in leads.items() if low <= 0 <= high and low < high]

    def to_judge(self, marks: np.ndarray) -> np.ndarray:
        """The unjudged facts that the plan asks for, next one first. It never looks at the knowledge base."""
        if self.plan.order == "sample":
            order = self._sample
        elif self.plan.order == "separating":
            need = np.zeros(len(self.facts))
            for first, second in self.contested(marks):
                need += self._worth_of_judging(first, second)
            order = np.argsort(-need, kind="stable")
        else:
            order = np.arange(len(self.facts))
        return order[marks[order] == ""]

    def _worth_of_judging(self, first: int, second: int) -> np.ndarray:
        """A fact that both runs have separates them only if their lists differ in length, and then but little."""
        in_just_one = self.members[first] ^ self.members[second]
        shared_worth = 0.0 if len(self.lists[first]) == len(self.lists[second]) else 0.01
        return in_just_one + shared_worth * self.members[first]

    def judge_of(self, project: Project) -> str:
        """The name that verdicts are given under."""
        return adjudicating(project.annotator) if self.plan.order == "disputed" else project.annotator

    def waiting(self, project: Project, marks: np.ndarray) -> np.ndarray:
        """`to_judge`; or, by the plan, the facts that only others have judged, or that people disagree on."""
        if self.plan.order == "disputed":
            return np.flatnonzero(self.marks(dict.fromkeys(project.verdicts.disputes(), RIGHT)) != "")
        if self.plan.order == "second":
            return np.flatnonzero((marks != "") & (self.marks(project.verdicts.by(project.annotator)) == ""))
        return self.to_judge(marks)

    @cached_property
    def _sample(self) -> np.ndarray:
        """The strata advance together, so that stopping early still leaves a sample of each."""
        due = np.full(len(self.facts), np.inf)
        for strata in filter(None, map(self.strata, range(len(self.lists)))):
            counts = allocate([len(stratum) for stratum in strata], self.plan.sample)
            for stratum, count in zip(strata, counts):
                drawn: np.ndarray = stratum[:count]
                turns: np.ndarray = np.arange(count) / count
                np.minimum.at(due, drawn, turns)
        # Whole rounds keep the shuffled order, so that a fact's turn does not give its band of ranks away.
        return np.argsort(np.floor(due * 4), kind="stable")[: np.isfinite(due).sum()]


def pool_of(project: Project, keys: Sequence[Key], plan: Plan) -> Pool:
    """Facts with no run behind them: a packet's, or all that are disputed."""
    pairs = {pair for pair, _ in keys}
    bags: dict[str, int] = {}
    for split in SPLITS:
        bags |= project.corpus.bags_of_pairs(pairs, split)
    facts = [Fact(pair, relation, bags[pair], in_knowledge_base=False) for pair, relation in keys if pair in bags]
    return Pool(plan, [facts])


def make_pool(project: Project, plan: Plan) -> Pool:
    if not plan.runs or len(set(plan.runs)) < len(plan.runs):
        raise BagwiseError("Choose at least one run, each once.")
    if not 1 <= plan.top <= MAX_TOP or plan.sample < 1:
        raise BagwiseError(f"The depth must be from 1 to {MAX_TOP:,}, and a sample at least 1.")
    runs = [project.runs.get(name) for name in plan.runs]
    truth = truth_for(project, runs, plan.split, "distant", include_seen=plan.include_seen)
    lists = []
    for run in runs:
        rows, columns = Ranked(truth.scores(run), truth.matrix).candidates(slice(plan.top))
        bags = project.corpus.bags(truth.bags[rows].tolist())
        top = zip(truth.bags[rows].tolist(), columns.tolist(), truth.matrix[rows, columns].tolist())
        lists.append([Fact(bags[bag].pair, truth.relations[column], bag, known) for bag, column, known in top])
    if plan.order == "disputed":  # every dispute, whether or not these runs have its fact
        return Pool(plan, lists, truth.coverage, pool_of(project, list(project.verdicts.disputes()), plan).facts)
    return Pool(plan, lists, truth.coverage)
