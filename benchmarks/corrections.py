"""What correcting a tenth of the training sentences gains: from the queue, and at random.

python -m benchmarks.corrections [FOLDER] [MODEL]

Each run is scored against the true labels of the test half. FOLDER keeps the projects, as for benchmarks.suspects.
"""

import sys
import tempfile
from pathlib import Path
from statistics import mean, stdev

import numpy as np

from benchmarks.common import table
from benchmarks.judged import Judged, fresh_copy, load, review, say
from core import api

SEEDS, SHARE = (0, 1, 2), 0.1


def spread(values: list[float], sign: str = "+") -> str:
    return f"{mean(values):{sign}.3f} ± {stdev(values):.3f}"


def gains(name: str, kept: Path, scratch: Path, model: str) -> list[tuple[str, ...]]:
    sentences: list[Judged] = load(name)
    train = [sentence for sentence in sentences if sentence.split == "train"]
    count, queue = round(SHARE * len(train)), fresh_copy(name, kept, scratch / "queue")
    assert len(list(review(queue, sentences, "train", limit=count))) == count
    randoms = [fresh_copy(name, kept, scratch / f"random-{seed}") for seed in SEEDS]
    for seed, project in zip(SEEDS, randoms):
        say(project, [(train[n], None) for n in np.random.default_rng(seed).permutation(len(train))[:count]])

    def scores(projects: list[Path], **settings: object) -> np.ndarray:
        runs = [api.train(project, model, seed=seed, **settings).run for seed, project in zip(SEEDS, projects)]
        return np.array([api.evaluate(project, run, against="gold").auc for project, run in zip(projects, runs)])

    control, rows = scores([queue] * len(SEEDS)), []
    for title, settings in (("soft weights (default)", {}), ("decided sentences only", {"soft_weight": 0})):
        ranked, random = (
            scores(each, labels="corrected", **settings) - control for each in ([queue] * len(SEEDS), randoms)
        )
        ratio = f"{ranked.mean() / random.mean():.1f}x" if random.mean() > 0 else "random gains nothing"
        rows.append((name, title, spread(control, ""), spread(ranked), f"{ranked.min():+.3f}", spread(random), ratio))
    say(whole := fresh_copy(name, kept, scratch / "whole"), [(sentence, None) for sentence in train])
    most = scores([whole] * len(SEEDS), labels="corrected") - control
    return [*rows, (name, "every sentence corrected", spread(control, ""), spread(most), f"{most.min():+.3f}", "", "")]


def main(kept: str = "", model: str = "pcnn-att") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        rows = [
            row
            for name in ("NYT", "PGR", "SemEval")
            for row in gains(name, Path(kept or scratch) / "kept", Path(scratch) / name, model)
        ]
    table(("Corpus", "Retraining", "Control AUC", "Gain, queue", "Worst seed", "Gain, random", "Ratio"), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
