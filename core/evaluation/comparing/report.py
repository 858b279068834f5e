"""Exporting a comparison: one offline HTML page, and each figure and table as its own file."""

from base64 import b64encode
from collections.abc import Iterator
from html import escape
from pathlib import Path

from matplotlib.figure import Figure

from core.domain.labels import short
from core.evaluation.comparing import figures, tables
from core.evaluation.comparing.comparison import Comparison
from core.evaluation.judging import results
from core.evaluation.judging.pool import Plan, make_pool
from core.formats.delivery import Delivery
from core.formats.grid import Grid
from core.store.project import Project

EXAMPLES = 30
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2128; background: #fff; max-width: 62rem; margin: 2rem auto;
       padding: 0 1rem }
h2 { font-size: 1.15rem; margin: 2.2rem 0 .2rem } .note { color: #606975; margin: 0 0 .6rem }
div { overflow-x: auto } img { max-width: 100%; display: block; margin: 1rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px }
th, td { padding: .25rem .8rem .25rem 0; border-bottom: 1px solid #d7dae0; text-align: left; vertical-align: top }
summary { cursor: pointer; color: #0b66b2 } details h2 { display: none }
"""


def _examples(project: Project, comparison: Comparison) -> Grid:
    rows = comparison.disagreements(0, 1)
    truth = comparison.truth
    lines = []
    for row in rows[:EXAMPLES]:
        (sentence,) = project.corpus.sentences(project.corpus.first_members([int(truth.bags[row])], 1)).values()
        labels = ", ".join(short(truth.relations[column]) for column in truth.matrix[row].nonzero()[0])
        said = (
            f"{'✓' if comparison.right[n][row] else '✕'} {short(truth.relations[comparison.predictions[n][row]])}"
            for n in (0, 1)
        )
        lines.append((" → ".join(m.name.replace("_", " ") for m in sentence.mentions), labels, *said, sentence.text))
    note = (
        f"{len(lines)} of the {len(rows):,} bags on which the first two runs disagree, each with one of its sentences."
    )
    return Grid("Disagreements", ("Pair", "Label", *comparison.names[:2], "Sentence"), lines, note)


def _parts(project: Project, comparison: Comparison) -> Iterator[tuple[str, Grid | None, Figure | None]]:
    """Each section's file name, table and figure."""
    yield "curves", None, figures.curves(comparison)
    yield from ((name, grid, None) for name, grid in tables.summary(comparison).items())
    pool = make_pool(project, Plan(comparison.names, split=comparison.truth.split))
    marks = pool.marks(project.verdicts.all())
    if (marks != "").any():
        yield from ((name, grid, None) for name, grid in results.grids(results.results(pool, marks)).items())
    for number, (slicing, parts) in enumerate(comparison.slices, 1):
        name = f"search-{number}" if slicing.title.startswith("Search") else slicing.title.lower().replace(" ", "-")
        yield (
            f"by-{name}",
            tables.slice_table(comparison, slicing, parts),
            figures.slice_bars(comparison, slicing, parts),
        )
    for run, name in enumerate(comparison.names):
        yield f"confusion-{name}", tables.confusion(comparison, run), figures.confusion(comparison, run)
    if len(comparison.runs) > 1:
        yield "disagreements", _examples(project, comparison), None


def _page(comparison: Comparison, parts: list[tuple[str, Grid | None, Figure | None]]) -> bytes:
    title = escape(f"Comparison of {', '.join(comparison.names)}")
    findings = [*(difference.verdict for difference in comparison.differences), *comparison.notices]
    body = [f"<h1>{title}</h1><p class=note>Scored {escape(comparison.protocol)}.</p>"]
    body.append(f"<ul>{''.join(f'<li>{escape(finding)}</li>' for finding in findings)}</ul>")
    for _, grid, figure in parts:
        if figure is None:
            body.append(grid.html() if grid else "")
            continue
        heading = escape(grid.title if grid else "Precision and recall")
        image = b64encode(figures.rendered(figure, "svg")).decode()
        body.append(f'<h2>{heading}</h2><img alt="{heading}" src="data:image/svg+xml;base64,{image}">')
        body.append(f"<details><summary>The figures behind it</summary>{grid.html()}</details>" if grid else "")
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>'
    return "\n".join(["<!doctype html><html lang=en>", head, f"<style>{_STYLE}</style>", *body, "</html>"]).encode()


def write_report(project: Project, comparison: Comparison, path: Path, delivery: Delivery) -> None:
    delivery.write(path, _page(comparison, list(_parts(project, comparison))))


def write_folder(project: Project, comparison: Comparison, folder: Path, delivery: Delivery) -> None:
    """`report.html`, every figure as PNG and SVG, and every table as CSV and LaTeX."""
    parts = list(_parts(project, comparison))
    delivery.write(folder / "report.html", _page(comparison, parts))
    for name, grid, figure in parts:
        if grid:
            (tables.plain_metrics(comparison) if name == "metrics" else grid).deliver(folder / f"{name}.csv", delivery)
            grid.deliver(folder / f"{name}.tex", delivery)
        if figure:
            for kind in ("png", "svg"):
                delivery.write(folder / f"{name}.{kind}", figures.rendered(figure, kind))
