"""Teaching the fast encoder the entailment model's answers, for the sentences that there is no time to read."""

from collections.abc import Callable

import numpy as np
import torch
from torch.nn import functional as F

from core.config.settings import Settings
from core.engine.device import Hardware
from core.engine.encoders import ENCODERS
from core.engine.encoding.base import Start
from core.engine.model import Model
from core.engine.optimizer import LazyAdamW
from core.suspects.collecting import Collector
from core.suspects.entailment import relations_asked

SETTINGS = Settings(aggregator="ave", dropout=0.5, batch_size=64, epochs=12)
FEWEST = 200
"""With fewer answers than this, nothing is distilled."""
SPREAD = 3
"""The student learns how far an answer lies from its relation's usual one, in units of so many log odds."""


def distil(collector: Collector, hardware: Hardware) -> None:
    """A tenth of the answers is held out, to scale the student's predictions to what they are worth."""
    rng = np.random.default_rng(0)
    asked: np.ndarray = relations_asked(collector).astype(np.int64)
    entailed: np.ndarray = collector.items["entailed"]
    was_read: np.ndarray = collector.items["vector"] >= 0
    is_unread: np.ndarray = ~was_read & (asked > 0)
    read = rng.permutation(np.flatnonzero(was_read))
    if len(read) < FEWEST or not is_unread.any():
        return
    held_out, taught = np.split(read, [len(read) // 10])
    usual: np.ndarray = _usual_answers(asked[taught], entailed[taught], len(collector.about.relations))[asked]
    targets: np.ndarray = ((entailed - usual) / SPREAD).astype(np.float32)

    predicted = _student_predictions(collector, hardware, asked, targets, lambda: rng.permutation(taught))
    on_held_out: np.ndarray = predicted[held_out]
    slope = np.clip(on_held_out @ targets[held_out] / (on_held_out @ on_held_out + 1e-9), 0, 1.5)
    distilled: np.ndarray = usual + SPREAD * slope * predicted
    entailed[is_unread] = distilled[is_unread]
    correlation = np.corrcoef(distilled[held_out], entailed[held_out])[0, 1]
    collector.about.agreement = float(np.nan_to_num(correlation))


def _usual_answers(asked: np.ndarray, answers: np.ndarray, relation_count: int) -> np.ndarray:
    """Each relation's mean, drawn towards the mean of all."""
    totals = np.bincount(asked, answers, relation_count)
    counts = np.bincount(asked, minlength=relation_count)
    return (totals + 2 * answers.mean()) / (counts + 2)


def _student_predictions(
    collector: Collector,
    hardware: Hardware,
    asked: np.ndarray,
    targets: np.ndarray,
    shuffled_items: Callable[[], np.ndarray],
) -> np.ndarray:
    """Train on `shuffled_items()` in each epoch, and predict every item's target."""
    torch.manual_seed(0)
    reporter = collector.reporter
    rows: np.ndarray = collector.items["sentence"].astype(np.int64)
    every = np.arange(len(collector.sentences))
    kind = ENCODERS[SETTINGS.encoder]
    sentences = (sentence for _, part in collector.fetch(every, "Preparing to distil") for sentence in part)
    text = kind.read(sentences, SETTINGS)
    encoder = kind.create(text, Start(every, (), SETTINGS, hardware, reporter))
    model = Model(encoder, len(collector.about.relations), SETTINGS, hardware)
    inputs = model.encoder.prepare(text)
    optimizer = LazyAdamW(model)

    def answers(logits: torch.Tensor, relations: np.ndarray) -> torch.Tensor:
        """NA is never asked, so its output holds what all the relations share."""
        own = logits.gather(1, hardware.tensor(relations)[:, None])[:, 0]
        return logits[:, 0] + own / 2

    for epoch in range(SETTINGS.epochs):
        reporter.check()
        reporter.progress("Distilling", epoch / SETTINGS.epochs)
        items = shuffled_items()
        for batch in np.array_split(items, len(items) // SETTINGS.batch_size):
            logits = model.read(model.encoder(inputs.batch(rows[batch]))).logits
            loss = F.mse_loss(answers(logits, asked[batch]), hardware.tensor(targets[batch]))
            loss.backward()
            optimizer.step()
    return answers(model.readings(inputs, rows).logits, asked.clip(0)).cpu().numpy()
