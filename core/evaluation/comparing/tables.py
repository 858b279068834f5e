"""A comparison as tables, the same on screen and in every export."""

from collections.abc import Sequence

from core.domain.labels import spoken
from core.evaluation.comparing.comparison import BAG_PROTOCOLS, Comparison
from core.evaluation.comparing.slices import Slice, Slicing
from core.formats.grid import Cell, Cells, Grid


def _signed(value: float) -> str:
    """With a true minus sign, which a spreadsheet will not take for a formula."""
    return f"{value:.3f}".replace("-", "−")


def _with_interval(value: float | None, bounds: tuple[float, float] | None) -> Cell:
    return None if value is None or bounds is None else f"{_signed(value)} ({_signed(bounds[0])}, {_signed(bounds[1])})"


def metrics(comparison: Comparison) -> Grid:
    figures = [evaluation.named() for evaluation in comparison.evaluations]
    rows = [
        (key, *(_with_interval(own[key], bounds[key]) for own, bounds in zip(figures, comparison.intervals)))
        for key in figures[0]
    ]
    return Grid("Metrics", ("Metric", *comparison.names), rows, f"Scored {comparison.protocol}. {comparison.method}")


def plain_metrics(comparison: Comparison) -> Grid:
    """With each figure in a cell of its own, for further computing."""
    rows = [
        (name, key, value, *(bounds[key] or (None, None)), comparison.truth.split, comparison.truth.against)
        for name, evaluation, bounds in zip(comparison.names, comparison.evaluations, comparison.intervals)
        for key, value in evaluation.named().items()
    ]
    return Grid("Metrics", ("Run", "Metric", "Value", "95% from", "95% to", "Split", "Labels"), rows, comparison.method)


def by_sentences(comparison: Comparison) -> Grid:
    runs = comparison.by_sentences
    rows = [(f"{name} P@{n}", *(run[name][n] for run in runs)) for name in BAG_PROTOCOLS for n in runs[0][name]]
    return Grid("P@N by number of sentences", ("Protocol", *comparison.names), rows, comparison.sampling)


def seeds(comparison: Comparison) -> Grid:
    def cell(mean: float | None, deviation: float | None) -> Cell:
        return mean if deviation is None else f"{mean:.3f} ± {deviation:.3f}"

    groups = comparison.groups
    rows = [(key, *(cell(group.mean[key], group.deviation[key]) for group in groups)) for key in groups[0].mean]
    counts: Cells = "Seeds", *(len(group.runs) for group in groups)
    return Grid(
        "Seeds",
        ("Metric", *(g.name for g in groups)),
        [counts, *rows],
        "Mean ± standard deviation over the seeds of a configuration.",
    )


def differences(comparison: Comparison) -> Grid:
    pairs = comparison.differences
    rows = [
        (key, *(_with_interval(pair.difference[key], pair.intervals[key]) for pair in pairs))
        for key in comparison.groups[0].mean
    ]
    return Grid(
        "Paired differences",
        ("Metric", *(f"{pair.first} − {pair.second}" for pair in pairs)),
        rows if pairs else [],
        comparison.method,
    )


def slice_table(
    comparison: Comparison, slicing: Slicing, parts: Sequence[Slice], first: int = 0, second: int = 1
) -> Grid:
    names = comparison.names
    headers = [slicing.title, "Facts", *names]
    if len(names) > 1:
        headers.append(f"{names[second]} − {names[first]}")
    rows: list[Cells] = []
    for part in parts:
        cells: list[Cell] = [part.name, part.facts, *part.auc]
        if len(names) > 1:
            before = part.auc[first]
            after = part.auc[second]
            cells.append(None if before is None or after is None else after - before)
        rows.append(tuple(cells))
    title = f"By {slicing.title[0].lower()}{slicing.title[1:]}"
    return Grid(title, headers, rows, "AUC within each part. Parts with few facts differ by chance.")


def confusion(comparison: Comparison, run: int) -> Grid:
    columns, counts = comparison.confusion(run)
    names = [spoken(comparison.truth.relations[column]) for column in columns]
    rows = [(name, *line) for name, line in zip(names, counts.tolist())]
    note = f"Bags by {comparison.truth.against} label (rows) and best prediction (columns)."
    return Grid(f"Confusions of {comparison.names[run]}", ("Label", *names), rows, note)


def tags(comparison: Comparison) -> Grid:
    rows: list[Cells] = [(tag, *counts) for tag, counts in comparison.tag_counts().items()]
    return Grid("Errors by tagged cause", ("Cause", *comparison.names), rows)


def summary(comparison: Comparison) -> dict[str, Grid]:
    """The tables of whole-split figures that have something to say, by file name."""
    grids = {"metrics": metrics(comparison), "differences": differences(comparison)}
    if len(comparison.groups) < len(comparison.runs):
        grids["seeds"] = seeds(comparison)
    grids |= {"p-at-n": by_sentences(comparison), "tags": tags(comparison)}
    return {name: grid for name, grid in grids.items() if grid.rows}
