"""A yes or no for each relation of each sentence, as in DocRED."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from core.engine.objectives.bags import BagObjective, Stage
from core.metrics.segments import Groups
from core.runs.dataset import Examples


class MultiLabel(BagObjective):
    def begin(self) -> None:
        """Nearly every answer is no. Starting from each relation's frequency spares the epochs that learn just that."""
        labels = self.plan.distant.labels
        bias = self.model.classifier.bias
        frequencies = (np.bincount(labels, minlength=len(bias)) + 1) / (len(labels) + 2)
        with torch.no_grad():
            bias.copy_(torch.from_numpy(np.log(frequencies)))

    def groups(self, bags: Groups) -> np.ndarray:
        """All the labels of one sentence must meet in one batch."""
        groups = super().groups(bags)
        return bags.firsts if groups is None else groups

    def loss(self, stage: Stage, step: Examples) -> Tensor:
        sentences, rows = np.unique(step.bags.members, return_inverse=True)
        shares = np.zeros((len(sentences), self.model.classifier.out_features), dtype=np.float32)
        np.add.at(shares, (rows, step.labels), step.weights)
        weights = shares.max(1, keepdims=True)
        vectors, penalty = self.model.encoder.learn(self.inputs.batch(sentences))
        with self.model.hardware.autocast():
            logits = F.linear(vectors, self.model.classifier.weight)
        logits = logits + self.model.classifier.bias
        tensor = self.model.hardware.tensor
        wanted = tensor(shares[:, 1:] / weights.clip(1e-30))
        against_negative = logits[:, 1:] - logits[:, :1]
        return penalty + F.binary_cross_entropy_with_logits(against_negative, wanted, tensor(weights), reduction="sum")
