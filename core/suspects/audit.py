"""Random checks mixed into the queue, and what they say of the wrong labels that remain."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np
from msgspec import Struct

from core.domain.records import Decision

EVERY = 20
"""One sentence in so many is a random check."""
FEWEST = 5
"""With fewer checks there is no estimate."""
RECENT = 50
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
    order = _order(len(is_open))
    return order[is_open[order]]


def with_audits(ranked: Iterable[int], random: Iterable[int], since: int) -> Iterator[tuple[int, bool]]:
    """Each sentence once, and whether it is a random check. The last check was `since` decisions ago."""
    seen: set[int] = set()
    by_rank = (row for row in ranked if row not in seen)
    at_random = (row for row in random if row not in seen)
    start = min(since, EVERY - 1)
    while True:
        is_check = (start + len(seen)) % EVERY == EVERY - 1
        row = next(at_random if is_check else by_rank, None)
        if row is None:
            return
        seen.add(row)
        yield row, is_check


def progress(decisions: Sequence[Decision], size: int, scope: str) -> Progress:
    """`decisions` are those on the `size` sentences of a split or of the corpus, oldest first."""
    hits = np.array([decision.changed for decision in decisions], dtype=bool)
    is_sure = np.array([decision.choice.labels is not None for decision in decisions], dtype=bool)
    is_check = np.array([decision.audit in (ALL, scope) for decision in decisions], dtype=bool)
    is_ordinary = np.array([each.mode in ("single", "file") and not each.audit for each in decisions], dtype=bool)
    checks = np.flatnonzero(is_sure & is_check)
    ordinary_hits = hits[is_sure & is_ordinary]
    undecided = size - len(decisions)

    remaining = None
    interval = None
    if len(checks) >= FEWEST or not undecided:
        hits_since = hits[::-1].cumsum()[::-1]
        remaining, interval = _remaining(undecided, size - checks, hits_since[checks], hits[checks])
    return Progress(
        undecided=undecided,
        found=int(hits.sum()),
        hit_rate=float(ordinary_hits.mean()) if len(ordinary_hits) else None,
        recent_hit_rate=float(ordinary_hits[-RECENT:].mean()) if len(ordinary_hits) > RECENT else None,
        audits=len(checks),
        since_audit=_since_last_check(decisions),
        remaining=remaining,
        interval=interval,
    )


def _since_last_check(decisions: Sequence[Decision]) -> int:
    """The first check comes after half the usual gap."""
    for count, decision in enumerate(reversed(decisions)):
        if decision.audit:
            return count
    return len(decisions) + EVERY // 2


def _remaining(
    undecided: int, pools: np.ndarray, hits_since: np.ndarray, hits: np.ndarray
) -> tuple[int, tuple[int, int]]:
    """The median and the interval under a flat prior; 0 if nothing was wrong since the first check.

    A check drawn from a pool of undecided sentences was wrong with probability (remaining + hits since) / pool.
    That holds whatever order the others were read in, so the estimate owes nothing to the learner.
    """
    counts = np.unique(np.square(np.linspace(0, np.sqrt(undecided), 2000)).round())
    probabilities = ((counts[:, None] + hits_since) / pools).clip(1e-9, 1 - 1e-9)
    log_likelihood = np.log(np.where(hits, probabilities, 1 - probabilities)).sum(1)
    edges = np.concatenate([[0], (counts[1:] + counts[:-1] + 1) / 2, [undecided + 1]]) / (undecided + 1)
    mass = (np.exp(log_likelihood - log_likelihood.max()) * np.diff(edges)).cumsum()
    low, median, high = counts[np.searchsorted(mass, np.array([0.025, 0.5, 0.975]) * mass[-1])]
    likeliest = counts[log_likelihood.argmax()]
    estimate = int(median) if hits_since.any() else 0
    return estimate, (int(min(low, likeliest)), int(high))


def hit_rates(progress: Progress) -> str:
    rates = {"hit": progress.hit_rate, "lately": progress.recent_hit_rate}
    return " · ".join(f"{rate:.0%} {name}" for name, rate in rates.items() if rate is not None)


def statement(progress: Progress) -> str:
    if progress.remaining is None or progress.interval is None:
        return f"Wrong labels left: unknown until {FEWEST} random checks ({progress.audits} so far)"
    low, high = progress.interval
    return (
        f"Wrong labels left: about {progress.remaining:,} "
        f"(95%: {low:,} to {high:,}, from {progress.audits:,} random checks)"
    )
