"""CNN and piecewise CNN (Zeng et al. 2014, 2015) over packed sentences."""

from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from core.analysis.segments import offsets_of
from core.config import Settings
from core.engine.device import Hardware
from core.engine.encoders.base import Encoder
from core.engine.features import PAD, PIECES, Batch, Packed, Words, read_words
from core.engine.ops import ConvolveAndPool, LookUp, Pooling, convolve, dropout, input_gradient, pool, pool_with_winners
from core.engine.vectors import starting_vectors
from core.events import Reporter


def _rounded(tokens: int) -> int:
    """Round up by at most a sixteenth. A convolution is compiled for each length, so there must be few."""
    step = max(64, 1 << max(tokens.bit_length() - 5, 0))
    return -(-tokens // step) * step


class CNN(Encoder[Words]):
    pieces = 1
    evidence_method = "gradient × input"
    read = staticmethod(read_words)

    def __init__(self, vocabulary: list[str], vectors: Tensor, settings: Settings, hardware: Hardware) -> None:
        super().__init__()
        self.vocabulary, self.settings, self.hardware = vocabulary, settings, hardware
        self.size = self.pieces * settings.filters
        self.words = nn.Parameter(vectors)
        self.positions = nn.Parameter(torch.randn(2, 2 * settings.max_length, settings.position_size))
        width = vectors.shape[1] + 2 * settings.position_size
        bound = (settings.window * width) ** -0.5
        self.weight = nn.Parameter(torch.empty(settings.filters, settings.window, width).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(settings.filters))
        self.activation = {"relu": torch.relu, "tanh": torch.tanh}[settings.activation]

    @classmethod
    def create(
        cls, text: Words, training: np.ndarray, settings: Settings, hardware: Hardware, reporter: Reporter
    ) -> Self:
        vocabulary, vectors = starting_vectors(text, training, settings, reporter)
        return cls(vocabulary, torch.from_numpy(vectors), settings, hardware)

    @classmethod
    def blank(cls, vocabulary: list[str], weights: dict[str, Tensor], settings: Settings, hardware: Hardware) -> Self:
        return cls(vocabulary, torch.empty_like(weights["words"]), settings, hardware)

    def prepare(self, text: Words) -> Packed:
        return Packed(text, self.vocabulary, self.settings.max_length, self.settings.window // 2)

    def forward(self, batch: Batch) -> Tensor:
        inputs, pooling = self._embed(batch), self._pooling(batch)  # [token, input]
        if self.training:
            pooled = ConvolveAndPool.apply(inputs, self.weight, self.bias, pooling, self.hardware.dtype)
        else:
            pooled = pool(convolve(inputs, self.weight, self.bias, self.hardware.dtype), pooling)
        vectors = self.activation(pooled.view(len(batch.sizes), self.size))  # [sentence, piece × filter]
        return dropout(vectors, self.settings.dropout) if self.training else vectors

    def evidence(self, batch: Batch, directions: Tensor) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Gradient × input over each word's vector. With ReLU, these are the very terms that the logit adds up."""
        inputs, width = self._embed(batch), self.words.shape[1]
        features = convolve(inputs, self.weight, self.bias, self.hardware.dtype)
        pooled, winners = pool_with_winners(features, pooling := self._pooling(batch))
        with torch.enable_grad():
            (slope,) = torch.autograd.grad(self.activation(pooled.requires_grad_()).sum(), pooled)
        slope.index_fill_(0, pooling.empty, 0)
        totals = [
            (input_gradient(slope * direction.reshape_as(slope), winners, self.weight, len(inputs)) * inputs)[:, :width]
            for direction in directions.unbind(1)
        ]
        real = np.flatnonzero(batch.words != PAD)
        amounts = torch.stack([total.sum(1) for total in totals], 1).cpu().numpy()[real + self.settings.window // 2]
        return np.repeat(np.arange(len(batch.sizes)), batch.sizes)[real], batch.source[real], amounts

    def _embed(self, batch: Batch) -> Tensor:
        reach = self.settings.window // 2
        ids = np.zeros((3, _rounded(len(batch.words)) + 2 * reach), dtype=np.int64)
        ids[:, reach : reach + len(batch.words)] = batch.words, batch.head, batch.tail
        table: Tensor = self.words
        if self.training:
            # Look each word up once, so that the optimiser gets a sparse gradient with no repeated rows.
            present = np.zeros(len(table), dtype=bool)
            present[ids[0]] = True
            used, place = np.flatnonzero(present), np.empty(len(table), dtype=np.int64)
            place[used] = np.arange(len(used))
            ids[0] = place[ids[0]]
            table = F.embedding(self.hardware.tensor(used), table, padding_idx=PAD, sparse=True)
        to_head, to_tail = F.pad(self.positions[:, 1:], (0, 0, 1, 0))  # padding stays zero
        return LookUp.apply(self.hardware.tensor(ids), table, to_head, to_tail)

    def _pooling(self, batch: Batch) -> Pooling:
        tokens, count = len(batch.words), len(batch.sizes) * self.pieces
        first = offsets_of(batch.sizes)[:-1].astype(np.int32)
        segment = np.full(_rounded(tokens), count)
        own = np.repeat(np.arange(0, count, self.pieces), batch.sizes)
        np.copyto(segment[:tokens], own + batch.piece if self.pieces > 1 else own, where=batch.words != PAD)
        place = np.zeros(len(segment), dtype=np.int32)
        place[:tokens] = np.arange(tokens, dtype=np.int32) - np.repeat(first, batch.sizes)
        empty = np.flatnonzero(np.bincount(segment, minlength=count)[:count] == 0)
        tensor, bits = self.hardware.tensor, (self.settings.max_length - 1).bit_length()
        return Pooling(
            tensor(segment), count, tensor(place), bits, tensor(np.repeat(first, self.pieces)), tensor(empty)
        )


class PCNN(CNN):
    """Pools separately up to the first entity, up to the second, and after it."""

    pieces = PIECES
