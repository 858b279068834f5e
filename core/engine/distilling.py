"""Teaching the fast encoder the entailment model's answers, for the sentences that there is no time to read."""

import numpy as np
import torch
from torch.nn import functional as F

from core.config.settings import Settings
from core.engine.device import Hardware
from core.engine.encoders import ENCODERS
from core.engine.encoding.base import Start
from core.engine.model import Model
from core.engine.optimizer import LazyAdamW
from core.suspects.collecting import Survey
from core.suspects.entailment import relations_asked

SETTINGS = Settings(aggregator="ave", dropout=0.5, batch_size=64, epochs=12)
FEWEST = 200


def distil(survey: Survey, hardware: Hardware) -> None:
    """A tenth of the answers is held out, to scale the student's predictions to what they are worth."""
    items, asked, rng = survey.items, relations_asked(survey).astype(np.int64), np.random.default_rng(0)
    read, unread = rng.permutation(np.flatnonzero(items["vector"] >= 0)), (items["vector"] < 0) & (asked > 0)
    if len(read) < FEWEST or not unread.any():
        return
    held, taught = np.split(read, [len(read) // 10])
    width, rows = len(survey.about.relations), items["sentence"].astype(np.int64)
    totals, counts = (np.bincount(asked[taught], each, width) for each in (items["entailed"][taught], None))
    usual = (totals + 2 * items["entailed"][taught].mean()) / (counts + 2)
    targets = ((items["entailed"] - usual[asked]) / 3).astype(np.float32)

    torch.manual_seed(0)
    kind, every = ENCODERS[SETTINGS.encoder], np.arange(len(survey.sentences))
    text = kind.read((each for _, part in survey.fetch(every, "Preparing to distil") for each in part), SETTINGS)
    model = Model(kind.create(text, Start(every, (), SETTINGS, hardware, survey.reporter)), width, SETTINGS, hardware)
    inputs, optimizer = model.encoder.prepare(text), LazyAdamW(model)

    def answers(logits: torch.Tensor, relations: np.ndarray) -> torch.Tensor:
        """NA is never asked, so its output holds what all the relations share."""
        return logits[:, 0] + logits.gather(1, hardware.tensor(relations)[:, None])[:, 0] / 2

    for epoch in range(SETTINGS.epochs):
        survey.reporter.check()
        survey.reporter.progress("Distilling", epoch / SETTINGS.epochs)
        for step in np.array_split(rng.permutation(taught), len(taught) // SETTINGS.batch_size):
            logits = model.read(model.encoder(inputs.batch(rows[step]))).logits
            F.mse_loss(answers(logits, asked[step]), hardware.tensor(targets[step])).backward()
            optimizer.step()
    guessed = answers(model.readings(inputs, rows).logits, asked.clip(0)).cpu().numpy()
    slope = np.clip(guessed[held] @ targets[held] / (guessed[held] @ guessed[held] + 1e-9), 0, 1.5)
    guessed = usual[asked] + 3 * slope * guessed
    items["entailed"][unread] = guessed[unread]
    survey.about.agreement = float(np.nan_to_num(np.corrcoef(guessed[held], items["entailed"][held])[0, 1]))
