"""The training loop: stages of epochs, each stage stopped early on dev."""

import math
from collections.abc import Callable, Mapping
from time import perf_counter

import numpy as np
import torch
from msgspec import Struct
from torch import Tensor

from core.domain.errors import BagwiseError
from core.engine.objectives.bags import BagObjective, Stage
from core.engine.optimizer import LazyAdamW
from core.engine.parallel import Team
from core.events import BatchLoss, Epoch, Reporter
from core.runs.dataset import Examples

AVERAGED_EVERY = 4


class Position(Struct):
    """Where training stands between two epochs."""

    stage: int = 0
    epochs: list[Epoch] = []
    best_epoch: int = 0
    best_auc: float = -1.0
    stale: int = 0
    """Epochs since the dev score last rose."""


def _copy(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor.detach().clone() for name, tensor in tensors.items()}


class Trainer:
    """An epoch's randomness comes from the seed and its number alone, so a resumed run repeats exactly."""

    def __init__(self, objective: BagObjective, reporter: Reporter) -> None:
        self.objective, self.reporter = objective, reporter
        self.model, self.settings, self.plan = objective.model, objective.settings, objective.plan
        self.team, self.position = Team(self.model.hardware.device), Position()
        self.after_epoch: Callable[[], object] = bool
        self._begin_stage()
        self.best: dict[str, Tensor] = {}

    def _begin_stage(self) -> None:
        self.optimizer = LazyAdamW(self.model)
        self.averages = _copy(self.optimizer.parameters) if self.settings.averaging else {}
        """The weights' moving averages. Where there are any, they are what is scored and kept."""
        self.checkpoint = _copy(self._state())
        """Weights and optimiser state after the last whole epoch."""

    def _state(self) -> dict[str, Tensor]:
        weights = {name: weight.detach() for name, weight in self.optimizer.parameters.items()}
        return weights | self.optimizer.state | {f"{name}.average": each for name, each in self.averages.items()}

    def resume(self, position: Position, checkpoint: dict[str, Tensor], best: dict[str, Tensor]) -> None:
        self.position, self.checkpoint, self.best = position, checkpoint, best
        for name, tensor in self._state().items():
            tensor.copy_(checkpoint[name])

    def run(self) -> bool:
        """Train, and leave the best weights in the model. False if the user stopped it."""
        finished = self._run_stages()
        if self.position.epochs:
            self.model.load_state_dict(self.best, strict=False)
        self.objective.finish()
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
                self.model.load_state_dict(self.best, strict=False)
                self._begin_stage()
            else:
                break
        return True

    def _epoch(self, stage: Stage) -> bool:
        position, began = self.position, perf_counter()
        number = len(position.epochs) + 1
        rng = np.random.default_rng([self.settings.seed, number])
        torch.manual_seed(int(rng.integers(2**62)) + self.team.rank)
        examples, counts = stage.examples(rng)
        steps = self.team.leaders(self.objective.steps(examples, rng))
        loss = self._pass(stage, self.team.share(steps))
        if loss is None:
            return False
        if self.team.any(not math.isfinite(loss)):
            raise BagwiseError(f"The loss stopped being a number in epoch {number}. Lower learning_rate.")
        train_seconds = perf_counter() - began

        self.checkpoint = _copy(self._state())
        suffix, names = ".average" * bool(self.averages), self.optimizer.parameters
        scored = {name: self.checkpoint[name + suffix] for name in names}
        self.model.load_state_dict(scored if suffix else {}, strict=False)
        auc, accuracy = self.team.leaders(self.objective.dev_scores())
        self.model.load_state_dict({name: self.checkpoint[name] for name in self.averages}, strict=False)
        sentences, seconds = sum(len(step.bags.members) for step in steps), perf_counter() - began
        position.epochs.append(
            Epoch(number, stage.name, seconds, train_seconds, sentences, loss, auc, counts, accuracy)
        )
        score = position.epochs[-1].dev_score
        position.stale = 0 if score is None or score > position.best_auc else position.stale + 1
        if score is None or score >= position.best_auc:
            self.best, position.best_epoch, position.best_auc = scored, number, -1.0 if score is None else score
        self.reporter.send(position.epochs[-1])
        self.after_epoch()
        return True

    def _pass(self, stage: Stage, steps: list[Examples]) -> float | None:
        """One pass over the steps. Returns the mean loss, or None if stopped."""
        model, settings, before = self.model, self.settings, len(self.position.epochs) * len(steps)
        total, began = torch.zeros((), device=model.hardware.device), perf_counter()
        weights: list[Tensor] = [self.optimizer.parameters[name] for name in self.averages]
        model.train()
        for done, step in enumerate(steps, 1):
            loss = self.gradients(stage, step)
            self.team.average_gradients(model)
            if settings.warmup:
                share = (before + done - 0.5) / (settings.epochs * len(steps))
                self.optimizer.pace = min(share / settings.warmup, (1 - share) / (1 - settings.warmup))
            self.optimizer.step()
            if self.averages and (done % AVERAGED_EVERY == 0 or done == len(steps)):
                span = min(settings.averaging * len(steps), (before + done) / 4)
                with torch.no_grad():
                    torch._foreach_lerp_(list(self.averages.values()), weights, min(AVERAGED_EVERY / span, 1))
            total += loss
            if self.reporter.due():
                self._report(stage, done / len(steps), loss.item(), perf_counter() - began)
            if self.team.any(self.reporter.stopping()):
                return None
        return total.item() / len(steps)

    def gradients(self, stage: Stage, step: Examples) -> Tensor:
        """Accumulate a step's gradients, and return its loss.

        `adversarial` adds those with the word vectors pushed that far to raise the loss (Miyato et al. 2017).
        """
        (loss := self.objective.loss(stage, step)).backward()
        words = next((each for each in self.model.parameters() if each.grad is not None and each.grad.is_sparse), None)
        if self.settings.adversarial and words is not None and words.grad is not None:
            rows, slope = words.grad._indices()[0], words.grad._values()
            before = words.data[rows]
            words.data[rows] += slope * (self.settings.adversarial / slope.norm().clamp(min=1e-12))
            self.objective.loss(stage, step).backward()
            words.data[rows], words.grad = before, words.grad.coalesce()
        return loss.detach()

    def _report(self, stage: Stage, fraction: float, loss: float, elapsed: float) -> None:
        """Time left supposes that all the epochs run; early stopping can only shorten it."""
        epochs, most = self.position.epochs, self.settings.epochs
        pace = sum(epoch.seconds for epoch in epochs[-3:]) / len(epochs[-3:]) if epochs else elapsed / fraction
        done = len(epochs) + fraction
        if math.isfinite(loss):
            self.reporter.send(BatchLoss(done, loss))
        label = f"{stage.name.capitalize()}, epoch {len(epochs) + 1} of at most {most}"
        self.reporter.progress(label, done / most, pace * (most - done))
