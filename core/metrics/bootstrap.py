"""Paired bootstrap over bags. A resample is a weight for each bag, so no run is ever sorted again."""

from collections.abc import Mapping, Sequence

import numpy as np
lazy from scipy import sparse

from core.metrics.ranked import CUTOFFS, Ranked
from core.metrics.sampling import wilson

RESAMPLES = 1000
SEED = 0
AUC_ROW = 0
"""Its place among the resampled metrics."""
WEIGHTS_AT_ONCE = 3_000_000
EXACT_DEPTH = 300_000
"""Past this rank, wrong candidates count at their expected weight. So many average out to within a per cent."""


class _Resampler:
    def __init__(self, ranked: Ranked) -> None:
        bags = len(ranked.scores)
        ranks = ranked.ranks
        self.hit_bags, _ = ranked.candidates(ranks - 1)
        # Row i of `misses` counts, by bag, the wrong candidates between hit i - 1 and hit i.
        depth = min(int(ranks.max(initial=0)), EXACT_DEPTH)
        wrong = np.setdiff1d(np.arange(depth), ranks - 1, assume_unique=True)
        next_hits = np.searchsorted(ranks - 1, wrong)
        wrong_bags, _ = ranked.candidates(wrong)
        self.misses = sparse.csr_array((np.ones(len(wrong), np.float32), (next_hits, wrong_bags)), (len(ranks), bags))
        all_misses = np.diff(ranks, prepend=0) - 1
        self.deep_misses = (all_misses - np.bincount(next_hits, minlength=len(ranks))).astype(np.float32)
        counts = ranked.counts()
        self.counts = [
            sparse.csr_array(marks.T).astype(np.float32) for marks in (counts.right, counts.claimed, counts.true)
        ]
        self.averaged = counts.averaged
        self.answers = np.array([counts.correct, counts.asked], dtype=np.float32)
        self.facts = ranked.truth[:, 1:].sum(1, dtype=np.float32)

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        """[bag, resample] weights give [metric, resample], in the order of `Metrics.named`."""
        right, claimed, true = (counts @ weights for counts in self.counts)
        total = np.maximum(self.facts @ weights, 1)
        own = weights[self.hit_bags]
        hits = own.cumsum(0)
        ranks = (self.misses @ weights + self.deep_misses[:, None] + own).cumsum(0)
        precision = hits / np.maximum(ranks, 1)
        before = (hits - own) / np.maximum(ranks - own, 1)
        leads = (ranks == own) & (own > 0)  # the very first candidate adds no area
        area = (own * (precision + np.where(leads, 1, before)) / 2).sum(0) - leads.any(0)
        auc = area / total
        average_precision = (own * precision).sum(0) / total
        max_f1 = (2 * hits / (ranks + total)).max(0, initial=0)
        p_at = [(n - ranks[: 3 * n] + own[: 3 * n]).clip(0, own[: 3 * n]).sum(0) / n for n in CUTOFFS]
        micro_f1 = 2 * right.sum(0) / np.maximum(claimed.sum(0) + true.sum(0), 1)
        macro_f1 = (2 * right / np.maximum(claimed + true, 1))[self.averaged].mean(0)
        correct, asked = self.answers @ weights
        return np.stack([auc, average_precision, max_f1, *p_at, micro_f1, macro_f1, correct / asked])


def resample_metrics(runs: Sequence[Ranked], resamples: int = RESAMPLES) -> np.ndarray:
    """[run, metric, resample]. Every run sees the same resampled bags, so differences are paired."""
    rng = np.random.default_rng(SEED)
    bags = len(runs[0].scores)
    resamplers = [_Resampler(run) for run in runs]
    parts = []
    batches = min(max(resamples * bags // WEIGHTS_AT_ONCE, 1), resamples)
    for count in map(len, np.array_split(np.arange(resamples), batches)):
        weights = np.empty((count, bags), dtype=np.float32)
        for row in weights:
            row[:] = np.bincount(rng.integers(bags, size=bags), minlength=bags)
        weights = np.ascontiguousarray(weights.T)
        parts.append([resampler(weights) for resampler in resamplers])
    return np.concatenate(parts, axis=2)


def interval(value: float, resampled: np.ndarray, level: float = 0.95) -> tuple[float, float]:
    """The resamples' percentiles, moved so that their mean falls on the measured value."""
    low, high = np.quantile(resampled, [(1 - level) / 2, (1 + level) / 2]) - resampled.mean() + value
    return float(low), float(high)


def intervals(figures: Mapping[str, float | None], resampled: np.ndarray) -> dict[str, tuple[float, float] | None]:
    """One run's intervals. P@N gets Wilson's, since resampling cannot find a miss in a list that has none."""

    def bounds(name: str, value: float, draws: np.ndarray) -> tuple[float, float]:
        if name.startswith("P@"):  # at the size that the resamples' spread is worth, and never more than N
            return wilson(value, 1 / max(draws.var() / max(value * (1 - value), 0.01), 1 / int(name[2:])))
        low, high = interval(value, draws)
        return max(low, 0.0), min(high, 1.0)

    return {
        name: None if value is None else bounds(name, value, draws)
        for (name, value), draws in zip(figures.items(), resampled)
    }
