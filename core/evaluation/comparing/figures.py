"""A comparison's figures for print, drawn by matplotlib so that they need no window."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from core.domain.labels import short
from core.evaluation.comparing.comparison import Comparison
from core.evaluation.comparing.slices import Slice, Slicing

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b8860b", "#56b4e9", "#555555")
MARKERS = "os^Dv<>"
HATCHES = ("", "////", "....", "xxxx")
MOST_PARTS = 20

_STYLE: Any = {
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "svg.fonttype": "none",
    "svg.hashsalt": "bagwise",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
styled = matplotlib.rc_context(_STYLE)


def _colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


@styled
def curves(comparison: Comparison) -> Figure:
    figure = Figure((7, 4.2), layout="constrained")
    axes = figure.subplots()
    lines = []
    for run, (recall, precision, _) in enumerate(comparison.curves):
        style: dict[str, Any] = {
            "color": _colour(run),
            "marker": MARKERS[(run + run // len(COLOURS)) % len(MARKERS)],  # shifted each time the colours repeat
            "markevery": 0.12,
            "markersize": 4,
        }
        lines += axes.plot(recall, precision, linewidth=1.4, **style)
    for number, overlay in enumerate(comparison.overlays, len(lines)):
        lines += axes.plot(overlay.recall, overlay.precision, "--", color=_colour(number), linewidth=0.9, alpha=0.8)
    truth = comparison.truth
    axes.set(
        xlim=(0, 1),
        ylim=(0, 1.02),
        xlabel="recall",
        ylabel="precision",
        title=f"{truth.split}, against {truth.against} labels",
    )
    axes.grid(alpha=0.2)
    figure.legend(
        lines, [*comparison.names, *(overlay.label for overlay in comparison.overlays)], loc="outside right upper"
    )
    return figure


@styled
def slice_bars(comparison: Comparison, slicing: Slicing, parts: Sequence[Slice]) -> Figure:
    parts = parts[:MOST_PARTS]
    runs = len(comparison.runs)
    figure = Figure((7, 1.1 + len(parts) * (0.1 + 0.1 * runs)), layout="constrained")
    axes = figure.subplots()
    bars: list[Any] = [
        axes.barh(
            np.arange(len(parts)) + (run - (runs - 1) / 2) * 0.8 / runs,
            [part.auc[run] or 0 for part in parts],
            0.8 / runs,
            color=_colour(run),
            hatch=HATCHES[run % len(HATCHES)],
            edgecolor="white",
            linewidth=0,
        )
        for run in range(runs)
    ]
    axes.set_yticks(range(len(parts)), [f"{short(part.name)} ({part.facts:,})" for part in parts])
    axes.set(
        xlim=(0, 1),
        ylim=(len(parts) - 0.5, -0.5),
        xlabel=f"AUC against {comparison.truth.against} labels",
        title=f"{slicing.title} (facts)",
    )
    figure.legend(bars, comparison.names, loc="outside right upper")
    return figure


@styled
def confusion(comparison: Comparison, run: int) -> Figure:
    columns, counts = comparison.confusion(run)
    shares = (counts / np.maximum(counts.sum(1, keepdims=True), 1))[:MOST_PARTS, :MOST_PARTS]
    names = [short(comparison.truth.relations[column]) for column in columns[:MOST_PARTS]]
    figure = Figure((2.6 + 0.36 * len(names), 2.2 + 0.28 * len(names)), layout="constrained")
    axes = figure.subplots()
    axes.pcolormesh(np.arange(len(names)), np.arange(len(names)), shares, cmap="Blues", vmin=0, vmax=1)
    axes.invert_yaxis()
    for row, column in zip(*shares.nonzero()):
        axes.text(
            column,
            row,
            str(counts[row, column]),
            ha="center",
            va="center",
            size=7,
            color="white" if shares[row, column] > 0.55 else "black",
        )
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right")
    axes.set_yticks(range(len(names)), names)
    common = f" (the {MOST_PARTS} commonest labels)" if len(columns) > MOST_PARTS else ""
    axes.set(xlabel="best prediction", ylabel=f"{comparison.truth.against} label", title=comparison.names[run] + common)
    return figure


@styled
def rendered(figure: Figure, kind: str) -> bytes:
    stream = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # about glyphs that only the viewer's fonts have
        figure.savefig(stream, format=kind, dpi=200)
    return stream.getvalue()
