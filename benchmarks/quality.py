"""Held-out AUC with default settings, over three seeds. Every choice is made on dev.

python -m benchmarks.quality
"""

import tempfile
import time
from pathlib import Path
from statistics import mean, stdev

from benchmarks.common import CORPORA, GLOVE, import_corpus, table
from core import api

SEEDS = (0, 1, 2)
SETTINGS = {
    "`pcnn-att`, GloVe": ("pcnn-att", {"vectors": str(GLOVE)}),
    "`pcnn-att`, no vector file": ("pcnn-att", {}),
    "`dcre`, GloVe": ("dcre", {"vectors": str(GLOVE)}),
    "`dcre`, no vector file": ("dcre", {}),
    "`dcre`, GloVe, removal only (`relabel_weight=0`)": ("dcre", {"vectors": str(GLOVE), "relabel_weight": 0}),
}


def cell(project: Path, model: str, settings: dict) -> str:
    began = time.perf_counter()
    runs = [api.train(project, model, seed=seed, **settings).run for seed in SEEDS]
    seconds = (time.perf_counter() - began) / len(SEEDS)
    scores = [api.evaluate(project, run).auc for run in runs]
    return f"{mean(scores):.3f} ± {stdev(scores):.3f} ({seconds:.0f} s)"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        projects = [import_corpus(name, Path(scratch) / name) for name in CORPORA]
        rows = [(title, *(cell(project, *setting) for project in projects)) for title, setting in SETTINGS.items()]
    table(("Model", *CORPORA), rows)


if __name__ == "__main__":
    main()
