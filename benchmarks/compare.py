"""Two imported runs of 100,000 bags × 53 relations: the time to compare them, and to redraw.

xvfb-run python -m benchmarks.compare
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.common import bagwise, measure, table

BAGS, RELATIONS, POINTS = 100_000, 53, 50_000


def write_files(folder: Path) -> None:
    rng, names = np.random.default_rng(0), ["NA", *(f"relation_{n}" for n in range(1, RELATIONS))]
    labels = np.where(rng.random(BAGS) < 0.9, 0, (rng.zipf(1.4, BAGS) - 1) % (RELATIONS - 1) + 1)
    with (folder / "test.txt").open("w") as stream:
        for bag, label in enumerate(labels):
            for copy in range(min(rng.zipf(2.6), 200)):
                text = f"h{bag} {'and so ' * rng.integers(12)}t{bag} word{copy} word{rng.integers(50)} ."
                stream.write(f"h{bag}\tt{bag}\th{bag}\tt{bag}\t{names[label]}\t{text} ###END###\n")
    for run, skill in (("a", 4.0), ("b", 3.8)):
        odds = np.exp(skill * np.eye(RELATIONS)[labels] + 1.5 * rng.standard_normal((BAGS, RELATIONS)))
        with (folder / f"{run}.jsonl").open("w") as stream:
            for bag, scores in enumerate((odds / odds.sum(1, keepdims=True)).round(7).tolist()):
                stream.write(
                    json.dumps({"head": f"h{bag}", "tail": f"t{bag}", "scores": dict(zip(names, scores))}) + "\n"
                )


def drive(project: Path) -> dict[str, list[float]]:
    from reviewer_app.app import start

    app, window = start(project)
    window.show_workspace("Compare")
    compare, canvas = window.workspaces["Compare"], window.workspaces["Map"].canvas
    while not compare.evidence.comparison:
        app.processEvents()
        time.sleep(0.01)

    def timed(change: Callable[[int], object]) -> list[float]:
        app.processEvents()
        times = []
        for step in range(100):
            began = time.perf_counter()
            change(step)
            window.repaint()
            app.processEvents()
            times.append(time.perf_counter() - began)
        return times

    def change_slice(step: int) -> None:
        compare.slices.which.setCurrentIndex(step % compare.slices.which.count())
        compare.slices.refresh()

    found = {"Move the threshold cursor": timed(lambda step: compare.curves.slider.setValue(step * 10))}
    compare.tabs.setCurrentWidget(compare.slices)
    found["Change the slice"] = timed(change_slice)
    compare.slices.which.setCurrentIndex(1)
    compare.slices.refresh()
    cells = compare.slices.table
    found["Open a slice's bags"] = timed(lambda step: cells.clicked.emit(cells.cells.index(step % 4, 2)))
    found["Next bag, side by side"] = timed(lambda _: compare.evidence.step(1))
    window.show_workspace("Map")
    while window.session.has_busy_tasks:
        app.processEvents()
    rng = np.random.default_rng(0)
    start_at, end_at = rng.uniform(-1, 1, (2, POINTS, 2))
    canvas.groups = rng.integers(RELATIONS, size=POINTS)
    found[f"Move a map of {POINTS:,} points"] = timed(
        lambda step: setattr(canvas, "points", start_at + step / 100 * (end_at - start_at))
    )
    window.close()
    return found


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        write_files(folder := Path(name))
        bagwise("import", project := folder / "project", folder / "test.txt")
        steps = {"Import a run's scores": bagwise("predictions", project, folder / "a.jsonl", "--name", "a")}
        bagwise("predictions", project, folder / "b.jsonl", "--name", "b")
        steps["Compare, with intervals"] = bagwise("compare", project, "a", "b")
        steps["The same with the report"] = bagwise("compare", project, "a", "b", "--report", folder / "report.html")
        steps["Judge: pool and write the sheet"] = bagwise("judge", project, "a", "b", "--sheet", folder / "sheet.csv")
        rows = [(title, f"{step.seconds:.1f} s, {step.megabytes:.0f} MB") for title, step in steps.items()]
        for title, times in measure(sys.executable, "-m", "benchmarks.compare", project).result.items():
            middle, high = np.percentile(times, [50, 99]) * 1000
            rows.append((title, f"median {middle:.0f} ms, 99th percentile {high:.0f} ms"))
    table(("Step", f"{BAGS:,} bags × {RELATIONS} relations"), rows)


if __name__ == "__main__":
    print(json.dumps(drive(Path(sys.argv[1])))) if sys.argv[1:] else main()
