"""An encoder, a linear classifier and an aggregator."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from core.config.settings import Settings
from core.config.traits import traits_of
from core.engine.aggregators import Attention, Readings, make_aggregator
from core.engine.device import Hardware
from core.engine.encoding.base import Encoder, Inputs
from core.engine.ops import Segments
from core.metrics.segments import Groups, chunks

GPU_BATCH = 10
"""How many times a CPU's batch a GPU takes, when not training."""
SORTED_BATCHES = 50
"""Sentences are sorted by length within about this many batches, which bounds what is held at once."""


class Model(nn.Module):
    def __init__(self, encoder: Encoder[Any], relations: int, settings: Settings, hardware: Hardware) -> None:
        super().__init__()
        self.encoder = encoder
        self.settings = settings
        self.hardware = hardware
        self.traits = traits_of(settings)
        self.classifier = nn.Linear(encoder.size, relations)
        self.aggregator = make_aggregator(settings, encoder.size)
        self.to(hardware.device)

    def read(self, vectors: Tensor) -> Readings:
        weight = self.classifier.weight
        bias = self.classifier.bias
        queries = self.aggregator.queries(weight)
        if queries is None:
            logits = F.linear(vectors, weight, bias)
            shared = None if self.traits.objective.detects_noise else self.aggregator.relevance(vectors)
            # The bias is equal within a bag, so attention ignores it.
            return Readings(logits, logits if shared is None else shared.expand_as(logits))
        logits, relevance = F.linear(vectors, torch.cat([weight, queries])).chunk(2, dim=1)
        return Readings(logits + bias, relevance)

    def segments(self, sizes: np.ndarray) -> Segments:
        return Segments.of(sizes, self.hardware)

    def stretches(self, inputs: Inputs, sentences: np.ndarray) -> Iterator[list[np.ndarray]]:
        """Consecutive places in `sentences`, a stretch at a time, each cut into batches of about one length."""
        self.eval()
        sizes = inputs.sizes[sentences]
        encoder = self.encoder
        budget = encoder.tokens_per_batch * (GPU_BATCH if self.hardware.device.type == "cuda" else 1)
        for stretch in chunks(sizes, budget * (SORTED_BATCHES if encoder.pads else 1)):
            places = np.arange(stretch.start, stretch.stop)
            if encoder.pads:
                places = places[np.argsort(sizes[stretch], kind="stable")]
            yield [places[part] for part in chunks(sizes[places], budget)]

    @torch.no_grad()
    def encode(self, inputs: Inputs, sentences: np.ndarray) -> Iterator[Tensor]:
        """The sentences' vectors without dropout, in order, a stretch at a time."""
        for batches in self.stretches(inputs, sentences):
            vectors = [self.encoder(inputs.batch(sentences[places])) for places in batches]
            if self.encoder.pads:
                vectors = [torch.cat(vectors)[self.hardware.tensor(np.concatenate(batches).argsort())]]
            yield from vectors

    @torch.no_grad()
    def readings(self, inputs: Inputs, sentences: np.ndarray) -> Readings:
        parts = [self.read(vectors) for vectors in self.encode(inputs, sentences)]
        logits = torch.cat([part.logits for part in parts])
        relevance = torch.cat([part.relevance for part in parts])
        return Readings(logits, relevance)

    def bag_chunks(self, bags: Groups) -> Iterator[tuple[np.ndarray, Segments]]:
        """The sentences of whole bags, few enough at a time to mix them relation by relation."""
        sizes = bags.sizes
        most_sentences = int(np.clip(4_000_000 // self.classifier.out_features**2, 256, 4096))
        for part in chunks(sizes, most_sentences):
            members = bags.members[bags.offsets[part.start] : bags.offsets[part.stop]]
            yield members, self.segments(sizes[part])

    @torch.no_grad()
    def score(self, inputs: Inputs, bags: Groups) -> np.ndarray:
        """[bag, relation] scores."""
        parts = [
            self.aggregator.scores(self.readings(inputs, rows), segments) for rows, segments in self.bag_chunks(bags)
        ]
        return torch.cat(parts).cpu().numpy()

    def attention(self, readings: Readings, bags: Segments) -> Tensor | None:
        """[sentence, relation] weights within each bag. DCRE has its detector's, whatever scores its bags."""
        aggregator = Attention() if self.traits.objective.detects_noise else self.aggregator
        return aggregator.attention(readings, bags)
