"""The base of the encoders that read word vectors, positions, tags and trees."""

from abc import abstractmethod
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from msgspec import Struct, json
from torch import Tensor

from core.config.settings import Settings
from core.engine.device import Hardware
from core.engine.encoding.base import VOCABULARY, Encoder, Explanation, Start
from core.engine.encoding.features import Batch, Packed
from core.engine.encoding.graphs import SPEECH, TAG_KINDS, Parsed, arcs, read_parsed
from core.engine.encoding.layers import EmbeddingTable, Positions, WordTable
from core.engine.encoding.vectors import starting_vectors
from core.engine.ops import Dropout, Edges
from core.metrics.segments import ranges
from core.store.outputs import SYNTAX


class Vocabulary(Struct):
    words: list[str]
    arity: int
    tags: list[str]
    """The first stands for any that training did not meet."""
    types: list[str] = []
    types_by_entity: dict[str, list[str]] = {}
    aliases: list[list[str]] = []
    """For each relation."""


class Graphs(NamedTuple):
    """A batch's tokens, with no padding."""

    text: Batch
    distances: np.ndarray
    """[token, entity], signed."""
    heads: np.ndarray
    tags: np.ndarray
    away: np.ndarray
    features: np.ndarray
    """Whatever else the encoder prepared for each sentence."""

    @property
    def sizes(self) -> np.ndarray:
        return self.text.sizes

    @property
    def owner(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def arcs(self) -> tuple[np.ndarray, np.ndarray]:
        return arcs(self.text, self.heads)

    def entity_tokens(self) -> tuple[np.ndarray, np.ndarray]:
        """The tokens inside entities, and for each its sentence × arity + entity, ascending."""
        token, entity = np.nonzero(self.distances == 0)
        slot = self.owner[token] * self.distances.shape[1] + entity
        order = np.argsort(slot, kind="stable")
        return token[order], slot[order]

    def entity_means(self, hardware: Hardware) -> Edges:
        return Edges.averaging(*self.entity_tokens(), len(self.sizes) * self.distances.shape[1], hardware)


class GraphInputs:
    groups: np.ndarray | None = None

    def __init__(self, text: Parsed, vocabulary: Vocabulary, max_length: int) -> None:
        self.text = text
        self.max_length = max_length
        self.packed = Packed(text.words, vocabulary.words, max_length, padding=0)
        self.lengths = self.packed.lengths
        self.entities = self.packed.entities
        self.sizes = self.packed.sizes
        self.features = np.zeros((len(self.sizes), 0), dtype=np.float32)
        index = {name: number for number, name in enumerate(vocabulary.tags)}
        self._tags = np.array([index.get(name, 0) for name in text.tag_names])

    def batch(self, sentences: np.ndarray) -> Graphs:
        batch = self.packed.batch(sentences)
        text = self.text
        tokens = np.repeat(text.words.offsets[sentences], batch.sizes) + batch.source
        distances = batch.distances.T.astype(np.int64) - self.max_length
        tags = self._tags[text.tags[tokens]]
        return Graphs(
            text=batch,
            distances=distances,
            heads=text.heads[tokens],
            tags=tags,
            away=text.away[tokens],
            features=self.features[sentences],
        )


class Encoded(NamedTuple):
    vectors: Tensor
    shares: Tensor | None
    """[token, 1]: each word's part in its sentence's vector. May be left out unless it was asked for."""
    penalty: Tensor | float = 0.0
    syntax: np.ndarray | None = None


class WithWords[Text](Encoder[Text]):
    """An encoder with a table of word vectors, whose vocabulary is saved beside the weights."""

    def __init__(self, vocabulary: Vocabulary, vectors: Tensor, settings: Settings, hardware: Hardware) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.settings = settings
        self.hardware = hardware
        self.words = WordTable(vectors, settings, hardware)
        self.dropout = Dropout(settings.dropout)

    def save(self, folder: Path) -> None:
        (folder / VOCABULARY).write_bytes(json.encode(self.vocabulary))

    @classmethod
    def load(cls, folder: Path, weights: dict[str, Tensor], settings: Settings, hardware: Hardware) -> Self:
        vocabulary = json.decode((folder / VOCABULARY).read_bytes(), type=Vocabulary)
        return cls(vocabulary, torch.empty_like(weights["words.weight"]), settings, hardware)


class WordEncoder(WithWords[Parsed]):
    """A subclass adds its layers in `build`, and computes in `encode`."""

    read = staticmethod(read_parsed)

    def __init__(self, vocabulary: Vocabulary, vectors: Tensor, settings: Settings, hardware: Hardware) -> None:
        super().__init__(vocabulary, vectors, settings, hardware)
        self.positions = Positions(vocabulary.arity, settings.position_size)
        self.tags = EmbeddingTable(len(vocabulary.tags), settings.tag_size) if settings.tag_size else None
        self.uses_tags = bool(self.tags) and any(name.startswith(TAG_KINDS[SPEECH]) for name in vocabulary.tags)
        self.size = self.build(vectors.shape[1] + vocabulary.arity * settings.position_size + 3 * settings.tag_size)

    @abstractmethod
    def build(self, inputs: int) -> int:
        """From the size of what `embed` gives, to the size of a sentence's vector."""

    @abstractmethod
    def encode(self, batch: Graphs, explaining: bool) -> Encoded: ...

    @classmethod
    def describe(cls, vocabulary: Vocabulary, text: Parsed, start: Start) -> None:
        """Add to a new vocabulary whatever else this encoder has to remember."""

    @classmethod
    def create(cls, text: Parsed, start: Start) -> Self:
        words, vectors = starting_vectors(text.words, start.training, start.settings, start.reporter)
        offsets = text.words.offsets
        met = np.unique(text.tags[ranges(offsets[start.training], np.diff(offsets)[start.training])])
        vocabulary = Vocabulary(words, text.words.entities.shape[1], sorted({"", *(text.tag_names[n] for n in met)}))
        cls.describe(vocabulary, text, start)
        return cls(vocabulary, torch.from_numpy(vectors), start.settings, start.hardware)

    def prepare(self, text: Parsed) -> GraphInputs:
        return GraphInputs(text, self.vocabulary, self.settings.max_length)

    def embed(self, batch: Graphs) -> Tensor:
        """[token, input]: its word, its distance to each entity, and its tags."""
        tensor = self.hardware.tensor
        parts = [self.words(batch.text.words), self.positions(tensor(batch.distances))]
        if self.tags:
            parts.append(self.tags(tensor(batch.tags)))
        return self.dropout(torch.cat(parts, 1))

    def forward(self, batch: Graphs) -> Tensor:
        return self.learn(batch)[0]

    def learn(self, batch: Graphs) -> tuple[Tensor, Tensor | float]:
        with self.hardware.autocast():
            encoded = self.encode(batch, explaining=False)
        return encoded.vectors.float(), encoded.penalty

    def explain(self, batch: Graphs) -> Explanation:
        with self.hardware.autocast():
            vectors, shares, _, syntax = self.encode(batch, explaining=True)
        assert shares is not None
        return Explanation(vectors.float(), batch.owner, batch.text.source, lambda _: shares.float(), syntax)


def syntax_of(batch: Graphs, kept: np.ndarray | bool = True) -> np.ndarray:
    syntax = np.zeros(len(batch.heads), SYNTAX)
    syntax["head"] = batch.heads
    syntax["kept"] = kept
    return syntax
