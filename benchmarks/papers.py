"""Each model beside its paper. A row's command trains and scores it, and rewrites that row of docs/papers.md.

python -m benchmarks.papers ROW [--keep FOLDER]
"""

import argparse
import os
import re
import tempfile
import time
from pathlib import Path
from statistics import mean, stdev
from typing import Any, NamedTuple

from filelock import FileLock

from benchmarks import baselines
from benchmarks.common import GLOVE, ROOT
from benchmarks.corpora import SIDE, project_of
from core import api
from core.config.presets import preset
from core.config.traits import ENCODER_TRAITS


class Row(NamedTuple):
    corpus: str
    model: str
    seeds: int
    published: str
    differences: str
    settings: tuple[tuple[str, Any], ...] = ()


_TREES = "50-dimension vectors, not 300; adds arc labels, positions, `lexical` and `adversarial`"
_GRAPH = "50-dimension vectors, tuned; states of 96, not 150"
_GIDS = "trained on the original test split, which is half the size, and tested on the original dev split"
_TWO = ("classes", "two")
_APART = ("by", "text")
ROWS = {
    "semeval-cnn": Row("SemEval", "cnn-att", 3, "82.7", "no WordNet features; adds `adversarial`"),
    "semeval-cnn-refit": Row("SemEval", "cnn-att", 3, "82.7", "the same, trained again on all 8,000 for dev's epochs"),
    "semeval-gcn": Row("SemEval, parsed", "gcn", 3, "", _TREES),
    "semeval-c-gcn": Row("SemEval, parsed", "c-gcn", 3, "84.8", _TREES),
    "semeval-aggcn": Row("SemEval, parsed", "aggcn", 1, "", f"{_TREES}; narrower"),
    "semeval-c-aggcn": Row("SemEval, parsed", "c-aggcn", 3, "85.7, by an unofficial score", f"{_TREES}; narrower"),
    "semeval-bert-entity": Row("SemEval", "bert-entity", 1, "89.2", "MiniLM-L12, a tenth the size of BERT-large"),
    "semeval-bert-cls": Row("SemEval", "bert-cls", 1, "88.0 (unverified)", "MiniLM-L12, not BERT-base"),
    "peng-gs-lstm": Row("Peng", "gs-lstm", 1, "83.2", _GRAPH, (_TWO,)),
    "peng-gs-lstm-att": Row("Peng", "gs-lstm-att", 1, "84.4", _GRAPH, (_TWO,)),
    "peng-gs-lstm-pa": Row("Peng", "gs-lstm-pa", 1, "85.8", f"{_GRAPH}; the attention is reconstructed", (_TWO,)),
    "peng-multi-gs-lstm": Row("Peng", "gs-lstm", 1, "71.7", "five classes"),
    "peng-multi-gs-lstm-pa": Row("Peng", "gs-lstm-pa", 1, "81.7", "five classes"),
    "peng-apart-gs-lstm": Row("Peng", "gs-lstm", 1, "", "folds that share no text", (_TWO, _APART)),
    "peng-unseen-gs-lstm": Row("Peng", "gs-lstm", 1, "", "folds that share no triple of names", (_TWO, ("by", "pair"))),
    "peng-masked-gs-lstm": Row("Peng", "gs-lstm", 1, "", "the names are hidden", (_TWO, ("mask_entities", True))),
    "gids-bgwa": Row("GIDS", "bgwa", 3, "81.5", _GIDS),
    "gids-reside": Row("GIDS", "reside", 3, "89.1", "the same splits; no Open IE phrases", tuple(SIDE.items())),
    "gids-bert-entity": Row("GIDS", "bert-entity", 1, "", "the same splits; MiniLM-L12 with attention over the bag"),
    "gids-distre": Row(
        "GIDS",
        "distre",
        1,
        "",
        "a smaller setting: DistilGPT2, one epoch, 64 subwords",
        (("epochs", 1), ("max_length", 64)),
    ),
    "fewrel-proto": Row("FewRel", "proto", 1, "", "the 16 validation relations: 8 to train, 3 to select, 5 to test"),
    "docred-doc-bilstm": Row(
        "DocRED", "doc-bilstm", 1, "", "Re-DocRED's dev documents: 350 to train, 50 to select, 100 to test"
    ),
}


def _once(row: Row, folder: Path, seed: int, refit: bool) -> list[float]:
    settings = dict(row.settings, seed=seed)
    if not ENCODER_TRAITS[preset(row.model).encoder].pretrained:
        settings["vectors"] = str(GLOVE)
    if row.corpus == "Peng":
        names = baselines.names_alone(folder, settings.get("classes", "all"), settings.get("by", "file"))
        return [api.crossvalidate(folder, row.model, **settings).accuracy, names]
    if refit:
        settings |= {"epochs": api.train(folder, row.model, **settings).best_epoch, "dev_share": 0}
    evaluation = api.evaluate(folder, api.train(folder, row.model, **settings).run)
    if row.corpus == "FewRel":
        return [*evaluation.few_shot.values(), *baselines.word_overlap(folder, evaluation.run)]
    if row.corpus == "DocRED":
        return [evaluation.micro_f1, evaluation.ign_f1, *baselines.type_pairs(folder, evaluation.run)]
    return [evaluation.auc if row.corpus == "GIDS" else evaluation.macro_f1]


def measured(name: str, scratch: Path) -> str:
    row = ROWS[name]
    folder = project_of(row.corpus, scratch)
    began = time.perf_counter()
    seeds = [_once(row, folder, seed, name.endswith("refit")) for seed in range(row.seeds)]
    figures = [
        f"{100 * mean(each):.1f}" + (f" ± {100 * stdev(each):.1f}" if row.seeds > 1 else "") for each in zip(*seeds)
    ]
    ours = {1: "{}", 2: "{} (baseline {})", 4: "{} / {} (baseline {} / {})"}[len(figures)].format(*figures)
    cores = int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)
    took = f"{(time.perf_counter() - began) / row.seeds / 60:.1f} min, {cores} core{'s' * (cores > 1)}"
    return f"| `{name}` | {row.published or 'none'} | {ours} | {row.seeds} | {took} | {row.differences} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("row", choices=ROWS)
    parser.add_argument(
        "--keep", type=Path, help="a folder for the projects, so that the next row need not parse again"
    )
    parser.add_argument("--page", type=Path, default=ROOT / "docs" / "papers.md")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        line = measured(options.row, options.keep or Path(scratch))
        print(line)
    with FileLock(Path(tempfile.gettempdir()) / "bagwise-papers.lock"):
        text = re.sub(rf"(?m)^\| `{options.row}` \|.*$", lambda _: line, options.page.read_text("utf-8"))
        options.page.write_text(text, "utf-8")


if __name__ == "__main__":
    main()
