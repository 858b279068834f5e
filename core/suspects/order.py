"""The order in which suspects are read, in the window and on the command line."""

from collections.abc import Iterator
from itertools import repeat
from typing import Literal

import numpy as np

from core.metrics.ranked import ranking
from core.suspects import audit
from core.suspects.beliefs import Beliefs

Checks = Literal["none", "mixed", "only"]


def ranked_rows(
    beliefs: Beliefs, is_open: np.ndarray, split: str | None, *, checks: Checks, limit: int | None = None
) -> Iterator[tuple[int, bool]]:
    """The open rows of the signals' sentences, most suspect first, each with whether it is a random check.

    `is_open` comes from `Signals.open_rows`, for the same `split`. Only the `limit` most suspect rows are ranked,
    and as many random ones are drawn.
    """
    if not is_open.any():
        return iter(())
    if checks == "none":
        return zip(_most_suspect(beliefs, is_open, limit), repeat(False))
    random = audit.shuffled(is_open)[:limit].tolist()
    if checks == "only":
        return zip(random, repeat(True))
    since_last_check = beliefs.notes.progress[split or audit.ALL].since_audit
    return audit.with_audits(_most_suspect(beliefs, is_open, limit), random, since_last_check)


def _most_suspect(beliefs: Beliefs, is_open: np.ndarray, limit: int | None) -> list[int]:
    rows = np.flatnonzero(is_open)
    suspicion = beliefs.suspicion[rows]
    if limit is not None and len(rows) > limit:
        top = np.sort(np.argpartition(-suspicion, limit)[:limit])
        rows = rows[top]
        suspicion = suspicion[top]
    return rows[ranking(suspicion)].tolist()
