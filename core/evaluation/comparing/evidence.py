"""Seeds grouped by configuration, and whether a difference between two configurations is more than chance."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations
from math import comb

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
lazy from scipy.special import stdtrit

from core.metrics.bootstrap import interval
from core.store.runs import DECISIONS, Run

Figures = dict[str, float | None]
DECIDING = ("AUC (trapezoid)", "P@300", "P@200", "P@100")
"""A winner is named on the first of these that both sides have."""


class Group(Struct, frozen=True):
    name: str
    runs: list[str]
    mean: Figures
    deviation: Figures
    """The standard deviation over seeds; None for a single run."""


class Difference(Struct, frozen=True):
    first: str
    second: str
    difference: Figures
    """First minus second."""
    intervals: dict[str, tuple[float, float] | None]
    """95%, from a paired bootstrap over bags."""
    winner: str | None
    verdict: str


def data_notices(runs: Sequence[Run], data: Mapping[str, Hashable]) -> list[str]:
    """Where runs differ in what they were trained on. `data` stands for each trained run's sentences and labels."""
    trained = [run for run in runs if run.name in data]
    kinds: dict[str, list[Hashable]] = {
        "sentences or distant labels": [data[run.name] for run in trained],
        "decisions": [run.info.checksums[DECISIONS] for run in trained],
    }
    notices = []
    for kind, values in kinds.items():
        alike: dict[Hashable, list[str]] = {}
        for run, value in zip(trained, values):
            alike.setdefault(value, []).append(run.name)
        if len(alike) > 1:
            sides = " against ".join(", ".join(names) for names in alike.values())
            notices.append(f"The runs were trained on different data: their {kind} differ ({sides}).")
    return notices


def group_seeds(runs: Sequence[Run], figures: Sequence[Figures], data: Mapping[str, Hashable]) -> list[Group]:
    """Runs group if they differ in their seed alone. A repeated seed is no new evidence, and stands apart."""
    members: dict[object, list[int]] = {}
    seen = set()
    for number, run in enumerate(runs):
        info = run.info
        learnt_from = data.get(run.name), info.checksums[DECISIONS]
        configuration = info.model, replace(info.settings, seed=0), info.status, learnt_from
        identity = configuration, number if run.is_imported else info.settings.seed
        members.setdefault(number if identity in seen else configuration, []).append(number)
        seen.add(identity)
    groups: list[Group] = []
    for numbers in members.values():
        first = runs[numbers[0]]
        name = first.name if len(numbers) == 1 else first.info.model
        if len(numbers) > 1 and sum(run.info.model == name or run.name == name for run in runs) > len(numbers):
            name = f"{name} (as {first.name})"
        values = {key: np.array([figures[n][key] for n in numbers], dtype=float) for key in figures[0]}
        mean = {key: None if np.isnan(v).any() else float(v.mean()) for key, v in values.items()}
        deviation = {
            key: float(v.std(ddof=1)) if len(v) > 1 and mean[key] is not None else None for key, v in values.items()
        }
        groups.append(Group(name, [runs[n].name for n in numbers], mean, deviation))
    return groups


def differences(groups: list[Group], resampled: dict[str, np.ndarray]) -> list[Difference]:
    """`resampled` has each run's [metric, resample]. Naming winners among many pairs takes stricter evidence."""
    level = 1 - 0.05 / max(comb(len(groups), 2), 1)
    return [_difference(first, second, resampled, level) for first, second in combinations(groups, 2)]


def _difference(first: Group, second: Group, resampled: dict[str, np.ndarray], level: float) -> Difference:
    first_draws = np.mean([resampled[name] for name in first.runs], axis=0)
    second_draws = np.mean([resampled[name] for name in second.runs], axis=0)
    paired = dict(zip(first.mean, first_draws - second_draws))
    gaps: dict[str, float] = {}
    for key, own in first.mean.items():
        other = second.mean[key]
        if own is not None and other is not None:
            gaps[key] = own - other
    winner, verdict = _verdict(first, second, gaps, paired, level)
    return Difference(
        first=first.name,
        second=second.name,
        difference={key: gaps.get(key) for key in first.mean},
        intervals={key: interval(gaps[key], paired[key]) if key in gaps else None for key in first.mean},
        winner=winner,
        verdict=verdict,
    )


def _verdict(
    first: Group, second: Group, gaps: dict[str, float], paired: dict[str, np.ndarray], level: float
) -> tuple[str | None, str]:
    """The winner, if there is one, and a sentence that says why."""
    no_winner = f"No winner between {first.name} and {second.name}"
    key = next((key for key in DECIDING if key in gaps), None)
    if key is None:
        return None, f"{no_winner}: they have no metric in common."
    gap = gaps[key]
    low, high = interval(gap, paired[key], level)
    if low <= 0 <= high:
        return None, f"{no_winner}: the difference in {key}, {abs(gap):.3f}, is within what resampling the bags gives."
    if abs(gap) <= _seed_margin(first, second, key, level):
        return None, f"{no_winner}: the difference in {key}, {abs(gap):.3f}, is within the spread of the seeds."
    winner, loser = (first.name, second.name) if gap > 0 else (second.name, first.name)
    has_seeds = len(first.runs) + len(second.runs) > 2
    seeds = "and of the seeds" if has_seeds else "(one seed each, so this is about these two runs only)"
    return winner, f"{winner} beats {loser} by {abs(gap):.3f} in {key}, beyond the spread of the bags {seeds}."


def _seed_margin(first: Group, second: Group, key: str, level: float) -> float:
    """Half of Welch's interval. A single run is taken to vary as the other side's seeds do."""
    sizes = np.array([len(first.runs), len(second.runs)])
    variances = np.array([(group.deviation[key] or 0.0) ** 2 for group in (first, second)])
    if not variances.any():
        return 0.0
    errors = np.where(sizes > 1, variances, variances.max()) / sizes
    freedom = errors.sum() ** 2 / (errors**2 / (sizes - 1)).sum() if sizes.min() > 1 else sizes.max() - 1
    return float(stdtrit(freedom, (1 + level) / 2) * np.sqrt(errors.sum()))
