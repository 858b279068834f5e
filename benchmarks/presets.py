"""Every preset's training and inference, beside OpenNRE where it has the model and else beside the plain form.

python -m benchmarks.presets OPENNRE_PYTHON [PRESET…] [--keep FOLDER]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.common import GLOVE, measure, table
from benchmarks.corpora import SIDE, project_of
from benchmarks.plain import plain
from benchmarks.speed import PEER, write_identical_rows
from core.config import hub
from core.config.presets import PRESETS, preset
from core.config.traits import ENCODER_TRAITS
from core.engine.tasks.training_run import prepare
from core.engine.training import Trainer
from core.events import Reporter
from core.jobs.running import worker_environment
from core.jobs.training_requests import new_run
from core.store.project import Project

SECONDS = 2.5
BERT = "google-bert/bert-base-uncased"
"""OpenNRE takes no narrower model."""
CORPUS_OF = {"gcn": "SemEval, parsed", "bert": "SemEval", "gs-lstm": "Peng", "proto": "FewRel", "doc": "DocRED"}


def pace(work: Callable[[Any], int], parts: Iterable[Any]) -> float:
    """Sentences a second, after as long a warm-up. `work` returns how many it did."""
    stream = cycle(parts)
    for seconds in (SECONDS / 2, SECONDS):
        began = time.perf_counter()
        done = 0
        while (elapsed := time.perf_counter() - began) < seconds:
            done += work(next(stream))
    return done / elapsed


def paces(
    trainer: Trainer, step: Callable[[Any], object], read: Callable[[np.ndarray], object], at_once: int
) -> list[float]:
    """Training, then inference."""
    objective = trainer.objective
    rng = np.random.default_rng(0)
    steps = objective.steps(objective.bags(rng)[0], rng)
    every = np.arange(len(objective.inputs.sizes))
    trainer.model.train()
    training = pace(lambda each: (step(each), len(each.bags.members))[1], steps)
    trainer.model.eval()
    stretches = np.array_split(every, max(len(every) // at_once, 1))
    with torch.no_grad():
        return [training, pace(lambda rows: (read(rows), len(rows))[1], stretches)]


def ours(trainer: Trainer) -> list[float]:
    stage = trainer.objective.stages()[-1]
    model = trainer.model

    def step(examples: Any) -> None:
        trainer.gradients(stage, examples)
        trainer.optimizer.step()

    at_once = 200 if model.encoder.pretrained else 2000
    rates = paces(trainer, step, lambda rows: model.readings(trainer.objective.inputs, rows), at_once)
    if model.traits.objective.detects_noise:  # its epoch also detects and clusters
        began = time.perf_counter()
        stage.examples(np.random.default_rng(0))
        rates[0] = 1 / (1 / rates[0] + (time.perf_counter() - began) / len(trainer.plan.distant.bags.members))
    return rates


def plainly(trainer: Trainer) -> list[float]:
    """Random batches of the same size, with torch's own optimiser and dropout."""
    model = trainer.model
    objective = trainer.objective
    encoder = trainer.model.encoder
    model.hardware = model.hardware._replace(dtype=torch.float32)
    encoder.pads = False
    encoder.learn = lambda batch: plain(encoder, batch)
    for module in encoder.modules():
        module.__class__ = torch.nn.Dropout if isinstance(module, torch.nn.Dropout) else module.__class__
    optimizer = torch.optim.AdamW(trainer.optimizer.parameters.values(), 1e-5)
    stage = objective.stages()[-1]

    def step(examples: Any) -> None:
        for _ in range(2 if model.settings.adversarial else 1):
            objective.loss(stage, examples).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5)
        optimizer.step()
        optimizer.zero_grad()

    return paces(
        trainer,
        step,
        lambda rows: model.read(plain(encoder, objective.inputs.batch(rows))[0]),
        model.settings.batch_size,
    )


def row(name: str, scratch: Path, opennre: str) -> tuple[str, ...]:
    corpus = next((corpus for word, corpus in CORPUS_OF.items() if word in name), "GIDS")
    folder = project_of(corpus, scratch)
    is_bert = name.startswith("bert")
    changes = {} if ENCODER_TRAITS[preset(name).encoder].pretrained else {"vectors": str(GLOVE)}
    changes |= SIDE if name == "reside" else {"pretrained": BERT, "batch_size": 16} if is_bert else {}
    with Project(folder) as project:
        job = new_run(project, name, None, "distant", changes)
        trainer = prepare(project, project.corpus.summary(), job, scratch / "staging", Reporter())[1]
    rates = ours(trainer)
    peer = "plain"
    if is_bert or "cnn" in job.settings.encoder:
        files = scratch / f"{corpus} files"
        if not files.exists():
            write_identical_rows(folder, files)
        theirs = "pcnn-att" if name == "dcre" else name
        other = measure(opennre, PEER, "pace", files, hub.local_folder(BERT) if is_bert else GLOVE, theirs).result
        peer = "OpenNRE" + f" `{theirs}`" * (theirs != name)
    else:
        other = plainly(trainer)
    return f"`{name}`", corpus, peer, *(f"{a:,.0f} ({a / b:.1f}x)" for a, b in zip(rates, other))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opennre")
    parser.add_argument("presets", nargs="*", default=list(PRESETS))
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    if "GOMP_SPINCOUNT" not in os.environ:  # what a worker gets is read only as a process starts
        sys.exit(subprocess.call([sys.executable, *sys.orig_argv[1:]], env=worker_environment()))
    with tempfile.TemporaryDirectory() as scratch:
        rows = (row(name, options.keep or Path(scratch), options.opennre) for name in options.presets)
        table(("Preset", "Corpus", "Beside", "Training, sentences a second", "Inference"), rows)


if __name__ == "__main__":
    main()
