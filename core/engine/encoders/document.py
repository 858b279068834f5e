"""DocRED's baseline (Yao et al. 2019): a BiLSTM over the whole document, and a bilinear form over entity pairs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from core.config.settings import Settings
from core.domain.documents import MAX_ENTITIES, entities_of, sentence_at
from core.domain.errors import BagwiseError
from core.domain.records import Document, Sentence
from core.domain.text import Tokens
from core.engine.device import Hardware
from core.engine.encoding.base import Explanation, Start
from core.engine.encoding.features import Words, lookup_of, pack_words, read_words
from core.engine.encoding.layers import EmbeddingTable, Recurrent
from core.engine.encoding.vectors import starting_vectors
from core.engine.encoding.worded import Vocabulary, WithWords
from core.engine.ops import Edges
from core.metrics.segments import offsets_of, ranges
from core.store.outputs import SUPPORT

FEATURE_SIZE = 20
BLOCK = 8
DISTANCES = 12


class Documents(NamedTuple):
    passages: Words
    documents: list[Document]
    words: Words
    owners: np.ndarray
    """Each sentence's document."""
    pairs: np.ndarray
    """[sentence, 2]: its head and its tail."""


def read_documents(sentences: Iterable[Sentence], settings: Settings) -> Documents:
    documents: list[Document] = []
    numbers: dict[str, int] = {}
    owners: list[int] = []
    pairs: list[list[int]] = []

    def noted() -> Iterator[Sentence]:
        for sentence in sentences:
            document = sentence.document
            if not document:
                raise BagwiseError(f"This model reads documents, and a sentence has none: {sentence.text[:60]}…")
            if document.key not in numbers:
                numbers[document.key] = len(documents)
                documents.append(document)
            owners.append(numbers[document.key])
            pairs.append(entities_of(sentence))
            yield sentence

    passages = read_words(noted(), settings)
    words = pack_words(Tokens(list(document.words), [(0, 0)]) for document in documents)
    return Documents(
        passages=passages, documents=documents, words=words, owners=np.array(owners), pairs=np.array(pairs)
    )


class Unit(NamedTuple):
    """One document as arrays."""

    words: np.ndarray
    marks: np.ndarray
    """[token, 2]: the type of its entity and that entity's number, or zeros."""
    sentence: np.ndarray
    members: np.ndarray
    """[n, 2]: a token and its entity. `shares` averages tokens into mentions, and mentions into entities."""
    shares: np.ndarray
    first: np.ndarray
    mentioned: np.ndarray
    """[entity, sentence]"""
    evidence: np.ndarray
    """[head, tail, sentence]"""


class Pairs(NamedTuple):
    units: list[Unit]
    unit: np.ndarray
    entities: np.ndarray


class DocumentInputs:
    def __init__(self, text: Documents, vocabulary: Vocabulary) -> None:
        self.lengths = np.diff(text.passages.offsets)
        self.entities = text.passages.entities
        self.pairs = text.pairs
        self.sizes = np.ones(len(text.pairs), dtype=np.int64)
        self.groups: np.ndarray | None = text.owners
        self.owners = text.owners
        ids = np.split(lookup_of(text.words, vocabulary.words)[text.words.ids], text.words.offsets[1:-1])
        self.units = [_unit(document, words, vocabulary.types) for document, words in zip(text.documents, ids)]

    def batch(self, sentences: np.ndarray) -> Pairs:
        used, unit = np.unique(self.owners[sentences], return_inverse=True)
        return Pairs([self.units[number] for number in used], unit, self.pairs[sentences])


def _unit(document: Document, words: np.ndarray, types: list[str]) -> Unit:
    count = len(document.entities)
    marks = np.zeros((len(words), 2), dtype=np.int64)
    members: list[tuple[int, int]] = []
    shares: list[float] = []
    first = np.array([entity.mentions[0][0] for entity in document.entities])
    mentioned = np.zeros((count, len(document.starts)), dtype=bool)
    for number, (entity, rank) in enumerate(zip(document.entities, first.argsort().argsort())):
        for start, end in entity.mentions:
            marks[start:end] = types.index(entity.type) if entity.type in types else 0, len(types) + 1 + rank
            members += [(token, number) for token in range(start, end)]
            shares += [1 / (end - start) / len(entity.mentions)] * (end - start)
            mentioned[number, sentence_at(document, start)] = True
    evidence = np.zeros((count, *mentioned.shape), dtype=bool)
    evidence[tuple(np.array(document.evidence, dtype=int).reshape(-1, 3).T)] = True
    sentence = np.searchsorted(document.starts, np.arange(len(words)), side="right") - 1
    return Unit(
        words=words,
        marks=marks,
        sentence=sentence,
        members=np.array(members),
        shares=np.array(shares),
        first=first,
        mentioned=mentioned,
        evidence=evidence,
    )


