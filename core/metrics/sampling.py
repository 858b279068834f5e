"""A proportion and its interval from a stratified sample without replacement."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Z = 1.959964


class Stratum(NamedTuple):
    size: int
    sampled: int
    right: int


def allocate(sizes: Sequence[int], budget: int) -> list[int]:
    """Share a sample among strata by the root of their sizes, which keeps shallow cut-offs usable."""
    roots = np.sqrt(sizes)
    return np.minimum(np.maximum(np.rint(budget * roots / roots.sum()), 4), sizes).astype(int).tolist()


def estimate(strata: Sequence[Stratum]) -> tuple[float, float, float] | None:
    """The proportion, and Wilson's 95% interval at the design's effective sample size.

    None until every stratum has two verdicts, or all that it can have.
    """
    size, sampled, right = np.array(strata, dtype=float).T
    if (sampled < np.minimum(size, 2)).any():
        return None
    shares = size / size.sum()
    value = float(shares @ (right / sampled))
    # Shrinking each rate a little keeps a stratum that happens to be unanimous from claiming no variance.
    rates = (right + 0.5) / (sampled + 1)
    variance = shares**2 @ ((1 - sampled / size) * rates * (1 - rates) / sampled)
    if variance == 0:
        return value, value, value
    pooled = shares @ rates
    return value, *wilson(value, pooled * (1 - pooled) / variance)


def wilson(value: float, size: float) -> tuple[float, float]:
    """The 95% interval of a proportion. It keeps its width near 0 and 1."""
    pull = Z**2 / size
    centre = value + pull / 2
    half = np.sqrt(pull * value * (1 - value) + pull**2 / 4)
    return float((centre - half) / (1 + pull)), float((centre + half) / (1 + pull))
