"""AdamW that touches only the word vectors that a batch used."""

from collections import defaultdict

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from core.engine.model import Model


class LazyAdamW:
    """Built on torch's fused function: its optimiser classes load the compiler, which costs a second."""

    def __init__(self, model: Model) -> None:
        self.parameters = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        self.settings = model.settings
        usual = model.settings.learning_rate
        self.rates = {
            name: model.encoder.rate(name, self.settings) if name.startswith("encoder.") else usual
            for name in self.parameters
        }
        self.pace = 1.0
        """The schedule's share of those rates."""
        self.state = {
            f"{name}.{kind}": torch.zeros(() if kind == "step" else weight.shape, device=weight.device)
            for name, weight in self.parameters.items()
            for kind in ("mean", "square", "step")
        }

    @torch.no_grad()
    def step(self) -> None:
        """Apply and clear the gradients. A sparse one must not repeat a row."""
        dense: dict[float, list[list[Tensor]]] = defaultdict(list)
        excess = self._excess()
        for name, weight in self.parameters.items():
            gradient = weight.grad
            weight.grad = None
            if gradient is None:
                continue
            tables = [weight, self.state[f"{name}.mean"], self.state[f"{name}.square"]]
            step = self.state[f"{name}.step"]
            if not gradient.is_sparse:
                dense[self.rates[name]].append([*tables, gradient.contiguous(), step])
                continue
            rows = gradient._indices()[0]
            used = [table.index_select(0, rows) for table in tables]
            self._update([[*used, gradient._values().contiguous(), step]], self.rates[name], excess)
            for table, updated in zip(tables, used):
                table.index_copy_(0, rows, updated)
        for rate, entries in dense.items():
            self._update(entries, rate, excess)

    def _excess(self) -> Tensor | None:
        """What the gradients must be divided by, for their norm to be `clip` at most."""
        if not self.settings.clip:
            return None
        gradients = [weight.grad for weight in self.parameters.values() if weight.grad is not None]
        norm = torch.nn.utils.get_total_norm([each._values() if each.is_sparse else each for each in gradients])
        return (norm / self.settings.clip).clamp(min=1)

    def _update(self, entries: list[list[Tensor]], rate: float, excess: Tensor | None) -> None:
        weights, means, squares, gradients, steps = map(list, zip(*entries))
        adamw(
            weights,
            gradients,
            means,
            squares,
            [],
            steps,
            fused=True,
            grad_scale=excess,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate * self.pace,
            weight_decay=self.settings.weight_decay,
            eps=1e-8,
            maximize=False,
        )
