"""PCNN+ATT beside OpenNRE in one run: speed, memory, and agreement of the metrics.

python -m benchmarks.speed OPENNRE_PYTHON [SENTENCES]

Given a size, it trains one epoch on the generated corpus instead of five on each real one.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np

from benchmarks.common import CORPORA, GLOVE, ROOT, bagwise, import_corpus, measure, table
from benchmarks.synthetic import write_corpus
from core import api
from core.config.settings import Settings
from core.domain.records import NA, SPLITS, Mention, Row
from core.domain.text import spans_of_lengths, tokenize
from core.formats import opennre
from core.metrics.ranked import held_out
from core.runs.dataset import TEST, HashedTable, LabelTable
from core.runs.plan import make_plan
from core.store.outputs import Role
from core.store.project import Project

PEER = ROOT / "benchmarks" / "opennre_peer.py"


def write_identical_rows(project: Path, out: Path) -> None:
    """The files that both sides read: our dev split and our lower-cased tokens, with no repeated row.

    So OpenNRE is spared its tokeniser, and neither side is credited with a row that it does not compute.
    """
    with Project(project) as opened:
        corpus = HashedTable(opened.relations(), {})
        relations = opened.relations()
        sentences = list(corpus.read(opened.corpus.all_sentences(opened.corpus.summary().last_sentence)))
    plan = make_plan(corpus, Settings())
    lines = {split: [] for split in SPLITS}
    for sentence, bag, is_taught in zip(sentences, corpus.sentence_bags, plan.taught):
        split = "train" if is_taught else "dev" if plan.roles[bag] == Role.SELECTED else None
        if sentence.split == "test":
            split = "test"
        words, entities = tokenize(sentence)
        words = [word.lower() for word in words]
        lengths = tuple(map(len, words))
        spans = spans_of_lengths(lengths)
        mentions = tuple(
            Mention(spans[a][0], spans[b - 1][1], m.id, " ".join(words[a:b]))
            for m, (a, b) in zip(sentence.mentions, entities)
        )
        for label in sentence.labels if split else ():
            lines[split].append(opennre.write(Row(0, " ".join(words), mentions, label, lengths), False))
    out.mkdir()
    for split in SPLITS:
        (out / f"{split}.jsonl").write_bytes(b"".join(dict.fromkeys(lines[split])))
    (out / "rel2id.json").write_text(json.dumps({name: number for number, name in enumerate(relations)}))


def time_evaluation(project: Path, name: str) -> dict[str, float]:
    """Sentences a second from a loaded model to the test metrics; from arrays, and from text."""
    from core.engine.checkpoint import load_model
    from core.engine.device import choose_hardware

    with Project(project) as opened:
        run = opened.runs.get(name)
        test_sentences = [
            s for s in opened.corpus.all_sentences(opened.corpus.summary().last_sentence) if s.split == "test"
        ]
    model = load_model(run, choose_hardware(run.info.settings))
    corpus = LabelTable(run.relations, {})
    inputs = model.encoder.prepare(model.encoder.read(corpus.read(test_sentences), model.settings))
    truth = corpus.truth(corpus.bag_splits == TEST)

    def pace(prepare: Callable[[], Any]) -> float:
        times = []
        while len(times) < 9 and sum(times) < 5:
            began = time.perf_counter()
            held_out(model.score(prepare(), corpus.bags), truth)
            times.append(time.perf_counter() - began)
        return len(test_sentences) / median(times)

    return {
        "arrays": pace(lambda: inputs),
        "text": pace(lambda: model.encoder.prepare(model.encoder.read(test_sentences, model.settings))),
    }


def metric_gap(python: str, project: Path, name: str, scratch: Path) -> float:
    """The largest difference between our metrics and OpenNRE's, given our export, scores and order of ties."""
    api.export(project, scratch, split="test")
    with Project(project) as opened:
        run = opened.runs.get(name)
        rows = np.flatnonzero(run.outputs.bags["split"] == TEST)
        bags = opened.corpus.bags(run.outputs.bags["id"][rows].tolist())
    scores = [
        {"entpair": bags[run.outputs.bags["id"][row]].pair.split("\x1f"), "relation": relation, "score": float(score)}
        for row in rows
        for relation, score in zip(run.relations, run.outputs.scores[row])
        if relation != NA
    ]
    (scratch / "scores.json").write_text(json.dumps(scores))
    theirs = measure(python, PEER, "score", scratch, scratch / "scores.json").result
    ours = api.evaluate(project, name)
    same = ours.auc, ours.max_f1, ours.micro_f1, ours.macro_f1, *ours.p_at.values()
    return max(abs(a - b) for a, b in zip(theirs.values(), same, strict=True))


