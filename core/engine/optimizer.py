"""AdamW that touches only the word vectors that a batch used."""

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from core.config import Settings


class LazyAdamW:
    """Built on torch's fused function: its optimiser classes load the compiler, which costs a second."""

    def __init__(self, model: nn.Module, settings: Settings) -> None:
        self.parameters, self.settings = dict(model.named_parameters()), settings
        self.state = {
            f"{name}.{kind}": torch.zeros(() if kind == "step" else weight.shape, device=weight.device)
            for name, weight in self.parameters.items()
            for kind in ("mean", "square", "step")
        }

    @torch.no_grad()
    def step(self) -> None:
        """Apply and clear the gradients. A sparse one must not repeat a row."""
        dense = []
        for name, weight in self.parameters.items():
            gradient, weight.grad = weight.grad, None
            if gradient is None:
                continue
            tables = [weight, self.state[f"{name}.mean"], self.state[f"{name}.square"]]
            step = self.state[f"{name}.step"]
            if not gradient.is_sparse:
                dense.append([*tables, gradient.contiguous(), step])
                continue
            rows = gradient._indices()[0]
            used = [table.index_select(0, rows) for table in tables]
            self._update([[*used, gradient._values(), step]])
            for table, updated in zip(tables, used):
                table.index_copy_(0, rows, updated)
        self._update(dense)

    def _update(self, entries: list[list[Tensor]]) -> None:
        weights, means, squares, gradients, steps = map(list, zip(*entries))
        adamw(
            weights,
            gradients,
            means,
            squares,
            [],
            steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self.settings.learning_rate,
            weight_decay=self.settings.weight_decay,
            eps=1e-8,
            maximize=False,
        )
