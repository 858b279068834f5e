"""AUC within parts of the data: by relation, by kind of bag, and by search."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from core.domain.labels import spoken
from core.evaluation.truth import Truth
from core.metrics.ranked import Ranked, trapezoid
from core.store.outputs import rows_of
from core.store.project import Project
from core.store.runs import Run


class Slicing(NamedTuple):
    """A division of the bags, or of the relations, into named parts."""

    title: str
    names: list[str]
    axis: Literal["bags", "relations"]
    parts: np.ndarray
    """The part of each row or column of the truth."""


class Slice(NamedTuple):
    name: str
    part: int
    facts: int
    auc: list[float | None]
    """For each run."""


def _banded(title: str, axis: Literal["bags", "relations"], values: np.ndarray, starts: Sequence[int]) -> Slicing:
    names = [f"{low:,}" if high == low + 1 else f"{low:,}–{high - 1:,}" for low, high in pairwise(starts)]
    return Slicing(
        title, [*names, f"{starts[-1]:,} or more"], axis, (np.searchsorted(starts, values, "right") - 1).clip(0)
    )


def standard_slicings(project: Project, truth: Truth, runs: Sequence[Run]) -> list[Slicing]:
    """A bag's sentence length is its mean, and its entity distance its smallest, both in tokens."""
    outputs = max(runs, key=lambda run: run.revision).outputs
    owners = outputs.sentences["bag"]
    rows = rows_of(outputs.bags, truth.bags)
    sizes = np.bincount(owners)
    nearest = np.full(len(outputs.bags), 2**30)
    np.minimum.at(nearest, owners, outputs.sentences["distance"])
    counts = project.corpus.summary().relations
    trained = np.array([counts.get(name, {}).get("train", 0) for name in truth.relations])
    return [
        Slicing("Relation", list(map(spoken, truth.relations)), "relations", np.arange(len(truth.relations))),
        _banded("Bag size", "bags", sizes[rows], (1, 2, 3, 5, 10, 20)),
        _banded(
            "Sentence length",
            "bags",
            (np.bincount(owners, outputs.sentences["tokens"]) / sizes)[rows],
            (1, 20, 30, 40, 60),
        ),
        _banded("Entity distance", "bags", nearest[rows], (0, 3, 6, 11, 21)),
        _banded("Relation frequency in train", "relations", trained, (0, 10, 100, 1000, 10_000)),
    ]


def search_slicing(project: Project, truth: Truth, query: str) -> Slicing:
    matches = np.isin(truth.bags, project.corpus.match_words(query).bags)
    return Slicing(f"Search: {query}", ["a sentence matches", "none matches"], "bags", (~matches).astype(int))


def measure(slicing: Slicing, truth: Truth, runs: Sequence[Ranked]) -> list[Slice]:
    """The parts that have a true fact. Each run's ranking is filtered, never sorted again."""
    facts = truth.matrix[:, 1:]
    count = len(slicing.names)
    parts = slicing.parts.astype(np.uint8 if count < 256 else np.uint16)
    of_cell = np.broadcast_to(parts[:, None] if slicing.axis == "bags" else parts[1:], facts.shape).ravel()
    totals = np.bincount(of_cell[facts.ravel()], minlength=count).tolist()
    areas = []
    for ranked in runs:
        of_place = of_cell[ranked.order[: ranked.ranks.max(initial=0)]]
        sizes = np.bincount(of_place, minlength=count)
        places = np.split(np.argsort(of_place, kind="stable"), sizes.cumsum()[:-1])
        hits = ranked.ranks - 1
        of_hit = of_place[hits]
        ranks = [np.searchsorted(places[part], hits[of_hit == part]) + 1 for part in range(count)]
        areas.append(
            [trapezoid(own, total) if total and not ranked.top_only else None for own, total in zip(ranks, totals)]
        )
    slices = [
        Slice(name, part, totals[part], [of_run[part] for of_run in areas])
        for part, name in enumerate(slicing.names)
        if totals[part]
    ]
    return sorted(slices, key=lambda part: -part.facts) if slicing.title == "Relation" else slices


def rows_in(slicing: Slicing, part: int, truth: Truth) -> np.ndarray:
    """The bags of a part; for a part of the relations, those where one of them is true."""
    chosen = slicing.parts == part
    return np.flatnonzero(chosen if slicing.axis == "bags" else truth.matrix[:, 1:][:, chosen[1:]].any(1))
