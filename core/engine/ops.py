"""Tensor operations on packed sentences. They run unchanged on the CPU and on CUDA."""

from typing import NamedTuple

import torch
from torch import Tensor


class Segments(NamedTuple):
    """Rows that lie group after group."""

    group: Tensor
    """The group of each row."""
    starts: Tensor
    sizes: Tensor

    def take(self, chosen: Tensor) -> tuple[Tensor, "Segments"]:
        """The rows of the groups that a mask chooses, and those groups on their own."""
        rows, sizes = self.spread(chosen).nonzero()[:, 0], self.sizes[chosen]
        return rows, Segments((chosen.cumsum(0) - 1)[self.group[rows]], sizes.cumsum(0) - sizes, sizes)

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


def dropout(values: Tensor, rate: float) -> Tensor:
    """Dropout in steps of 1/256. One random number serves eight values: ten times torch's speed on a CPU."""
    cut = round(rate * 256)
    noise = torch.empty(values.numel() // 8 + 1, dtype=torch.int64, device=values.device).random_(-(2**63), None)
    keep = noise.view(torch.uint8)[: values.numel()].view(values.shape) >= cut
    return values * (keep.view(torch.uint8).to(values.dtype).mul_(256 / (256 - cut)))
