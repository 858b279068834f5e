"""Convolution and max-pooling over packed tokens, arranged to do far less arithmetic than the plain form.

A token's input is a sum of table rows: its word's, and those of its two positions. Convolution is linear,
so forwards each distinct row meets the filters once, and tokens only add up the products.
Backwards, only a token that won a maximum has a gradient, so the work is a sum over winners.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

RADIX_SORT_FROM = 32_768
"""torch sorts shorter vectors by comparison, which on a CPU takes ten times as long as padding them."""


class Layout(NamedTuple):
    """A batch's tokens as rows of a table, and how they pool."""

    rows: Tensor
    """[token + window - 1, part]: the rows that add up to each input. Row 0 is zero, and pads."""
    products: Tensor
    """[token, part × window]: row × window + shift, for each product that a token adds up."""
    segment: Tensor
    """Where each token pools. Padding goes to one more segment, which is thrown away."""
    place: Tensor
    """Each token's place in its sentence, below `2 ** bits`."""
    bits: int
    first: Tensor
    """For each segment, the first token of its sentence."""
    empty: Tensor
    """The segments that have no token."""


def convolve(table: Tensor, weight: Tensor, layout: Layout, dtype: torch.dtype) -> Tensor:
    """[row, input] and [window, filter, input] give [token, filter], in float32."""
    _, filters, width = weight.shape
    # A 1×1 convolution of a channels-last image: on many processors, twice as fast as torch's matrix product.
    image = table.to(dtype)[None, None].permute(0, 3, 1, 2)
    products = F.conv2d(image, weight.to(dtype).view(-1, width, 1, 1))[0, :, 0].t().float()
    return F.embedding_bag(layout.products, products.reshape(-1, filters), mode="sum")


def pool(features: Tensor, layout: Layout) -> Tensor:
    """[segment, filter]: each filter's maximum. An empty segment's is meaningless."""
    pooled = features.new_full((len(layout.first) + 1, features.shape[1]), -torch.inf)
    return pooled.scatter_reduce_(0, layout.segment[:, None].expand_as(features), features, "amax")[:-1]


def pool_with_winners(features: Tensor, layout: Layout) -> tuple[Tensor, Tensor]:
    """`pool`, and the token that won each maximum. Overwrites `features`.

    torch has no fast segment arg-max. So each token's place is written into the lowest bits of its
    values (an error below 2 ** (bits - 23)), and the winner's place is read back out of the maximum.
    """
    mask = (1 << layout.bits) - 1
    features.view(torch.int32).bitwise_and_(~mask).bitwise_or_(layout.place[:, None])
    tagged = pool(features, layout).view(torch.int32)
    return (tagged & ~mask).view(torch.float32), (tagged & mask).add_(layout.first[:, None])


class ConvolveAndPool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, weight: Tensor, layout: Layout, dtype: torch.dtype) -> Tensor:
        table = table.detach()
        weight = weight.detach()
        pooled, winners = pool_with_winners(convolve(table, weight, layout, dtype), layout)
        ctx.saved = table, weight, layout, winners
        return pooled

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        table, weight, layout, winners = ctx.saved
        by_input = input_gradient(gradients[0], winners, weight, len(layout.rows))
        by_table = torch.zeros_like(table)
        for rows in layout.rows.t().contiguous():
            by_table.index_add_(0, rows, by_input)
        inputs = F.embedding_bag(layout.rows, table, mode="sum")
        winners = winners.t().contiguous()
        shares = gradients[0].t().contiguous()
        by_weight = [
            F.embedding_bag(winners, inputs[shift:], mode="sum", per_sample_weights=shares)
            for shift in range(len(weight))
        ]
        return by_table, torch.stack(by_weight), None, None


def input_gradient(gradient: Tensor, winners: Tensor, weight: Tensor, length: int) -> Tensor:
    """[`length`, input]: for each input, the filters that its windows won, each times its gradient."""
    window, filters, width = weight.shape
    tokens = length - window + 1
    live = gradient.reshape(-1).bool().nonzero()[:, 0]  # dropout and ReLU have zeroed most
    winner = winners.view(-1).index_select(0, live)
    padded = F.pad(winner, (0, max(RADIX_SORT_FROM - len(winner), 0)), value=tokens)
    live = live.index_select(0, padded.sort(stable=True).indices[: len(live)])
    by_window = F.embedding_bag(
        live.int() % filters,
        weight.detach().transpose(0, 1).reshape(filters, -1),
        torch.bincount(winner + 1, minlength=tokens + 1).cumsum(0, dtype=torch.int32),
        mode="sum",
        per_sample_weights=gradient.reshape(-1).index_select(0, live),
        include_last_offset=True,
    ).view(tokens, window, width)
    by_input = F.pad(by_window[:, 0], (0, 0, 0, window - 1))
    for shift in range(1, window):
        by_input[shift : shift + tokens].add_(by_window[:, shift])
    return by_input
