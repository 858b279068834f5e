"""Layers that several word-level encoders share. They take and give packed tokens."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from core.config.settings import Settings
from core.engine.device import Hardware
from core.engine.encoding.features import UNKNOWN
from core.engine.ops import Segments
from core.metrics.segments import ranges

REACH = 60
"""Distances beyond this count as this."""


class WordTable(nn.Module):
    def __init__(self, vectors: Tensor, settings: Settings, hardware: Hardware) -> None:
        super().__init__()
        self.weight = nn.Parameter(vectors)
        self.word_dropout = settings.word_dropout
        self.hardware = hardware

    def forward(self, words: np.ndarray) -> Tensor:
        """Each word is looked up once, so the optimiser gets a sparse gradient with no repeated rows."""
        if self.training and self.word_dropout:
            words = np.where(torch.rand(len(words)).numpy() < self.word_dropout, UNKNOWN, words)
        used, rows = (self.hardware.tensor(each.astype(np.int64)) for each in np.unique(words, return_inverse=True))
        return F.embedding(used, self.weight, sparse=True).index_select(0, rows)


class EmbeddingTable(nn.Module):
    """A small embedding. It gives a vector for each column of its [row, column] indices, end to end."""

    def __init__(self, rows: int, size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(rows, size) * 0.3)

    def forward(self, indices: Tensor) -> Tensor:
        return self.weight.index_select(0, indices.reshape(-1)).view(len(indices), -1)


class Positions(EmbeddingTable):
    def __init__(self, arity: int, size: int) -> None:
        super().__init__(arity * (2 * REACH + 1), size)
        with torch.no_grad():  # a random walk, so that near distances start alike
            walk = self.weight.view(arity, -1, size).cumsum(1)
            self.weight.add_((walk - walk[:, REACH, None]).view_as(self.weight) / 4).mul_(0.7)

    def forward(self, indices: Tensor) -> Tensor:
        """From [token, entity] signed distances."""
        first = torch.arange(indices.shape[1], device=indices.device) * (2 * REACH + 1)
        return super().forward(indices.clamp(-REACH, REACH) + REACH + first)


class Padding:
    """Between packed tokens and [sentence, place]. Padding repeats a real token, and must be masked or dropped."""

    def __init__(self, sizes: np.ndarray, hardware: Hardware, backwards: bool = False) -> None:
        width = -(-int(sizes.max()) // 4) * 4  # a CPU compiles kernels for each shape, so there must be few
        self.shape = (len(sizes), width)
        ends = np.cumsum(sizes)[:, None]
        steps = np.minimum(np.arange(width), sizes[:, None] - 1)
        slots = ranges(np.arange(len(sizes)) * width, sizes)
        tokens = (ends - 1 - steps if backwards else ends - sizes[:, None] + steps).ravel()
        self._tokens = hardware.tensor(tokens)
        self._slots = hardware.tensor(slots[tokens[slots]])
        self.real = hardware.tensor(np.arange(width) < sizes[:, None])

    def pad(self, tokens: Tensor) -> Tensor:
        return tokens.index_select(0, self._tokens).view(*self.shape, -1)

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self._slots)


class Recurrent(nn.Module):
    """A bidirectional GRU or LSTM.

    Each direction reads its own copy, with the padding last, where it can affect no real token. On a CPU that
    makes an LSTM three times as fast as torch's packed sequences.
    """

    def __init__(self, inputs: int, settings: Settings, hardware: Hardware) -> None:
        super().__init__()
        cell = {"gru": nn.GRU, "lstm": nn.LSTM}[settings.cell]
        self.directions = nn.ModuleList(cell(inputs, settings.context_size, batch_first=True) for _ in range(2))
        self.size = 2 * settings.context_size
        self.hardware = hardware

    def forward(self, tokens: Tensor, sizes: np.ndarray) -> Tensor:
        paddings = [Padding(sizes, self.hardware, backwards) for backwards in (False, True)]
        if isinstance(self.directions[0], nn.GRU) and tokens.is_cpu and self.hardware.dtype == torch.bfloat16:
            states = self._as_one_gru(torch.cat([each.pad(tokens.bfloat16()) for each in paddings], 2)).chunk(2, 2)
        else:
            states = tuple(read(each.pad(tokens))[0] for read, each in zip(self.directions, paddings))
        return torch.cat(list(map(Padding.pack, paddings, states)), 1).float()

    def _as_one_gru(self, inputs: Tensor) -> Tensor:
        """A CPU has no fused GRU, so its time goes by the number of steps. Block-diagonal weights halve that."""
        weights = []
        for pair in zip(*(each.parameters() for each in self.directions)):
            join = torch.block_diag if pair[0].dim() == 2 else lambda *biases: torch.cat(biases)
            weights.append(torch.cat(list(map(join, pair[0].chunk(3), pair[1].chunk(3)))).bfloat16())
        steps = inputs.transpose(0, 1).contiguous()
        start = inputs.new_zeros(1, len(inputs), self.size)
        return torch.gru(steps, start, weights, True, 1, 0.0, self.training, False, False)[0].transpose(0, 1)


class WordAttention(nn.Module):
    """Zhou et al. 2016. Gives the sentences' vectors and the [token, 1] weights."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.query = nn.Parameter(torch.randn(size) / size**0.5)

    def forward(self, states: Tensor, sentences: Segments) -> tuple[Tensor, Tensor]:
        # tanh(x) is 2σ(2x) − 1, and a softmax ignores the constant. On a CPU σ is several times as fast.
        weights = sentences.softmax(((2 * states).sigmoid_() @ (2 * self.query)).float()[:, None])
        rows = torch.arange(len(states), device=states.device)
        return F.embedding_bag(rows, states, sentences.starts, mode="sum", per_sample_weights=weights[:, 0]), weights
