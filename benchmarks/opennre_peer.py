"""OpenNRE's side of the benchmarks. Runs in OpenNRE's own environment, and prints one JSON object.

train FOLDER VECTORS EPOCHS   trains PCNN+ATT on FOLDER's exported files, with OpenNRE's defaults
score FOLDER SCORES           runs OpenNRE's evaluation on our scores for FOLDER/test.jsonl
"""

import gzip
import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

np.int, np.float = int, float  # OpenNRE predates their removal

import opennre  # noqa: E402
from opennre.framework import data_loader  # noqa: E402

METRICS = ("auc", "max_micro_f1", "micro_f1", "macro_f1", "p@100", "p@200", "p@300")


def train(folder: Path, vectors: Path, epochs: int) -> dict[str, Any]:
    opennre.fix_seed(0)
    with gzip.open(vectors, "rt", encoding="utf-8") as lines:
        entries = [line.rstrip().split(" ") for line in lines]
    words = {entry[0]: number for number, entry in enumerate(entries)}
    table = np.array([entry[1:] for entry in entries], dtype=np.float32)
    del entries
    relations = json.loads((folder / "rel2id.json").read_text(encoding="utf-8"))
    encoder = opennre.encoder.PCNNEncoder(words, word2vec=table, dropout=0.5)
    model = opennre.model.BagAttention(encoder, len(relations), relations)
    with tempfile.TemporaryDirectory() as scratch:
        files = (str(folder / f"{split}.jsonl") for split in ("train", "dev", "test"))
        framework = opennre.framework.BagRE(model, *files, f"{scratch}/best.pt", batch_size=160, max_epoch=1)
        for loader in (framework.train_loader, framework.val_loader, framework.test_loader):
            loader.num_workers = 0  # its fastest setting on two cores

        evaluate, evaluations = framework.eval_model, []

        def timed_evaluation(loader: Any) -> Any:
            began = time.perf_counter()
            result = evaluate(loader)
            evaluations.append(time.perf_counter() - began)
            return result

        framework.eval_model, passes = timed_evaluation, []
        for _ in range(epochs):
            began = time.perf_counter()
            framework.train_model()
            passes.append(time.perf_counter() - began - evaluations[-1])
        trained_at = time.time()
        results = [timed_evaluation(framework.test_loader) for _ in range(3)]
    return {
        "train": len(framework.train_loader.dataset.data) / float(np.median(passes)),
        "evaluate": len(framework.test_loader.dataset.data) / float(np.median(evaluations[-3:])),
        "auc": float(results[0]["auc"]),
        "trained_at": trained_at,
    }


def score(folder: Path, scores: Path) -> dict[str, Any]:
    relations = json.loads((folder / "rel2id.json").read_text(encoding="utf-8"))
    dataset = data_loader.BagREDataset(str(folder / "test.jsonl"), relations, None, entpair_as_bag=True)
    result = dataset.eval(json.loads(scores.read_text(encoding="utf-8")))
    return {name: float(result[name]) for name in METRICS}


if __name__ == "__main__":
    command, folder, *rest = sys.argv[1:]
    if command == "train":
        print(json.dumps(train(Path(folder), Path(rest[0]), int(rest[1]))))
    else:
        print(json.dumps(score(Path(folder), Path(rest[0]))))
