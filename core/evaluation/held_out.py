"""Which rows of a split a figure counts, and whether it may be called held-out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.domain.errors import BagwiseError
from core.domain.plurals import counted
from core.runs.leaks import Seen, leaves_too_little
from core.runs.learnt import is_known, seen_by
from core.store.outputs import rows_of
from core.store.project import Project
from core.store.runs import Run


@dataclass(frozen=True)
class Coverage:
    """What a figure covers of its split."""

    description: str
    is_held_out: bool = False
    left_out: int = 0
    notices: tuple[str, ...] = ()


AS_GIVEN = Coverage("as given")
"""For rows that have not been set against a run."""


def seen_rows(project: Project, run: Run, ids: np.ndarray, by_sentence: bool) -> np.ndarray:
    """The `Seen` flags of sentences, or of bags, which have those of all their sentences."""
    outputs = run.outputs
    seen = seen_by(project, run)
    if not by_sentence:
        flagged = np.flatnonzero(seen)
        by_bag = np.zeros(len(outputs.bags), dtype=np.uint8)
        np.bitwise_or.at(by_bag, outputs.sentences["bag"][flagged], seen[flagged])
        seen = by_bag
    rows = rows_of(outputs.sentences if by_sentence else outputs.bags, ids)
    return np.where(rows >= 0, seen[rows], 0)


def hold_out(
    project: Project,
    runs: Sequence[Run],
    split: str,
    ids: np.ndarray,
    facts: np.ndarray,
    *,
    by_sentence: bool,
    include_seen: bool,
) -> tuple[np.ndarray, Coverage]:
    """A mask of the rows to score, the same for all the runs. `facts` counts each row's.

    Dev exists to be selected on. There such rows stay, and the figure is not called held-out.
    """
    unit = "sentence" if by_sentence else "bag"
    everything = np.ones(len(ids), dtype=bool)
    seen = {run.name: seen_rows(project, run, ids, by_sentence) for run in runs}
    if split == "train":
        notices = [
            f"{name} was trained on these bags, so its scores are not held out."
            for name in _having(seen, Seen.TRAINED, everything)
        ]
        return everything, Coverage("on the training split", notices=tuple(notices))

    barred = Seen.TRAINED if split == "dev" else Seen.TRAINED | Seen.SELECTED
    leaked = np.zeros(len(ids), dtype=bool)
    for flags in seen.values():
        leaked |= _has(flags, barred)
    count = int(leaked.sum())
    how = "trained" if split == "dev" else "trained or selected"
    finding = (
        f"{' or '.join(_having(seen, barred, everything))} was {how} on the entity pair or a text of "
        f"{count:,} of the {counted(len(ids), f'{split} {unit}')}"
    )
    kept = everything if include_seen else ~leaked
    if leaves_too_little(facts, kept):
        raise BagwiseError(
            f"{finding}. That leaves {counted(len(ids) - count, unit)} with {counted(int(facts[kept].sum()), 'fact')}, "
            f"too few for a held-out figure. Import other {split} sentences, or train again with overlap=drop. "
            "Including pairs learnt from (--include-seen) scores them all, and that figure is not held out."
        )

    unknown = [_unknown_notice(run) for run in runs if not is_known(project, run)]
    selected = [
        f"{name}'s best epoch was chosen on these bags, so its scores are a little high."
        for name in _having(seen, Seen.SELECTED & ~barred, kept)
    ]
    notices = [*unknown, *selected]
    if include_seen:
        if count:
            notices.insert(0, f"{finding}. They are counted, which inflates the scores.")
        return kept, Coverage(f"on all of {split}, learnt from or not", notices=tuple(notices))

    description = f"held-out on {split}"
    if unknown:
        description = f"on {split}, with unknown training data"
    elif selected:
        description = f"on {split}, which chose the epoch"
    if count:
        description += f", less {counted(count, unit)} learnt from"
        notices.insert(0, f"{finding}. Those were left out.")
    return kept, Coverage(description, not unknown and not selected, count, tuple(notices))


def _has(flags: np.ndarray, wanted: Seen) -> np.ndarray:
    return np.bitwise_and(flags, wanted.value).astype(bool)


def _having(seen: dict[str, np.ndarray], wanted: Seen, rows: np.ndarray) -> list[str]:
    """The runs that learnt so from any of these rows."""
    return [name for name, flags in seen.items() if _has(flags[rows], wanted).any()]


def _unknown_notice(run: Run) -> str:
    if run.is_imported:
        return f"What {run.name} learnt from is unknown, as its scores were imported, so they may not be held out."
    return (
        f"What {run.name} learnt from is partly unknown: an older version trained it, and some of its sentences "
        "have since been replaced. Its scores may not be held out. Train it again to be sure."
    )
