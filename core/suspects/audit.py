"""Random checks mixed into the queue, and what they say of the wrong labels that remain."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np
from msgspec import Struct

from core.domain.records import Decision

EVERY, FEWEST, RECENT = 20, 5, 50
ALL = "all"


class Progress(Struct, frozen=True):
    """Counts of sentences. A hit is one whose distant labels the reviewer changed."""

    undecided: int
    found: int
    hit_rate: float | None
    """Over the decisions made one by one, less random checks and blind ones."""
    recent_hit_rate: float | None
    audits: int
    since_audit: int
    remaining: int | None
    """The estimated number of undecided sentences with a wrong label; None until there are enough checks."""
    interval: tuple[int, int] | None
    """95%."""


@lru_cache(1)
def _order(count: int) -> np.ndarray:
    return np.random.default_rng(1).permutation(count).astype(np.int32)


def shuffled(is_open: np.ndarray) -> np.ndarray:
    """The open rows in the order of the random checks. It never depends on the ranking."""
    return (order := _order(len(is_open)))[is_open[order]]


def with_audits(ranked: Iterable[int], random: Iterable[int], since: int) -> Iterator[tuple[int, bool]]:
    """Each sentence once, and whether it is a random check. The last check was `since` decisions ago."""
    seen: set[int] = set()
    by_rank, by_chance = ((row for row in rows if row not in seen) for rows in (ranked, random))
    while True:
        is_audit = (min(since, EVERY - 1) + len(seen)) % EVERY == EVERY - 1
        if (row := next(by_chance if is_audit else by_rank, None)) is None:
            return
        seen.add(row)
        yield row, is_audit


def progress(decisions: Sequence[Decision], size: int, scope: str) -> Progress:
    """`decisions` are those on the `size` sentences of a split or of the corpus, oldest first."""
    hits = np.array([decision.changed for decision in decisions], dtype=bool)
    usable = np.array([decision.choice.labels is not None for decision in decisions], dtype=bool)
    audits = np.flatnonzero(usable & np.array([d.audit in (ALL, scope) for d in decisions], dtype=bool))
    read = hits[usable & np.array([d.mode in ("single", "file") and not d.audit for d in decisions], dtype=bool)]
    rates = [
        float(part.mean()) if len(part) else None for part in (read, read[-RECENT:] if len(read) > RECENT else read[:0])
    ]
    left, since = size - len(decisions), hits[::-1].cumsum()[::-1]
    best, bounds = None, None
    if len(audits) >= FEWEST or not left:
        best, bounds = _remaining(left, size - audits, since[audits], hits[audits])
    gap = next((n for n, decision in enumerate(reversed(decisions)) if decision.audit), len(decisions) + EVERY // 2)
    return Progress(left, int(hits.sum()), rates[0], rates[1], len(audits), gap, best, bounds)


def hit_rates(found: Progress) -> str:
    rates = (found.hit_rate, "hit"), (found.recent_hit_rate, "lately")
    return " · ".join(f"{rate:.0%} {name}" for rate, name in rates if rate is not None)


def statement(found: Progress) -> str:
    if found.remaining is None or found.interval is None:
        return f"Wrong labels left: unknown until {FEWEST} random checks ({found.audits} so far)"
    low, high = found.interval
    return (
        f"Wrong labels left: about {found.remaining:,} (95%: {low:,} to {high:,}, from {found.audits:,} random checks)"
    )


def _remaining(left: int, pools: np.ndarray, since: np.ndarray, hits: np.ndarray) -> tuple[int, tuple[int, int]]:
    """The median and the interval under a flat prior; 0 if nothing was wrong since the first check.

    A check drawn from `pool` undecided sentences was wrong with chance (remaining + found since) / pool. That
    holds whatever order the others were read in, so the estimate owes nothing to the learner.
    """
    counts = np.unique(np.square(np.linspace(0, np.sqrt(left), 2000)).round())
    chances = ((counts[:, None] + since) / pools).clip(1e-9, 1 - 1e-9)
    likelihood = np.log(np.where(hits, chances, 1 - chances)).sum(1)
    edges = np.concatenate([[0], (counts[1:] + counts[:-1] + 1) / 2, [left + 1]]) / (left + 1)
    mass = (np.exp(likelihood - likelihood.max()) * np.diff(edges)).cumsum()
    low, middle, high = counts[np.searchsorted(mass, np.array([0.025, 0.5, 0.975]) * mass[-1])]
    return int(middle * since.any()), (int(min(low, counts[likelihood.argmax()])), int(high))
