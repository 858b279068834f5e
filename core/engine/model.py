"""An encoder, a linear classifier and an aggregator."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from core.analysis.segments import Groups, chunks, offsets_of
from core.config import Settings
from core.engine.aggregators import Attention, Readings, make_aggregator
from core.engine.device import Hardware
from core.engine.encoders.base import Encoder, Inputs
from core.engine.ops import Segments

TOKENS_PER_BATCH = {"cpu": 24_000, "cuda": 250_000}
"""When not training. On a CPU, a batch's features should stay in the cache."""


class Model(nn.Module):
    def __init__(self, encoder: Encoder[Any], relations: int, settings: Settings, hardware: Hardware) -> None:
        super().__init__()
        self.encoder, self.settings, self.hardware = encoder, settings, hardware
        self.classifier = nn.Linear(encoder.size, relations)
        # DCRE's relation matrix is the classifier itself, so its attention has no diagonal.
        self.aggregator = make_aggregator(settings.aggregator, encoder.size if settings.objective == "bag" else None)
        self.to(hardware.device)

    def read(self, vectors: Tensor) -> Readings:
        weight, bias = self.classifier.weight, self.classifier.bias
        queries = self.aggregator.queries(weight)
        if queries is None:
            logits = F.linear(vectors, weight, bias)
            return Readings(logits, logits)  # the bias is equal within a bag, so attention ignores it
        logits, relevance = F.linear(vectors, torch.cat([weight, queries])).chunk(2, dim=1)
        return Readings(logits + bias, relevance)

    def segments(self, sizes: np.ndarray) -> Segments:
        tensor = self.hardware.tensor
        return Segments(tensor(np.repeat(np.arange(len(sizes)), sizes)), tensor(offsets_of(sizes)[:-1]), tensor(sizes))

    def batches(self, inputs: Inputs, sentences: np.ndarray) -> Iterator[tuple[slice, Any]]:
        self.eval()
        for part in chunks(inputs.sizes[sentences], TOKENS_PER_BATCH[self.hardware.device.type]):
            yield part, inputs.batch(sentences[part])

    @torch.no_grad()
    def encode(self, inputs: Inputs, sentences: np.ndarray) -> Iterator[Tensor]:
        """The sentences' vectors without dropout, a batch at a time."""
        for _, batch in self.batches(inputs, sentences):
            yield self.encoder(batch)

    @torch.no_grad()
    def readings(self, inputs: Inputs, sentences: np.ndarray) -> Readings:
        parts = [self.read(vectors) for vectors in self.encode(inputs, sentences)]
        return Readings(*map(torch.cat, zip(*parts)))

    def bag_chunks(self, bags: Groups) -> Iterator[tuple[np.ndarray, Segments]]:
        """The sentences of whole bags, few enough at a time to mix them relation by relation."""
        sizes = bags.sizes
        for part in chunks(sizes, int(np.clip(4_000_000 // self.classifier.out_features**2, 256, 4096))):
            yield bags.members[bags.offsets[part.start] : bags.offsets[part.stop]], self.segments(sizes[part])

    @torch.no_grad()
    def score(self, inputs: Inputs, bags: Groups) -> np.ndarray:
        """[bag, relation] scores."""
        parts = [
            self.aggregator.scores(self.readings(inputs, rows), segments) for rows, segments in self.bag_chunks(bags)
        ]
        return torch.cat(parts).cpu().numpy()

    def attention(self, readings: Readings, bags: Segments) -> Tensor | None:
        """[sentence, relation] weights within each bag. DCRE has its detector's, whatever scores its bags."""
        return (Attention() if self.settings.objective == "dcre" else self.aggregator).attention(readings, bags)
