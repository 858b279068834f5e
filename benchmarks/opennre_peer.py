"""OpenNRE's side of the benchmarks. Runs in OpenNRE's own environment, and prints one JSON object.

train FOLDER VECTORS EPOCHS   trains PCNN+ATT on FOLDER's exported files, with OpenNRE's defaults
pace FOLDER WEIGHTS PRESET    times a few batches of that model, on word vectors or a BERT folder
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
import torch

np.int, np.float = int, float  # OpenNRE predates their removal

import opennre  # noqa: E402
from opennre.framework import data_loader  # noqa: E402

METRICS = ("auc", "max_micro_f1", "micro_f1", "macro_f1", "p@100", "p@200", "p@300")


def read_vectors(vectors: Path) -> tuple[dict[str, int], np.ndarray]:
    with gzip.open(vectors, "rt", encoding="utf-8") as lines:
        entries = [line.rstrip().split(" ") for line in lines]
    words = {entry[0]: number for number, entry in enumerate(entries)}
    return words, np.array([entry[1:] for entry in entries], dtype=np.float32)


def pace(folder: Path, weights: Path, preset: str) -> list[float]:
    """Sentences a second in training and in inference, with its own loaders, after one batch to warm up."""
    (kind, part), file = preset.split("-"), str(folder / "train.jsonl")
    relations = json.loads((folder / "rel2id.json").read_text(encoding="utf-8"))
    if kind == "bert":
        encoder = {"cls": opennre.encoder.BERTEncoder, "entity": opennre.encoder.BERTEntityEncoder}[part](
            128, str(weights)
        )
        model = opennre.model.SoftmaxNN(encoder, len(relations), relations)
        loader = data_loader.SentenceRELoader(file, relations, encoder.tokenize, 16, True, num_workers=0)
    else:
        words, table = read_vectors(weights)
        encoder = getattr(opennre.encoder, f"{kind.upper()}Encoder")(words, word2vec=table, dropout=0.5)
        model = getattr(opennre.model, {"one": "BagOne", "ave": "BagAverage", "att": "BagAttention"}[part])
        model = model(encoder, len(relations), relations)
        loader = data_loader.BagRELoader(file, relations, encoder.tokenize, 160, True, num_workers=0)
    optimizer, found = (torch.optim.AdamW if kind == "bert" else torch.optim.SGD)(model.parameters(), 1e-5), []
    for training in (True, False):
        model.train(training)
        began, done = None, 0
        for labels, *rest in loader:
            with torch.set_grad_enabled(training):
                logits = model(*rest) if kind == "bert" else model(labels, *rest[1:], train=training, bag_size=0)
            if training:
                torch.nn.functional.cross_entropy(logits, labels).backward()
                optimizer.step()
                optimizer.zero_grad()
            done += 0 if began is None else len(labels) if kind == "bert" else int(rest[1][-1][1])
            began = began or time.perf_counter()
            if (elapsed := time.perf_counter() - began) > 2.5:
                break
        found.append(done / elapsed)
    return found


def train(folder: Path, vectors: Path, epochs: int) -> dict[str, Any]:
    opennre.fix_seed(0)
    words, table = read_vectors(vectors)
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
        results = [timed_evaluation(framework.test_loader) for _ in range(min(epochs, 3))]
    return {
        "train": len(framework.train_loader.dataset.data) / float(np.median(passes)),
        "evaluate": len(framework.test_loader.dataset.data) / float(np.median(evaluations[-len(results) :])),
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
    elif command == "pace":
        print(json.dumps(pace(Path(folder), Path(rest[0]), rest[1])))
    else:
        print(json.dumps(score(Path(folder), Path(rest[0]))))
