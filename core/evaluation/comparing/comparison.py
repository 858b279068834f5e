"""Several runs scored on the same bags, with everything that the window and the report show of them."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from core.domain.errors import BagwiseError
from core.domain.plurals import counted
from core.evaluation.comparing import slices
from core.evaluation.comparing.evidence import Difference, Group, data_notices, differences, group_seeds
from core.evaluation.comparing.overlays import read_overlays
from core.evaluation.comparing.request import Request
from core.evaluation.scoring import Evaluation, evaluation_of
from core.evaluation.truth import require_facts, truth_for
from core.metrics.bootstrap import RESAMPLES, SEED, intervals, resample_metrics
from core.metrics.ranked import CUTOFFS, Ranked, ranking
from core.runs.dataset import SAMPLE_SEED
from core.runs.learnt import training_data
from core.store.outputs import rows_of
from core.store.project import Project
from core.store.runs import Run

BAG_PROTOCOLS = ("ONE", "TWO", "ALL")
Precisions = dict[str, dict[str, float | None]]


class CompareResult(Struct, frozen=True):
    protocol: str
    runs: dict[str, Evaluation]
    intervals: dict[str, dict[str, tuple[float, float] | None]]
    p_at_by_sentences: dict[str, Precisions]
    groups: list[Group]
    differences: list[Difference]
    slices: dict[str, list[dict[str, object]]]
    notices: list[str]
    held_out: bool
    left_out: int


class Confusion(NamedTuple):
    columns: np.ndarray
    """The relations that occur, as columns of the truth."""
    counts: np.ndarray
    """[label, prediction]."""


class Comparison:
    """Runs are numbered as in the request, and bags by their row in `truth`."""

    def __init__(self, project: Project, request: Request) -> None:
        if not request.runs or len(set(request.runs)) < len(request.runs):
            raise BagwiseError("Choose the runs to compare, each once.")
        self.project = project
        self.request = request
        self.names = request.runs
        self.runs = [project.runs.get(name) for name in request.runs]
        self.overlays = [overlay for folder in request.overlays for overlay in read_overlays(Path(folder))]
        truth = truth_for(project, self.runs, request.split, request.against, include_seen=request.include_seen)
        self.truth = require_facts(truth)
        self._data = {run.name: training_data(project, run) for run in self.runs if not run.is_imported}
        self.ranked = [truth.ranked(run) for run in self.runs]
        self.evaluations = [evaluation_of(run, truth, ranked) for run, ranked in zip(self.runs, self.ranked)]
        self.predictions = [ranked.predictions() for ranked in self.ranked]
        self.right = [ranked.is_right(predicted) for ranked, predicted in zip(self.ranked, self.predictions)]
        self.curves = [ranked.curve() for ranked in self.ranked]
        self.by_sentences = [self._by_sentences(run, ranked) for run, ranked in zip(self.runs, self.ranked)]

        resampled = resample_metrics(self.ranked)
        figures = [evaluation.named() for evaluation in self.evaluations]
        self.intervals = list(map(intervals, figures, resampled))
        self.groups = group_seeds(self.runs, figures, self._data)
        self.differences = differences(self.groups, dict(zip(self.names, resampled)))
        self.slices = [self._measured(slicing) for slicing in slices.standard_slicings(project, truth, self.runs)]
        self.slices += map(self.search, request.searches)
        self._orders: dict[tuple[int, int], np.ndarray] = {}
        self._disagreement_order(0, len(self.runs) - 1)  # the pair that the window opens on

    @property
    def protocol(self) -> str:
        return (
            f"{self.truth.protocol} ({counted(len(self.truth.bags), 'bag')}, {counted(self.ranked[0].facts, 'fact')})"
        )

    @property
    def method(self) -> str:
        return (
            f"95% intervals are from {RESAMPLES:,} paired resamples of the bags, seed {SEED} (one run's P@N: Wilson's)."
        )

    @property
    def sampling(self) -> str:
        return f"Bags of two or more sentences, scored from one, two or all of them, drawn with seed {SAMPLE_SEED}."

    @property
    def notices(self) -> list[str]:
        notices = [notice for evaluation in self.evaluations for notice in evaluation.notices]
        return [*data_notices(self.runs, self._data), *dict.fromkeys(notices)]

    def _measured(self, slicing: slices.Slicing) -> tuple[slices.Slicing, list[slices.Slice]]:
        return slicing, slices.measure(slicing, self.truth, self.ranked)

    def search(self, query: str) -> tuple[slices.Slicing, list[slices.Slice]]:
        return self._measured(slices.search_slicing(self.project, self.truth, query))

    def add_search(self, query: str, measured: tuple[slices.Slicing, list[slices.Slice]]) -> None:
        """Keep what `search` measured, so that an export has it too."""
        if query not in self.request.searches:
            self.request = replace(self.request, searches=(*self.request.searches, query))
            self.slices.append(measured)

    def _by_sentences(self, run: Run, ranked: Ranked) -> Precisions:
        """Lin et al.'s P@N. A run with scores for whole bags only has no ONE or TWO."""
        outputs = run.outputs
        rows = rows_of(run.outputs.bags, self.truth.bags)
        several = np.bincount(outputs.sentences["bag"]) > 1
        chosen = np.flatnonzero(several[rows] & (rows >= 0))
        places = (several.cumsum() - 1)[rows[chosen]]
        matrices = [self.truth.aligned(run, scores, places) if scores.size else None for scores in outputs.sampled]
        matrices.append(ranked.scores[chosen])
        precisions: Precisions = {}
        for name, scores in zip(BAG_PROTOCOLS, matrices):
            if scores is None or not len(chosen):
                precisions[name] = {str(n): None for n in CUTOFFS}
            else:
                sampled = Ranked(scores, self.truth.matrix[chosen])
                precisions[name] = {str(n): sampled.precision_at(n) for n in CUTOFFS}
        return precisions

    def labels_for(self, run: int) -> np.ndarray:
        """One label for each bag: the run's prediction if that is among its labels, else the first of them."""
        facts = self.truth.matrix[:, 1:]
        return np.where(self.right[run], self.predictions[run], np.where(facts.any(1), facts.argmax(1) + 1, 0))

    def confusion(self, run: int) -> Confusion:
        width = len(self.truth.relations)
        cells = self.labels_for(run) * width + self.predictions[run]
        counts = np.bincount(cells, minlength=width**2).reshape(width, width)
        columns = np.flatnonzero(counts.sum(0) + counts.sum(1))
        columns = columns[ranking(self.truth.matrix.sum(0)[columns])]
        return Confusion(columns, counts[np.ix_(columns, columns)])

    def confused(self, run: int, label: int, prediction: int) -> np.ndarray:
        return np.flatnonzero((self.labels_for(run) == label) & (self.predictions[run] == prediction))

    def by_disagreement(self, rows: np.ndarray, first: int, second: int) -> np.ndarray:
        """These bags, with those where just one of two runs is right first, and the widest gaps in score next."""
        order = self._disagreement_order(first, second)
        return order[np.isin(order, rows)]

    def _disagreement_order(self, first: int, second: int) -> np.ndarray:
        if (first, second) not in self._orders:
            gaps = np.fmax.reduce(np.abs(self.ranked[first].scores - self.ranked[second].scores), axis=1)
            self._orders[first, second] = np.lexsort((-gaps, self.right[first] == self.right[second]))
        return self._orders[first, second]

    def disagreements(self, first: int, second: int) -> np.ndarray:
        return self.by_disagreement(np.flatnonzero(self.predictions[first] != self.predictions[second]), first, second)

    def tagged(self) -> dict[tuple[int, int], str]:
        """The tag on each (run, bag) that has one. Tags can change, so they are read each time."""
        tags = {key: tag for key, tag in self.project.tags.all().items() if key[1] in self.names}
        pairs = {pair for pair, _ in tags}
        bags: dict[str, int] = {}
        if self.truth.split == "dev":  # which may have been carved out of train
            bags |= self.project.corpus.bags_of_pairs(pairs, "train")
        bags |= self.project.corpus.bags_of_pairs(pairs, self.truth.split)
        rows = {pair: int(row) for pair, bag in bags.items() for row in np.flatnonzero(self.truth.bags == bag)}
        return {(self.names.index(run), rows[pair]): tag for (pair, run), tag in tags.items() if pair in rows}

    def tag_counts(self) -> dict[str, list[int]]:
        counts = Counter((tag, run) for (run, _), tag in self.tagged().items())
        table = {tag: [counts[tag, run] for run in range(len(self.runs))] for tag, _ in counts}
        return dict(sorted(table.items(), key=lambda item: -sum(item[1])))

    def _described(self, part: slices.Slice) -> dict[str, object]:
        return {"slice": part.name, "facts": part.facts, "auc": dict(zip(self.names, part.auc))}

    def result(self) -> CompareResult:
        return CompareResult(
            protocol=f"{self.protocol}. {self.method} ONE, TWO and ALL: {self.sampling}",
            runs=dict(zip(self.names, self.evaluations)),
            intervals=dict(zip(self.names, self.intervals)),
            p_at_by_sentences=dict(zip(self.names, self.by_sentences)),
            groups=self.groups,
            differences=self.differences,
            slices={slicing.title: list(map(self._described, parts)) for slicing, parts in self.slices},
            notices=self.notices,
            held_out=self.truth.coverage.is_held_out,
            left_out=self.truth.coverage.left_out,
        )
