"""What the verdicts say of each run."""

from collections import Counter
from itertools import pairwise

import numpy as np
from msgspec import Struct

from core.evaluation.judging.pool import LADDER, Pool
from core.formats.grid import Cells, Grid
from core.metrics.sampling import Stratum, estimate
from core.store.marks import RIGHT, UNSURE, WRONG


class Judged(Struct, frozen=True):
    """Dictionaries by cut-off hold None where the run's list is shorter than that."""

    manual_p_at: dict[str, float | None]
    """None until every fact above the cut-off is judged right or wrong."""
    held_out_p_at: dict[str, float | None]
    """Against distant labels. `held_out` says whether it deserves the name."""
    bounds: dict[str, tuple[float, float] | None]
    """Exact: with every open or unsure fact wrong, and with every one right."""
    estimates: dict[str, tuple[float, float, float] | None]
    """From a stratified sample: the estimate and its 95% interval."""
    unjudged: int
    unsure: int
    judged_errors: int
    """Facts that the knowledge base lacks, and that were judged right or wrong."""
    knowledge_base_gaps: float | None
    """The share of those that were judged right."""
    relations: dict[str, int]
    ranking_is_settled: bool
    protocol: str
    held_out: bool
    left_out: int
    """Bags that were not pooled, because a run learnt from their pair or text."""


def cutoffs(pool: Pool) -> list[int]:
    top = pool.plan.top
    depth = max(map(len, pool.lists))
    shallow = range(1, depth + 1) if depth <= 10 else [n for n in (10, 20, 50) if n < depth < 100]
    return sorted({*shallow, *(n for n in LADDER if n < top), depth or top, top})


def protocol(pool: Pool) -> str:
    plan = pool.plan
    how = {
        "shuffled": "shuffled",
        "separating": "separating facts first",
        "sample": f"a sample of about {plan.sample:,} a run, stratified by rank",
    }
    order = how.get(plan.order, "shuffled")
    return f"the top {plan.top:,} facts ({pool.coverage.description}), judged blind, {order}, seed {plan.seed}"


def results(pool: Pool, marks: np.ndarray) -> dict[str, Judged]:
    settled = not pool.contested(marks)
    return {name: _judged(pool, marks, run, settled) for run, name in enumerate(pool.plan.runs)}


def _judged(pool: Pool, marks: np.ndarray, run: int, settled: bool) -> Judged:
    facts = [pool.facts[number] for number in pool.lists[run]]
    own = marks[pool.lists[run]]
    known = np.array([fact.in_knowledge_base for fact in facts], dtype=bool)
    manual: dict[str, float | None] = {}
    held_out: dict[str, float | None] = {}
    bounds: dict[str, tuple[float, float] | None] = {}
    estimates: dict[str, tuple[float, float, float] | None] = {}
    for cutoff in cutoffs(pool):
        name = str(cutoff)
        if cutoff <= len(facts):
            least = float((own[:cutoff] == RIGHT).sum() / cutoff)
            most = float((own[:cutoff] != WRONG).sum() / cutoff)
            bounds[name] = least, most
            manual[name] = least if least == most else None
            held_out[name] = float(known[:cutoff].mean())
        else:
            bounds[name] = manual[name] = held_out[name] = None
        if pool.plan.order == "sample":
            estimates[name] = _estimate(pool, marks, run, cutoff, bounds[name])
    errors = own[~known & ((own == RIGHT) | (own == WRONG))]
    return Judged(
        manual_p_at=manual,
        held_out_p_at=held_out,
        bounds=bounds,
        estimates=estimates,
        unjudged=int((own == "").sum()),
        unsure=int((own == UNSURE).sum()),
        judged_errors=len(errors),
        knowledge_base_gaps=float((errors == RIGHT).mean()) if len(errors) else None,
        relations=dict(Counter(fact.relation for fact in facts).most_common()),
        ranking_is_settled=settled,
        protocol=protocol(pool),
        held_out=pool.coverage.is_held_out,
        left_out=pool.coverage.left_out,
    )


def _estimate(
    pool: Pool, marks: np.ndarray, run: int, cutoff: int, bounds: tuple[float, float] | None
) -> tuple[float, float, float] | None:
    """Only each stratum's unbroken run of verdicts counts: those beyond it were not chosen at random."""
    strata: list[Stratum] = []
    for facts in pool.strata(run):
        if sum(stratum.size for stratum in strata) < cutoff:
            first_unjudged = np.append(marks[facts] == "", True).argmax()
            sample = marks[facts][:first_unjudged]
            strata.append(Stratum(len(facts), int((sample != UNSURE).sum()), int((sample == RIGHT).sum())))
    if bounds is None or sum(stratum.size for stratum in strata) != cutoff:
        return None
    estimated = estimate(strata)
    if estimated is None:
        return None
    value, low, high = np.clip(estimated, *bounds).tolist()
    return value, low, high


def ranking_statement(pool: Pool, marks: np.ndarray) -> str:
    names = pool.plan.runs
    contested = pool.contested(marks)
    if len(names) < 2:
        return ""
    if contested:
        pairs = "; ".join(f"{names[a]} and {names[b]}" for a, b in contested)
        return f"More verdicts can still change the order of {pairs}."

    def beats(run: int, other: int) -> bool:
        least, _ = pool.lead(marks, run, other)
        return least > 0

    runs = range(len(names))
    order = sorted(runs, key=lambda run: -sum(beats(run, other) for other in runs))
    ranking = names[order[0]]
    for above, below in pairwise(order):
        sign = ">" if beats(above, below) else "="
        ranking += f" {sign} {names[below]}"
    return f"More judging cannot change the ranking at depth {pool.plan.top:,}: {ranking}."


def precision_grid(judged: dict[str, Judged]) -> Grid:
    rows: list[Cells] = []
    for name, run in judged.items():
        for n, bounds in run.bounds.items():
            sampled = run.estimates.get(n) or (None, None, None)
            rows.append((name, int(n), run.manual_p_at[n], run.held_out_p_at[n], *(bounds or (None, None)), *sampled))
    first = next(iter(judged.values()))
    automatic = "Held-out P@N" if first.held_out else "Distant P@N"
    headers = "Run", "N", "Manual P@N", automatic, "At least", "At most", "Estimate", "95% from", "95% to"
    width = len(headers) if any(run.estimates for run in judged.values()) else headers.index("Estimate")
    note = f"From {first.protocol}. {automatic} is against distant labels."
    return Grid("Manual precision", headers[:width], [row[:width] for row in rows], note)


def gaps_grid(judged: dict[str, Judged]) -> Grid:
    rows = [
        (name, run.unjudged, run.unsure, run.judged_errors, run.knowledge_base_gaps) for name, run in judged.items()
    ]
    note = "An “error” is a fact that the knowledge base lacks; one that is judged right is a gap."
    return Grid(
        "Gaps in the knowledge base",
        ("Run", "Unjudged", "Unsure", "“Errors” judged", "Share that are gaps"),
        rows,
        note,
    )


def diversity_grid(judged: dict[str, Judged]) -> Grid:
    totals = sum((Counter(run.relations) for run in judged.values()), Counter[str]())
    rows: list[Cells] = [
        (name, *(run.relations.get(name, 0) for run in judged.values())) for name, _ in totals.most_common()
    ]
    rows.append(("Distinct relations", *(len(run.relations) for run in judged.values())))
    return Grid("Relations among the top facts", ("Relation", *judged), rows)


def grids(judged: dict[str, Judged]) -> dict[str, Grid]:
    return {"manual-precision": precision_grid(judged), "gaps": gaps_grid(judged), "diversity": diversity_grid(judged)}