class DocumentEncoder(WithWords[Documents]):
    """A pair's vector holds the products of blocks of its entities' vectors, so a linear classifier is bilinear."""

    evidence_method = ""
    pads = False
    read = staticmethod(read_documents)

    def __init__(self, vocabulary: Vocabulary, vectors: Tensor, settings: Settings, hardware: Hardware) -> None:
        super().__init__(vocabulary, vectors, settings, hardware)
        size = -(-settings.hidden_size // BLOCK) * BLOCK
        self.marks = EmbeddingTable(len(vocabulary.types) + 1 + MAX_ENTITIES, FEATURE_SIZE)
        self.context = Recurrent(vectors.shape[1] + 2 * FEATURE_SIZE, settings, hardware)
        self.roles = nn.Linear(self.context.size + vectors.shape[1] + 2 * FEATURE_SIZE, 2 * size)
        self.distances = EmbeddingTable(2 * (2 * DISTANCES + 1), 2 * size)
        self.asking = nn.Linear(2 * size, 32)
        self.keys = nn.Linear(self.context.size, 32)
        self.presence = nn.Parameter(torch.tensor([-3.0, -1, -1, 1]))  # a sentence names neither, one or both
        self.size = size * BLOCK + 2 * size

    @classmethod
    def create(cls, text: Documents, start: Start) -> Self:
        training = np.unique(text.owners[start.training])
        words, vectors = starting_vectors(text.words, training, start.settings, start.reporter)
        types = sorted({"", *(entity.type for number in training for entity in text.documents[number].entities)})
        return cls(
            Vocabulary(words, arity=2, tags=[], types=types), torch.from_numpy(vectors), start.settings, start.hardware
        )

    def prepare(self, text: Documents) -> DocumentInputs:
        return DocumentInputs(text, self.vocabulary)

    def _encode(self, batch: Pairs) -> tuple[Tensor, Tensor, np.ndarray]:
        """The pairs' vectors; the [pair, sentence] logits of being evidence; and the file's evidence."""
        units = batch.units
        hardware = self.hardware
        tensor = self.hardware.tensor
        sizes = np.array([len(unit.words) for unit in units])
        counts, lengths = np.array([unit.mentioned.shape for unit in units]).T
        words = np.concatenate([unit.words for unit in units])
        marks = np.concatenate([unit.marks for unit in units])
        sentence = np.concatenate([unit.sentence for unit in units])
        members = np.concatenate([unit.members for unit in units])
        shares = np.concatenate([unit.shares for unit in units])
        first = np.concatenate([unit.first for unit in units])
        token_at = offsets_of(sizes)[:-1]
        entity_at = offsets_of(counts)[:-1]
        width = int(lengths.max())
        members += np.repeat(np.c_[token_at, entity_at], [len(unit.members) for unit in units], axis=0)
        mentioned: np.ndarray = np.concatenate(
            [np.pad(u.mentioned, ((0, 0), (0, width - n))) for u, n in zip(units, lengths.tolist())]
        )
        evidence = np.zeros((len(batch.unit), width), dtype=np.float32)
        for number, unit in enumerate(units):
            is_here = batch.unit == number
            evidence[is_here, : lengths[number]] = unit.evidence[tuple(batch.entities[is_here].T)]
        heads, tails = (batch.entities + entity_at[batch.unit, None]).T
        gap = first[heads] - first[tails]
        distance = np.sign(gap) * np.frexp(abs(gap))[1].clip(max=DISTANCES) + DISTANCES
        distance += (2 * DISTANCES + 1) * (mentioned[heads] & mentioned[tails]).any(1)

        with hardware.autocast():
            inputs = self.dropout(torch.cat([self.words(words), self.marks(tensor(marks))], 1))
            states = self.dropout(self.context(inputs, sizes))
            tokens, owners = members.T
            entity_means = Edges(tokens, owners, counts.sum(), hardware, shares)
            entities = entity_means(torch.cat([states, inputs], 1))
            as_head, as_tail = self.roles(entities).float().chunk(2, 1)
            both = torch.cat([as_head.index_select(0, tensor(heads)), as_tail.index_select(0, tensor(tails))], 1)
            both = (both + self.distances(tensor(distance))).tanh()
            head, tail = both.view(len(both), 2, -1, BLOCK).unbind(1)
            vectors = torch.cat([(head[..., None] * tail[..., None, :]).flatten(1), both], 1)
            slots = sentence + np.repeat(np.arange(len(units)) * width, sizes)
            means = Edges.averaging(ranges(token_at, sizes), slots, len(units) * width, hardware)
            keys = self.keys(means(states)).float().view(len(units), width, -1).index_select(0, tensor(batch.unit))
            logits = (keys * self.asking(both)[:, None]).sum(2)
        logits = logits + self.presence[tensor(2 * mentioned[heads] + mentioned[tails])]
        return vectors, logits.masked_fill(tensor(np.arange(width) >= lengths[batch.unit, None]), -30), evidence

    def forward(self, batch: Pairs) -> Tensor:
        return self._encode(batch)[0]

    def learn(self, batch: Pairs) -> tuple[Tensor, Tensor]:
        """Pairs for which the file names evidence also teach which sentences are."""
        vectors, logits, evidence = self._encode(batch)
        wanted = self.hardware.tensor(evidence)
        losses = F.binary_cross_entropy_with_logits(logits, wanted, reduction="none").sum(1)
        return vectors, (losses * wanted.amax(1)).mean() / 2

    def explain(self, batch: Pairs) -> Explanation:
        vectors, logits, _ = self._encode(batch)
        support = np.zeros(len(vectors), SUPPORT)
        nothing = np.zeros(0, dtype=np.int64)
        best = F.pad(logits.sigmoid(), (0, 2)).topk(3, dim=1)
        support["chance"] = best.values.cpu().numpy()
        support["sentence"] = best.indices.cpu().numpy()
        return Explanation(vectors, nothing, nothing, lambda _: vectors[:0, :1], support=support)
