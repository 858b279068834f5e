"""CNN and piecewise CNN (Zeng et al. 2014, 2015) over packed sentences."""

from pathlib import Path
from typing import Self

import numpy as np
import torch
from msgspec import json
from torch import Tensor, nn
from torch.nn import functional as F

from core.config.settings import Settings
from core.engine.device import Hardware
from core.engine.encoding.base import VOCABULARY, Encoder, Explanation, Start
from core.engine.encoding.convolution import ConvolveAndPool, Layout, convolve, input_gradient, pool, pool_with_winners
from core.engine.encoding.features import PAD, PIECES, Batch, Packed, Words, read_words
from core.engine.encoding.vectors import starting_vectors
from core.engine.ops import dropout
from core.metrics.segments import offsets_of

SIDES = 3
"""Before an entity, in it, and after it."""


def _rounded(rows: int) -> int:
    """Round up by at most a sixteenth. A convolution is compiled for each length, so there must be few."""
    step = max(64, 1 << max(rows.bit_length() - 5, 0))
    return -(-rows // step) * step


class CNN(Encoder[Words]):
    pieces = 1
    evidence_method = "gradient × input"
    evidence_by_relation = True
    pads = False
    tokens_per_batch = 24_000
    read = staticmethod(read_words)

    def __init__(
        self, vocabulary: list[str], vectors: Tensor, arity: int, settings: Settings, hardware: Hardware
    ) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.settings = settings
        self.hardware = hardware
        self.pooled_size = self.pieces * settings.filters
        self.size = self.pooled_size
        if settings.lexical:
            self.size += arity * SIDES * vectors.shape[1]
        self.words = nn.Parameter(vectors)
        self.positions = nn.Parameter(torch.randn(arity, 2 * settings.max_length, settings.position_size))
        self.positions.data *= min(5 / settings.position_size, 1)  # so that wider ones do not drown the words
        width = vectors.shape[1] + arity * settings.position_size
        bound = (settings.window * width) ** -0.5
        self.weight = nn.Parameter(torch.empty(settings.window, settings.filters, width).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(settings.filters))
        self.activation = {"relu": torch.relu, "tanh": torch.tanh}[settings.activation]

    @classmethod
    def create(cls, text: Words, start: Start) -> Self:
        vocabulary, vectors = starting_vectors(text, start.training, start.settings, start.reporter)
        return cls(vocabulary, torch.from_numpy(vectors), text.entities.shape[1], start.settings, start.hardware)

    def save(self, folder: Path) -> None:
        (folder / VOCABULARY).write_bytes(json.encode(self.vocabulary))

    @classmethod
    def load(cls, folder: Path, weights: dict[str, Tensor], settings: Settings, hardware: Hardware) -> Self:
        vocabulary = json.decode((folder / VOCABULARY).read_bytes(), type=list[str])
        return cls(vocabulary, torch.empty_like(weights["words"]), len(weights["positions"]), settings, hardware)

    def prepare(self, text: Words) -> Packed:
        return Packed(text, self.vocabulary, self.settings.max_length, self.settings.window // 2)

    def forward(self, batch: Batch) -> Tensor:
        table, layout = self._arrange(batch)
        if self.training:
            pooled = ConvolveAndPool.apply(table, self.weight, layout, self.hardware.dtype)
            vectors = self._with_lexical(self._vectors(pooled, layout), batch, table, layout)
            return dropout(vectors, self.settings.dropout)
        pooled = pool(convolve(table, self.weight, layout, self.hardware.dtype), layout)
        return self._with_lexical(self._vectors(pooled, layout), batch, table, layout)

    def _vectors(self, pooled: Tensor, layout: Layout) -> Tensor:
        """[segment, filter] to [sentence, piece × filter], with zeros for an empty piece."""
        return self.activation((pooled + self.bias).index_fill_(0, layout.empty, 0)).view(-1, self.pooled_size)

    def _neighbourhoods(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The tokens before, in and after each entity: the slot that each is averaged in, the token, and its share."""
        entity, token = np.nonzero(np.abs(batch.distances - self.settings.max_length) <= 1)
        side = batch.distances[entity, token] - self.settings.max_length + 1
        sentence = np.repeat(np.arange(len(batch.sizes)), batch.sizes)[token]
        slot = (sentence * len(batch.distances) + entity) * SIDES + side
        tensor = self.hardware.tensor
        return (
            tensor(slot),
            tensor(token + self.settings.window // 2),
            tensor(1 / np.bincount(slot)[slot, None]).float(),
        )

    def _with_lexical(self, vectors: Tensor, batch: Batch, table: Tensor, layout: Layout) -> Tensor:
        """Zeng et al.'s lexical features, less WordNet: the entities' own word vectors, and their neighbours'."""
        if not self.settings.lexical:
            return vectors
        slot, token, share = self._neighbourhoods(batch)
        width = self.words.shape[1]
        words = table[:, :width].index_select(0, layout.rows[token, 0]) * share
        lexical = words.new_zeros(len(vectors) * len(batch.distances) * SIDES, width).index_add_(0, slot, words)
        return torch.cat([vectors, lexical.view(len(vectors), -1)], 1)

    def explain(self, batch: Batch) -> Explanation:
        """Gradient × input over each word's vector. With ReLU, these are the very terms that the logit adds up."""
        table, layout = self._arrange(batch)
        pooled, winners = pool_with_winners(convolve(table, self.weight, layout, self.hardware.dtype), layout)
        with torch.enable_grad():
            (slope,) = torch.autograd.grad(self._vectors(pooled.requires_grad_(), layout).sum(), pooled)
        words = table.index_select(0, layout.rows[:, 0])
        real = np.flatnonzero(batch.words != PAD)

        def along(direction: Tensor) -> Tensor:
            pooling, lexical = direction.tensor_split([self.pooled_size], 1)
            total = (input_gradient(slope * pooling.reshape_as(slope), winners, self.weight, len(words)) * words).sum(1)
            if self.settings.lexical:
                slot, token, share = self._neighbourhoods(batch)
                width = self.words.shape[1]
                total.index_add_(0, token, (lexical.reshape(-1, width)[slot] * words[token, :width] * share).sum(1))
            return total[self.hardware.tensor(real + self.settings.window // 2)]

        return Explanation(
            vectors=self._with_lexical(self._vectors(pooled.detach(), layout), batch, table, layout),
            owner=np.repeat(np.arange(len(batch.sizes)), batch.sizes)[real],
            place=batch.source[real],
            amounts=lambda directions: torch.stack([along(each) for each in directions.unbind(1)], 1),
        )

    def _arrange(self, batch: Batch) -> tuple[Tensor, Layout]:
        """A table of the batch's distinct words and of all positions, each in its own columns of the input."""
        tensor = self.hardware.tensor
        window = self.settings.window
        tokens = len(batch.words)
        present = np.zeros(len(self.words), dtype=bool)
        present[batch.words] = present[PAD] = True
        used = np.flatnonzero(present)
        row_of = np.empty(len(self.words), dtype=np.int32)
        row_of[used] = np.arange(len(used))
        # Each word is looked up once, so the optimiser gets a sparse gradient with no repeated rows.
        words = F.embedding(tensor(used), self.words, padding_idx=PAD, sparse=True)
        table = torch.block_diag(words, *F.pad(self.positions[:, 1:], (0, 0, 1, 0)))
        table = F.pad(table, (0, 0, 0, _rounded(len(table)) - len(table)))

        rows = np.zeros((1 + len(self.positions), tokens + window - 1), dtype=np.int32)
        rows[:, window // 2 :][:, :tokens] = row_of[batch.words], *batch.distances
        rows[1:] += len(used) + np.arange(len(self.positions), dtype=np.int32)[:, None] * self.positions.shape[1]
        products = np.stack(
            [part[shift : shift + tokens] + shift for part in rows * window for shift in range(window)], 1
        )

        count = len(batch.sizes) * self.pieces
        first = offsets_of(batch.sizes)[:-1].astype(np.int32)
        segment = np.repeat(np.arange(0, count, self.pieces), batch.sizes) + (batch.piece if self.pieces > 1 else 0)
        segment[batch.words == PAD] = count
        return table, Layout(
            rows=tensor(np.ascontiguousarray(rows.T, dtype=np.int64)),
            products=tensor(products),
            segment=tensor(segment),
            place=tensor(np.arange(tokens, dtype=np.int32) - np.repeat(first, batch.sizes)),
            bits=(self.settings.max_length - 1).bit_length(),
            first=tensor(np.repeat(first, self.pieces)),
            empty=tensor(np.flatnonzero(np.bincount(segment, minlength=count)[:count] == 0)),
        )


class PCNN(CNN):
    """Pools separately up to the first entity, up to the second, and after it."""

    pieces = PIECES
