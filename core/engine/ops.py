"""Tensor operations on packed sentences. They run unchanged on the CPU and on CUDA."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from core.engine.device import Hardware
from core.metrics.segments import offsets_of


class Segments(NamedTuple):
    """Rows that lie group after group."""

    group: Tensor
    """The group of each row."""
    starts: Tensor
    sizes: Tensor

    @classmethod
    def of(cls, sizes: np.ndarray, hardware: Hardware) -> Segments:
        group = np.repeat(np.arange(len(sizes)), sizes)
        starts = offsets_of(sizes)[:-1]
        return cls(hardware.tensor(group), hardware.tensor(starts), hardware.tensor(sizes))

    def take(self, chosen: Tensor) -> tuple[Tensor, Segments]:
        """The rows of the groups that a mask chooses, and those groups on their own."""
        rows = self.spread(chosen).nonzero()[:, 0]
        sizes = self.sizes[chosen]
        renumbered = chosen.cumsum(0) - 1
        return rows, Segments(group=renumbered[self.group[rows]], starts=sizes.cumsum(0) - sizes, sizes=sizes)

    def max(self, values: Tensor) -> Tensor:
        index = self.group[:, None].expand_as(values)
        floor = values.new_full((len(self.starts), values.shape[1]), -torch.inf)
        return floor.scatter_reduce_(0, index, values, "amax")

    def sum(self, values: Tensor) -> Tensor:
        return values.new_zeros(len(self.starts), values.shape[1]).index_add_(0, self.group, values)

    def spread(self, values: Tensor) -> Tensor:
        return values.index_select(0, self.group)

    def softmax(self, logits: Tensor) -> Tensor:
        """Each column's softmax within each group."""
        weights = (logits - self.spread(self.max(logits.detach()))).exp()
        return weights / self.spread(self.sum(weights))


class Edges:
    """A sparse matrix: `edges(values)` sums, for each target, the weighted rows of its sources."""

    def __init__(
        self,
        sources: np.ndarray,
        targets: np.ndarray,
        count: int,
        hardware: Hardware,
        weights: np.ndarray | None = None,
    ) -> None:
        self.sources = sources
        self.targets = targets
        self.count = count
        self.hardware = hardware
        self.weights = weights
        order = np.argsort(targets, kind="stable")
        self._rows = hardware.tensor(sources[order].astype(np.int64))
        self._offsets = hardware.tensor(offsets_of(np.bincount(targets, minlength=count))[:-1])
        self._weights = None if weights is None else hardware.tensor(weights[order].astype(np.float32))
        self._turned: Edges | None = None

    @classmethod
    def averaging(cls, sources: np.ndarray, targets: np.ndarray, count: int, hardware: Hardware) -> Edges:
        return cls(sources, targets, count, hardware, 1 / np.bincount(targets)[targets])

    def __call__(self, values: Tensor) -> Tensor:
        return _Propagate.apply(values, self)

    def sum(self, values: Tensor) -> Tensor:
        weights = None if self._weights is None else self._weights.to(values.dtype)
        return F.embedding_bag(self._rows, values.contiguous(), self._offsets, mode="sum", per_sample_weights=weights)

    def turned(self, rows: int) -> Edges:
        self._turned = self._turned or Edges(self.targets, self.sources, rows, self.hardware, self.weights)
        return self._turned


class _Propagate(torch.autograd.Function):
    """torch's own gradient of `embedding_bag` sorts at every call, and is ten times as slow as the product."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, edges: Edges) -> Tensor:
        ctx.edges = edges
        ctx.rows = len(values)
        return edges.sum(values.detach())

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return ctx.edges.turned(ctx.rows).sum(gradients[0]), None


def max_pool(values: Tensor, members: np.ndarray, sizes: np.ndarray, hardware: Hardware) -> tuple[Tensor, Tensor]:
    """[group, feature] maxima over rows that are listed group after group, and the rows that won. None is empty."""
    steps = np.minimum(np.arange(sizes.max()), sizes[:, None] - 1)  # a short group repeats its last row
    rows = hardware.tensor(members[offsets_of(sizes)[:-1, None] + steps])
    with torch.no_grad():
        image = values[rows.view(-1)].view(len(rows), 1, -1, values.shape[1]).permute(0, 3, 1, 2)
        _, places = F.max_pool2d(image, (1, rows.shape[1]), return_indices=True)
        winners = rows.gather(1, places.flatten(1))
    return values.gather(0, winners), winners


def dropout(values: Tensor, rate: float) -> Tensor:
    """Dropout in steps of 1/256. One random number serves eight values: ten times torch's speed on a CPU."""
    cut = round(rate * 256)
    noise = torch.empty(values.numel() // 8 + 1, dtype=torch.int64, device=values.device).random_(-(2**63), None)
    keep = noise.view(torch.uint8)[: values.numel()].view(values.shape) >= cut
    return values * (keep.view(torch.uint8).to(values.dtype).mul_(256 / (256 - cut)))


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p) if self.training and self.p else input
