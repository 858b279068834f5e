"""Seeded simulations: how often 95% intervals cover the truth, and how many verdicts pooling saves.

python -m benchmarks.judging
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import CORPORA, import_corpus, table
from core import api
from core.evaluation.judging.pool import Fact, Plan, Pool, make_pool
from core.evaluation.judging.results import results
from core.metrics.bootstrap import interval, intervals, resample_metrics
from core.metrics.ranked import Ranked
from core.store.marks import RIGHT, WRONG
from core.store.project import Project

TRIALS = 1000


def sample_coverage(top: int, sample: int, first: float, last: float) -> float:
    """The chance that a fact is right falls from `first` to `last` down the list."""
    rng, facts, covered = np.random.default_rng(0), [Fact(str(n), "r", n, False) for n in range(top)], 0
    for seed in range(TRIALS):
        pool, right = (
            Pool(Plan(("run",), top, "sample", sample, seed), [facts]),
            rng.random(top) < np.linspace(first, last, top),
        )
        asked = [pool.facts[number] for number in pool.to_judge(pool.marks({}))]
        marks = pool.marks({fact.key: RIGHT if right[fact.bag] else WRONG for fact in asked})
        _, low, high = results(pool, marks)["run"].estimates[str(top)]
        covered += low <= right.mean() <= high
    return covered / TRIALS


def two_runs(rng: np.random.Generator, bags: int, relations: int = 6) -> list[Ranked]:
    """Two related models of unequal skill, on bags of which a third hold a relation."""
    truth = np.eye(relations, dtype=bool)[np.where(rng.random(bags) < 1 / 3, rng.integers(1, relations, size=bags), 0)]
    shared = rng.standard_normal(truth.shape)
    odds = [np.exp(skill * truth + shared + rng.standard_normal(truth.shape) / 2) for skill in (2.2, 2.0)]
    return [Ranked(each / each.sum(1, keepdims=True), truth) for each in odds]


def bootstrap_coverage(bags: int = 2000) -> list[tuple[str, str, str]]:
    """The truth is each metric's mean over all the simulated test sets."""
    rng, values, bounds = np.random.default_rng(0), [], []
    for _ in range(TRIALS):
        runs = two_runs(rng, bags)
        a, b = (np.array(list(run.metrics().named().values())) for run in runs)
        x, y = resample_metrics(runs)
        values.append([a, a - b])
        bounds.append([list(intervals(runs[0].metrics().named(), x).values()), list(map(interval, a - b, x - y))])
    truth, (low, high) = np.mean(values, axis=0), np.moveaxis(bounds, 3, 0)
    covered = ((low <= truth) & (truth <= high)).mean(0)
    return [(name, f"{one:.1%}", f"{gap:.1%}") for name, one, gap in zip(runs[0].metrics().named(), *covered)]


def verdicts_needed(project: Path) -> tuple[str, ...]:
    """Four seeds of `pcnn-att`. The simulated judge confirms the knowledge base, and a third of what it lacks."""
    names = tuple(api.train(project, "pcnn-att", seed=seed).run for seed in range(4))
    with Project(project) as opened:
        pool = make_pool(opened, Plan(names, 300, "separating"))
    rng, alone, needed = np.random.default_rng(0), sum(map(len, pool.lists)), []
    for _ in range(20):
        marks = pool.marks({})
        while pool.contested(marks):
            asked = pool.to_judge(marks)[0]
            marks[asked] = RIGHT if pool.facts[asked].in_knowledge_base or rng.random() < 1 / 3 else WRONG
        needed.append((marks != "").sum())
    return f"{alone:,}", *(f"{count:.0f} ({count / alone:.0%})" for count in (len(pool.facts), np.mean(needed)))


def main() -> None:
    designs = (1000, 200, 0.9, 0.4), (2000, 100, 0.8, 0.2), (1000, 300, 0.98, 0.8)
    rows = [(f"{k} of {top:,}", f"{a} to {b}", f"{sample_coverage(top, k, a, b):.1%}") for top, k, a, b in designs]
    table(("Stratified sample", "Precision along the list", "Coverage"), rows)
    table(("Bootstrap", "Coverage, one run", "Coverage, paired difference"), bootstrap_coverage())
    with tempfile.TemporaryDirectory() as scratch:
        rows = [(name, *verdicts_needed(import_corpus(name, Path(scratch) / name))) for name in CORPORA]
    table(("Verdicts for four runs to depth 300", "Each alone", "Pooled", "Separating order, until settled"), rows)


if __name__ == "__main__":
    main()
