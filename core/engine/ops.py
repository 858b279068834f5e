"""Tensor operations on packed sentences. They run unchanged on the CPU and on CUDA."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

RADIX_SORT_FROM = 32_768
"""torch sorts shorter vectors by comparison, which on a CPU takes ten times as long as padding them."""


class Segments(NamedTuple):
    """Rows that lie group after group."""

    group: Tensor
    """The group of each row."""
    starts: Tensor
    sizes: Tensor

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


class LookUp(torch.autograd.Function):
    """Rows of several tables, side by side. Its backward pass picks the fast layout for each table."""

    @staticmethod
    def forward(ctx: Any, ids: Tensor, *tables: Tensor) -> Tensor:
        ctx.ids, ctx.shapes = ids, [table.shape for table in tables]
        return torch.cat([table.index_select(0, rows) for table, rows in zip(tables, ids)], 1)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        parts = gradients[0].split([width for _, width in ctx.shapes], 1)
        return None, *(
            part.new_zeros(width, height).index_add_(1, rows, part.t()).t()
            if width < 16
            else part.new_zeros(height, width).index_add_(0, rows, part.contiguous())
            for part, rows, (height, width) in zip(parts, ctx.ids, ctx.shapes)
        )


class Pooling(NamedTuple):
    """How tokens pool. Segment number `segments` collects padding and is thrown away."""

    segment: Tensor
    segments: int
    place: Tensor
    """Each token's place in its sentence, below `2 ** bits`."""
    bits: int
    first: Tensor
    """For each segment, the first token of its sentence."""
    empty: Tensor
    """The segments that have no token."""


def convolve(inputs: Tensor, weight: Tensor, bias: Tensor, dtype: torch.dtype) -> Tensor:
    """[token + window - 1, input] by [filter, window, input] to [token, filter], in float32."""
    # Both are already laid out as one-row images with channels last, the fastest path of oneDNN and cuDNN.
    image, kernel = inputs.to(dtype)[None, None], weight.to(dtype)[:, None]
    output = F.conv2d(image.permute(0, 3, 1, 2), kernel.permute(0, 3, 1, 2), bias.to(dtype))
    return output[0, :, 0].t().float().contiguous()


def pool(features: Tensor, pooling: Pooling) -> Tensor:
    """[segment, filter]: each filter's maximum, and zeros for an empty segment."""
    pooled = features.new_full((pooling.segments + 1, features.shape[1]), -torch.inf)
    pooled.scatter_reduce_(0, pooling.segment[:, None].expand_as(features), features, "amax")
    return pooled[:-1].index_fill_(0, pooling.empty, 0)


def pool_with_winners(features: Tensor, pooling: Pooling) -> tuple[Tensor, Tensor]:
    """`pool`, and the token that won each maximum. Overwrites `features`.

    torch has no fast segment arg-max. So each token's place is written into the lowest bits of its
    values (an error below 2 ** (bits - 23)), and the winner's place is read back out of the maximum.
    """
    mask = (1 << pooling.bits) - 1
    features.view(torch.int32).bitwise_and_(~mask).bitwise_or_(pooling.place[:, None])
    tagged = pool(features, pooling).view(torch.int32)
    return (tagged & ~mask).view(torch.float32), (tagged & mask).add_(pooling.first[:, None])


class ConvolveAndPool(torch.autograd.Function):
    """Convolution and max-pooling with a sparse backward pass.

    Only a winning token has a gradient, so the work is a sum over winners and not a second convolution.
    """

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, pooling: Pooling, dtype: torch.dtype) -> Tensor:
        pooled, winners = pool_with_winners(convolve(inputs, weight, bias, dtype), pooling)
        ctx.save_for_backward(inputs, weight, winners, pooling.empty)
        return pooled

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight, winners, empty = ctx.saved_tensors
        gradient = gradients[0].index_fill(0, empty, 0)
        by_input = input_gradient(gradient, winners, weight, len(inputs))
        winners, shares = winners.t().contiguous(), gradient.t().contiguous()
        by_weight = [
            F.embedding_bag(winners, inputs.detach()[shift:], mode="sum", per_sample_weights=shares)
            for shift in range(weight.shape[1])
        ]
        return by_input, torch.stack(by_weight, 1), gradient.sum(0), None, None


def input_gradient(gradient: Tensor, winners: Tensor, weight: Tensor, length: int) -> Tensor:
    """For each token, the sum of the filters that it won, each times its gradient."""
    filters, window, width = weight.shape
    tokens = length - window + 1
    live = gradient.view(-1).bool().nonzero()[:, 0]  # dropout and ReLU have zeroed most
    winner = winners.view(-1).index_select(0, live)
    padded = F.pad(winner, (0, max(RADIX_SORT_FROM - len(winner), 0)), value=tokens)
    live = live.index_select(0, padded.sort(stable=True).indices[: len(live)])
    by_window = F.embedding_bag(
        live.int() % filters,
        weight.detach().view(filters, -1),
        torch.bincount(winner + 1, minlength=tokens + 1).cumsum(0, dtype=torch.int32),
        mode="sum",
        per_sample_weights=gradient.view(-1).index_select(0, live),
        include_last_offset=True,
    ).view(tokens, window, width)
    by_input = F.pad(by_window[:, 0], (0, 0, 0, window - 1))
    for shift in range(1, window):
        by_input[shift : shift + tokens].add_(by_window[:, shift])
    return by_input