def main(python: str, size: int = 0) -> None:
    epochs = 1 if size else 5
    rows = []
    ratios = {"auto": [], "float32": []}
    gaps = {}
    for corpus in [f"{size:,} generated"] if size else CORPORA:
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            files = Path(name) / "files"
            if size:
                api.import_files(scratch / "source", write_corpus(scratch, size))
            else:
                import_corpus(corpus, scratch / "source")
            write_identical_rows(scratch / "source", files)
            peer = measure(python, PEER, "train", files, GLOVE, epochs)
            theirs = peer.result
            wall = f"{theirs['trained_at'] - peer.began:.1f}"
            speeds = f"{theirs['train']:,.0f}", f"{theirs['evaluate']:,.0f}", "the same"
            rows.append((corpus, "OpenNRE", *speeds, wall, f"{peer.megabytes:.0f}", f"{theirs['auc']:.3f}"))
            for precision in ratios:
                project = scratch / precision
                imported = bagwise("import", project, *files.glob("*.jsonl"), "--relations", files / "rel2id.json")
                settings = "--set", f"vectors={GLOVE}", "--set", f"precision={precision}", "--set", f"patience={epochs}"
                options = "--model", "pcnn-att", "--name", "run", "--epochs", epochs, "--device", "cpu"
                trained = bagwise("train", project, *options, *settings)
                scoring = measure(sys.executable, "-m", "benchmarks.speed", "--evaluate", project, "run").result
                ours = median(e["sentences"] / e["train_seconds"] for e in trained.result["epochs"]), *scoring.values()
                ratios[precision].append([a / theirs[key] for a, key in zip(ours, ("train", "evaluate", "evaluate"))])
                speeds = (f"{speed:,.0f} ({ratio:.1f}x)" for speed, ratio in zip(ours, ratios[precision][-1]))
                wall = f"{imported.seconds + trained.seconds:.1f}"
                memory = max(imported.megabytes, trained.megabytes)
                auc = api.evaluate(project, "run").auc
                rows.append(
                    (corpus, f"Bagwise, {trained.result['precision']}", *speeds, wall, f"{memory:.0f}", f"{auc:.3f}")
                )
            if not size:
                gaps[corpus] = metric_gap(python, project, "run", scratch / "export")
    for precision, each in ratios.items():
        means = (f"{geometric_mean(column):.1f}x" for column in zip(*each))
        rows.append(("Geometric mean", precision.replace("auto", "default precision"), *means, "", "", ""))
    headers = (
        "Train",
        "Evaluate",
        "Evaluate from text",
        f"File to model, {epochs} epochs (s)",
        "Peak MB",
        "Test AUC then",
    )
    table(("Corpus", "Engine", *headers), rows)
    table(("Corpus", "Largest difference from OpenNRE's metrics"), [(name, f"{gap:.1e}") for name, gap in gaps.items()])


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if sys.argv[1] == "--evaluate":
        print(json.dumps(time_evaluation(Path(sys.argv[2]), sys.argv[3])))
    else:
        main(sys.argv[1], *map(int, sys.argv[2:]))
