"""Every feature on corpora with the shape of the whole NYT10, through the command line, Python and the window.

xvfb-run python -m benchmarks.scale [SENTENCES…]

Past a million sentences it leaves out the models and the queue of suspects.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import ROOT, Measured, bagwise, measure, table
from benchmarks.synthetic import write_corpus
from core import api
from core.store.project import Project

MOST_MODELLED, MOST_DECIDED = 1_000_000, 100_000
Rows = Iterator[tuple[str, str]]


def cost(step: Measured) -> str:
    return f"{step.seconds:.1f} s, {step.megabytes:,.0f} MB"


def write_decisions(project: Path, path: Path, size: int) -> Path:
    """A random fifth of the sentences, up to 100,000. A quarter of them lose their labels."""
    with Project(project) as opened:
        ids = np.random.default_rng(0).choice(opened.corpus.summary().size, min(size // 5, MOST_DECIDED), False) + 1
        found = opened.corpus.sentences(ids.tolist()).values()
    lines = (json.dumps({"id": each.key, "relations": each.labels * (each.id % 4 > 0)}) + "\n" for each in found)
    path.write_text("".join(lines), "utf-8")
    return path


def command_line(scratch: Path, size: int) -> Rows:
    project = scratch / "project"
    yield "`import`", cost(bagwise("import", project, *write_corpus(scratch, size)))
    if size <= MOST_MODELLED:
        for model in ("pcnn-att", "dcre"):
            trained = bagwise("train", project, "--model", model, "--name", model, "--epochs", 2)
            yield f"`train` `{model}`, 2 epochs", cost(trained)
            yield (
                f"Its {'slower' if model == 'pcnn-att' else 'relabelling'} epoch",
                "{:.1f} s".format(max(epoch["seconds"] for epoch in trained.result["epochs"][model == "dcre" :])),
            )
        yield "`evaluate`", cost(bagwise("evaluate", project, "pcnn-att"))
        yield "`compare`", cost(bagwise("compare", project, "pcnn-att", "dcre"))
        yield "`judge`", cost(bagwise("judge", project, "pcnn-att", "dcre", "--sheet", scratch / "sheet.csv"))
        yield "The first queue", cost(bagwise("suspects", project, "--top", 20, "--quick"))
    decided = bagwise("decide", project, write_decisions(project, scratch / "decisions.jsonl", size))
    yield "`decide` a fifth, up to 100,000", cost(decided)
    if size <= MOST_MODELLED:
        yield "The queue again", cost(bagwise("suspects", project, "--top", 20, "--quick"))
        yield "`bulk` preview", cost(bagwise("bulk", project, "--search", "president of"))
    yield "`export`", cost(bagwise("export", project, scratch / "out"))
    yield "`packet` of 1,000", cost(bagwise("packet", project, scratch / "packets", "--for", "A", "B", "--size", 1000))
    yield "`check`", cost(bagwise("check", project))
    yield "`info`", f"{np.median([bagwise('info', project).seconds for _ in range(3)]):.2f} s"
    began = time.perf_counter()
    subprocess.run([sys.executable, ROOT / "main.py", "--help"], check=True, capture_output=True)
    yield "`--help`", f"{time.perf_counter() - began:.2f} s"


def python(scratch: Path, size: int) -> Rows:
    """The command line calls the same functions, so these differ by the program's start."""
    project = scratch / "project"
    calls = {"info": partial(api.info, project)}
    if size <= MOST_MODELLED:
        calls["import_files"] = partial(
            api.import_files, scratch / "again", [scratch / "train.txt", scratch / "test.txt"]
        )
        calls["export"] = partial(api.export, project, scratch / "out")
        calls["evaluate"] = partial(api.evaluate, project, "pcnn-att")
        calls["suspects"] = partial(api.suspects, project, top=20, quick=True)
    for name, call in calls.items():
        began = time.perf_counter()
        call()
        yield f"Python: `{name}`", f"{time.perf_counter() - began:.2f} s"
    shutil.rmtree(scratch / "again", ignore_errors=True)


def window(scratch: Path, size: int) -> Rows:
    def scene(name: str, *paths: Path, project: str = "project") -> Measured:
        return measure(sys.executable, "-m", "benchmarks.window", scratch / project, name, *paths, as_worker=False)

    def milliseconds(seconds: list[float], share: int) -> str:
        return "{:.0f} ms; {:.0f} ms".format(*np.percentile(seconds, [50, share]) * 1000)

    opens = [each.result["opened_at"] - each.began for each in map(scene, ["open"] * 5)]
    yield "Window: open, median; worst of 5", f"{np.median(opens):.2f} s; {max(opens):.2f} s"
    found: dict[str, Any] = {"searches": [], "filters": [], "megabytes": []}
    for name in ("training", "ranking") if size <= MOST_MODELLED else ("exporting",):
        result = scene(name, scratch / "out").result
        yield f"Key while {name}, median; 99th percentile", milliseconds(result["keys"], 99)
        found = {key: np.append(values, result[key]) for key, values in found.items()}
    yield "Search meanwhile, median; worst", milliseconds(found["searches"], 100)
    yield "Filter meanwhile, median; worst", milliseconds(found["filters"], 100)
    yield "Its own memory meanwhile", f"{found['megabytes'].max():,.0f} MB"
    result = scene("workspaces", scratch / "out").result
    yield "Open Data; Train; Team", "; ".join(f"{result[name]:.1f} s" for name in ("Data", "Train", "Team"))
    if size <= MOST_MODELLED:
        yield "Open Compare; Judge", "; ".join(f"{result[name]:.1f} s" for name in ("Compare", "Judge"))
        yield "Verdict key, median; 99th percentile", milliseconds(result["verdicts"], 99)
        imported = scene("import", scratch / "train.txt", scratch / "test.txt", project="again").result
        yield "Window: import", f"{imported['seconds']:.1f} s"
    yield "Window: export", f"{result['Export']:.1f} s"
    yield "Its own memory after all those", f"{result['megabytes']:,.0f} MB"


def main(sizes: list[int]) -> None:
    columns: list[dict[str, str]] = []
    for size in sizes:
        columns.append({})
        with tempfile.TemporaryDirectory() as name:
            for part in (command_line, python, window):
                for title, figure in part(Path(name), size):
                    print(f"{size:,}: {title}: {figure}", file=sys.stderr, flush=True)
                    columns[-1][title] = figure
    titles = dict.fromkeys(title for column in columns for title in column)
    table(("Sentences", *(f"{size:,}" for size in sizes)), [(t, *(c.get(t, "") for c in columns)) for t in titles])


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or [50_000, 500_000, 5_000_000])
