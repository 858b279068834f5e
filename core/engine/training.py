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
        self.objective = objective
        self.reporter = reporter
        self.model = objective.model
        self.settings = objective.settings
        self.plan = objective.plan
        self.team = Team(self.model.hardware.device)
        self.position = Position()
        self.after_epoch: Callable[[], object] | None = None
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
        self.position = position
        self.checkpoint = checkpoint
        self.best = best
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
        position = self.position
        stages = self.objective.stages()
        while len(position.epochs) < self.settings.epochs:
            stage = stages[position.stage]
            if position.stale < self.settings.patience and len(position.epochs) < stage.last_epoch:
                if not self._epoch(stage):
                    return False
            elif position.stage + 1 < len(stages):
                position.stage = position.stage + 1
                position.best_auc = -1.0
                position.stale = 0
                self.model.load_state_dict(self.best, strict=False)
                self._begin_stage()
            else:
                break
        return True

    def _epoch(self, stage: Stage) -> bool:
        position = self.position
        began = perf_counter()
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
        suffix = ".average" if self.averages else ""
        scored = {name: self.checkpoint[name + suffix] for name in self.optimizer.parameters}
        auc, accuracy = self._dev_scores(scored)
        epoch = Epoch(
            epoch=number,
            stage=stage.name,
            seconds=perf_counter() - began,
            train_seconds=train_seconds,
            sentences=sum(len(step.bags.members) for step in steps),
            loss=loss,
            dev_auc=auc,
            counts=counts,
            dev_accuracy=accuracy,
        )
        position.epochs.append(epoch)
        self._keep_if_best(epoch, scored)
        self.reporter.send(epoch)
        if self.after_epoch:
            self.after_epoch()
        return True

    def _dev_scores(self, scored: dict[str, Tensor]) -> tuple[float | None, float | None]:
        """Moving averages stand in for the weights while dev is scored."""
        if self.averages:
            self.model.load_state_dict(scored, strict=False)
        scores = self.team.leaders(self.objective.dev_scores())
        if self.averages:
            self.model.load_state_dict({name: self.checkpoint[name] for name in self.averages}, strict=False)
        return scores

    def _keep_if_best(self, epoch: Epoch, weights: dict[str, Tensor]) -> None:
        """Without dev, the last epoch is the best. A tie is kept, but counts against patience."""
        position = self.position
        score = epoch.dev_score
        if score is None or score > position.best_auc:
            position.stale = 0
        else:
            position.stale += 1
        if score is None or score >= position.best_auc:
            self.best = weights
            position.best_epoch = len(position.epochs)
            position.best_auc = -1.0 if score is None else score

    def _pass(self, stage: Stage, steps: list[Examples]) -> float | None:
        """One pass over the steps. Returns the mean loss, or None if stopped."""
        model = self.model
        settings = self.settings
        before = len(self.position.epochs) * len(steps)
        total = torch.zeros((), device=model.hardware.device)
        began = perf_counter()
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
        loss = self.objective.loss(stage, step)
        loss.backward()
        words = next((each for each in self.model.parameters() if each.grad is not None and each.grad.is_sparse), None)
        if self.settings.adversarial and words is not None and words.grad is not None:
            rows = words.grad._indices()[0]
            slope = words.grad._values()
            before = words.data[rows]
            words.data[rows] += slope * (self.settings.adversarial / slope.norm().clamp(min=1e-12))
            self.objective.loss(stage, step).backward()
            words.data[rows] = before
            words.grad = words.grad.coalesce()
        return loss.detach()

    def _report(self, stage: Stage, fraction: float, loss: float, elapsed: float) -> None:
        """Time left supposes that all the epochs run; early stopping can only shorten it."""
        epochs = self.position.epochs
        most = self.settings.epochs
        recent = epochs[-3:]
        pace = sum(epoch.seconds for epoch in recent) / len(recent) if recent else elapsed / fraction
        done = len(epochs) + fraction
        if math.isfinite(loss):
            self.reporter.send(BatchLoss(done, loss))
        label = f"{stage.name.capitalize()}, epoch {len(epochs) + 1} of at most {most}"
        self.reporter.progress(label, done / most, pace * (most - done))
