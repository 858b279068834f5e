"""The training loop: stages of epochs, each stage stopped early on dev."""

import math
from collections.abc import Callable
from time import perf_counter

import numpy as np
import torch
from msgspec import Struct
from torch import Tensor
from torch.nn import functional as F

from core.analysis.metrics import held_out
from core.dataset import Examples
from core.engine.objectives import BagObjective, Stage
from core.engine.optimizer import LazyAdamW
from core.errors import BagwiseError
from core.events import BatchLoss, Epoch, Reporter

MIN_STEPS, MIN_BATCH = 20, 8
"""A small corpus gets smaller batches, so that an epoch has enough steps for patience to mean something."""


class Position(Struct):
    """Where training stands between two epochs."""

    stage: int = 0
    epochs: list[Epoch] = []
    best_epoch: int = 0
    best_auc: float = -1.0
    stale: int = 0
    """Epochs since the dev score last rose."""


def _copy(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor.detach().clone() for name, tensor in tensors.items()}


class Trainer:
    """An epoch's randomness comes from the seed and its number alone, so a resumed run repeats exactly."""

    def __init__(self, objective: BagObjective, reporter: Reporter) -> None:
        self.objective, self.reporter = objective, reporter
        self.model, self.settings, self.plan = objective.model, objective.settings, objective.plan
        self.optimizer = LazyAdamW(self.model, self.settings)
        self.position = Position()
        self.best = _copy(self.model.state_dict())
        self.after_epoch: Callable[[], object] = bool
        self.checkpoint = self._state()
        """Weights and optimiser state after the last whole epoch."""

    def _state(self) -> dict[str, Tensor]:
        return _copy(self.model.state_dict() | self.optimizer.state)

    def resume(self, position: Position, checkpoint: dict[str, Tensor], best: dict[str, Tensor]) -> None:
        self.position, self.checkpoint, self.best = position, checkpoint, best
        for name, tensor in (self.model.state_dict() | self.optimizer.state).items():
            tensor.copy_(checkpoint[name])

    def run(self) -> bool:
        """Train, and leave the best weights in the model. False if the user stopped it."""
        finished = self._run_stages()
        if self.position.epochs:
            self.model.load_state_dict(self.best)
        return finished

    def _run_stages(self) -> bool:
        position, stages = self.position, self.objective.stages()
        while len(position.epochs) < self.settings.epochs:
            stage = stages[position.stage]
            if position.stale < self.settings.patience and len(position.epochs) < stage.last_epoch:
                if not self._epoch(stage):
                    return False
            elif position.stage + 1 < len(stages):
                position.stage, position.best_auc, position.stale = position.stage + 1, -1.0, 0
                self.model.load_state_dict(self.best)
                self.optimizer = LazyAdamW(self.model, self.settings)
                self.checkpoint = self._state()
            else:
                break
        return True

    def _epoch(self, stage: Stage) -> bool:
        position, began = self.position, perf_counter()
        number = len(position.epochs) + 1
        rng = np.random.default_rng([self.settings.seed, number])
        torch.manual_seed(int(rng.integers(2**62)))
        examples, counts = stage.examples(rng)
        loss = self._pass(stage, examples, rng)
        if loss is None:
            return False
        if not math.isfinite(loss):
            raise BagwiseError(f"The loss stopped being a number in epoch {number}. Lower learning_rate.")
        train_seconds = perf_counter() - began

        auc = self.dev_auc()
        self.checkpoint = self._state()
        position.stale = 0 if auc is None or auc > position.best_auc else position.stale + 1
        if auc is None or auc >= position.best_auc:
            self.best = {name: self.checkpoint[name] for name in self.best}
            position.best_epoch, position.best_auc = number, -1.0 if auc is None else auc
        sentences = len(examples.bags.members)
        position.epochs.append(
            Epoch(number, stage.name, perf_counter() - began, train_seconds, sentences, loss, auc, counts)
        )
        self.reporter.send(position.epochs[-1])
        self.after_epoch()
        return True

    def dev_auc(self) -> float | None:
        if len(self.plan.dev.members) == 0:
            return None
        metrics = held_out(self.model.score(self.objective.inputs, self.plan.dev), self.plan.dev_truth)
        return metrics.auc if metrics else None

    def _pass(self, stage: Stage, examples: Examples, rng: np.random.Generator) -> float | None:
        """One pass over the examples. Returns the loss per bag, or None if stopped."""
        model, tensor, count = self.model, self.model.hardware.tensor, len(examples.labels)
        bags_in_plan = len(self.plan.distant.labels) + len(self.plan.decided.labels)
        size = min(self.settings.batch_size, max(count // MIN_STEPS, MIN_BATCH))
        steps = np.array_split(rng.permutation(count), math.ceil(count / size))
        weights = (examples.weights * len(steps) / bags_in_plan).astype(np.float32)
        total, began = torch.zeros((), device=model.hardware.device), perf_counter()
        model.train()
        for done, chosen in enumerate(steps, 1):
            bags, labels = examples.bags.take(chosen), tensor(examples.labels[chosen])
            readings = model.read(model.encoder(self.objective.inputs.batch(bags.members)))
            logits = stage.aggregator.train_logits(readings, model.segments(bags.sizes), labels)
            loss = F.cross_entropy(logits, labels, reduction="none") @ tensor(weights[chosen])
            loss.backward()
            self.optimizer.step()
            total += loss.detach()
            if self.reporter.due():
                self._report(stage, done / len(steps), loss.item(), perf_counter() - began)
            if self.reporter.stopping():
                return None
        return total.item() / len(steps)

    def _report(self, stage: Stage, fraction: float, loss: float, elapsed: float) -> None:
        """Time left supposes that all the epochs run; early stopping can only shorten it."""
        epochs, most = self.position.epochs, self.settings.epochs
        pace = sum(epoch.seconds for epoch in epochs[-3:]) / len(epochs[-3:]) if epochs else elapsed / fraction
        done = len(epochs) + fraction
        if math.isfinite(loss):
            self.reporter.send(BatchLoss(done, loss))
        label = f"{stage.name.capitalize()}, epoch {len(epochs) + 1} of at most {most}"
        self.reporter.progress(label, done / most, pace * (most - done))
