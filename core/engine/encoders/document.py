"""DocRED's baseline (Yao et al. 2019): a BiLSTM over the whole document, and a bilinear form over entity pairs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from core.analysis.segments import offsets_of, ranges
from core.corpus.documents import MAX_ENTITIES, entities_of, sentence_at
from core.engine.device import Hardware
from core.engine.encoding.base import Explanation, Start
from core.engine.encoding.features import Words, lookup_of, pack_words, read_words
from core.engine.encoding.layers import Recurrent, Table
from core.engine.encoding.vectors import starting_vectors
from core.engine.encoding.worded import Vocabulary, WithWords
from core.engine.ops import Edges
from core.errors import BagwiseError
from core.models.outputs import SUPPORT
from core.models.settings import Settings
from core.records import Document, Sentence
from core.text import Tokens

FEATURE_SIZE, BLOCK, DISTANCES = 20, 8, 12


class Documents(NamedTuple):
    passages: Words
    documents: list[Document]
    words: Words
    pairs: np.ndarray
    """[sentence, 3]: its document, its head and its tail."""


def read_documents(sentences: Iterable[Sentence], settings: Settings) -> Documents:
    documents: dict[str, tuple[int, Document]] = {}
    pairs = []

    def noted() -> Iterator[Sentence]:
        for sentence in sentences:
            if not (document := sentence.document):
                raise BagwiseError(f"This model reads documents, and a sentence has none: {sentence.text[:60]}…")
            pairs.append((documents.setdefault(document.key, (len(documents), document))[0], *entities_of(sentence)))
            yield sentence

    passages, found = read_words(noted(), settings), [document for _, document in documents.values()]
    return Documents(passages, found, pack_words(Tokens(list(d.words), [(0, 0)]) for d in found), np.array(pairs))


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
        self.lengths, self.entities = np.diff(text.passages.offsets), text.passages.entities
        self.pairs, self.sizes = text.pairs, np.ones(len(text.pairs), dtype=np.int64)
        self.groups: np.ndarray | None = text.pairs[:, 0]
        ids = np.split(lookup_of(text.words, vocabulary.words)[text.words.ids], text.words.offsets[1:-1])
        self.units = [_unit(document, words, vocabulary.types) for document, words in zip(text.documents, ids)]

    def batch(self, sentences: np.ndarray) -> Pairs:
        used, unit = np.unique(self.pairs[sentences, 0], return_inverse=True)
        return Pairs([self.units[number] for number in used], unit, self.pairs[sentences, 1:])


def _unit(document: Document, words: np.ndarray, types: list[str]) -> Unit:
    count, marks, members, shares = len(document.entities), np.zeros((len(words), 2), dtype=np.int64), [], []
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
    return Unit(words, marks, sentence, np.array(members), np.array(shares), first, mentioned, evidence)


class DocumentEncoder(WithWords[Documents]):
    """A pair's vector holds the products of blocks of its entities' vectors, so a linear classifier is bilinear."""

    name = "document"
    evidence_method, pads = "", False
    read = staticmethod(read_documents)

    def __init__(self, vocabulary: Vocabulary, vectors: Tensor, settings: Settings, hardware: Hardware) -> None:
        super().__init__(vocabulary, vectors, settings, hardware)
        size = -(-settings.hidden_size // BLOCK) * BLOCK
        self.marks = Table(len(vocabulary.types) + 1 + MAX_ENTITIES, FEATURE_SIZE)
        self.context = Recurrent(vectors.shape[1] + 2 * FEATURE_SIZE, settings, hardware)
        self.roles = nn.Linear(self.context.size + vectors.shape[1] + 2 * FEATURE_SIZE, 2 * size)
        self.distances = Table(2 * (2 * DISTANCES + 1), 2 * size)
        self.asking, self.keys = nn.Linear(2 * size, 32), nn.Linear(self.context.size, 32)
        self.presence = nn.Parameter(torch.tensor([-3.0, -1, -1, 1]))  # a sentence names neither, one or both
        self.size = size * BLOCK + 2 * size

    @classmethod
    def create(cls, text: Documents, start: Start) -> Self:
        training = np.unique(text.pairs[start.training, 0])
        words, vectors = starting_vectors(text.words, training, start.settings, start.reporter)
        types = sorted({"", *(entity.type for number in training for entity in text.documents[number].entities)})
        return cls(Vocabulary(words, 2, [], types), torch.from_numpy(vectors), start.settings, start.hardware)

    def prepare(self, text: Documents) -> DocumentInputs:
        return DocumentInputs(text, self.vocabulary)

    def _encode(self, batch: Pairs) -> tuple[Tensor, Tensor, np.ndarray]:
        """The pairs' vectors; the [pair, sentence] logits of being evidence; and the file's evidence."""
        units, hardware, tensor = batch.units, self.hardware, self.hardware.tensor
        sizes, (counts, lengths) = (
            np.array([len(u.words) for u in units]),
            np.array([u.mentioned.shape for u in units]).T,
        )
        words, marks, sentence, members, shares, first = (np.concatenate(part) for part in list(zip(*units))[:6])
        token_at, entity_at = offsets_of(sizes)[:-1], offsets_of(counts)[:-1]
        width = int(lengths.max())
        members += np.repeat(np.c_[token_at, entity_at], [len(unit.members) for unit in units], axis=0)
        mentioned: np.ndarray = np.concatenate(
            [np.pad(u.mentioned, ((0, 0), (0, width - n))) for u, n in zip(units, lengths.tolist())]
        )
        evidence = np.zeros((len(batch.unit), width), dtype=np.float32)
        for number, unit in enumerate(units):
            evidence[batch.unit == number, : lengths[number]] = unit.evidence[
                tuple(batch.entities[batch.unit == number].T)
            ]
        heads, tails = (batch.entities + entity_at[batch.unit, None]).T
        gap = first[heads] - first[tails]
        distance = np.sign(gap) * np.frexp(abs(gap))[1].clip(max=DISTANCES) + DISTANCES
        distance += (2 * DISTANCES + 1) * (mentioned[heads] & mentioned[tails]).any(1)

        with hardware.autocast():
            inputs = self.dropout(torch.cat([self.words(words), self.marks(tensor(marks))], 1))
            states = self.dropout(self.context(inputs, sizes))
            entities = Edges(members[:, 0], members[:, 1], int(counts.sum()), hardware, shares)(
                torch.cat([states, inputs], 1)
            )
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
        support, nothing = np.zeros(len(vectors), SUPPORT), np.zeros(0, dtype=np.int64)
        best = F.pad(logits.sigmoid(), (0, 2)).topk(3, dim=1)
        support["chance"], support["sentence"] = (each.cpu().numpy() for each in best)
        return Explanation(vectors, nothing, nothing, lambda _: vectors[:0, :1], support=support)
