"""RESIDE (Vashishth et al. 2018): a BiGRU, a gated syntactic GCN, relation aliases and entity types."""

import re
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from core.domain.errors import FileError
from core.domain.labels import short
from core.domain.records import Mention
from core.engine.encoding.base import Start
from core.engine.encoding.features import UNKNOWN
from core.engine.encoding.graphs import Parsed
from core.engine.encoding.layers import Recurrent, WordAttention
from core.engine.encoding.worded import Encoded, GraphInputs, Graphs, Vocabulary, WordEncoder, syntax_of
from core.engine.ops import Edges, Segments
from core.formats.side_information import coarse_type, read_lists
from core.metrics.segments import chunks

SYNTAX_SIZE = 16
ALIAS_SIZE = 32
TYPE_SIZE = 50
MATCH = 0.65
"""A phrase matches its nearest alias if their cosine distance is below this."""


def _types(mention: Mention, by_entity: dict[str, list[str]]) -> list[str]:
    return by_entity.get(mention.id) or by_entity.get(mention.name) or [coarse_type(mention.type)]


class RESIDE(WordEncoder):
    evidence_method = "word attention"
    tokens_per_batch = 16_000

    @classmethod
    def describe(cls, vocabulary: Vocabulary, text: Parsed, start: Start) -> None:
        """Without a file of aliases, each relation's own name is its one alias."""
        settings = start.settings
        names = start.relations[1:]
        aliases = read_lists(Path(settings.aliases)) if settings.aliases else {name: [short(name)] for name in names}
        if not aliases.keys() & set(names):
            raise FileError(settings.aliases, "it has aliases for none of the corpus's relations")
        vocabulary.aliases = [aliases.get(name, []) for name in names]
        given = read_lists(Path(settings.types)) if settings.types else {}
        if given and not any(m.id in given or m.name in given for mentions in text.mentions for m in mentions):
            raise FileError(settings.types, "it has types for none of the corpus's entities")
        by_entity = {entity: sorted(set(map(coarse_type, types))) for entity, types in given.items()}
        met = {name for n in start.training for mention in text.mentions[n] for name in _types(mention, by_entity)}
        vocabulary.types = sorted({"", *met})
        vocabulary.types_by_entity = by_entity

    def build(self, inputs: int) -> int:
        vocabulary = self.vocabulary
        self.context = Recurrent(inputs, self.settings, self.hardware)
        self.messages = nn.Linear(self.context.size, 3 * (SYNTAX_SIZE + 1))  # with a gate, for each kind of edge
        self.attention = WordAttention(self.context.size + SYNTAX_SIZE)
        self.aliases = nn.Parameter(torch.randn(len(vocabulary.aliases), ALIAS_SIZE) * 0.1)
        self.types = nn.Parameter(torch.randn(len(vocabulary.types), TYPE_SIZE) * 0.3)
        self.untrained: torch.Tensor
        self.register_buffer("untrained", self.words.weight.detach().clone())
        return self.context.size + SYNTAX_SIZE + ALIAS_SIZE + vocabulary.arity * TYPE_SIZE

    def prepare(self, text: Parsed) -> GraphInputs:
        """A sentence's features are its share of each matched relation, then each entity's share of each type."""
        inputs = super().prepare(text)
        vocabulary = self.vocabulary
        index = {name: number for number, name in enumerate(vocabulary.types)}
        types = np.zeros((len(text.mentions), vocabulary.arity, len(index)), dtype=np.float32)
        for shares, mentions in zip(types, text.mentions):
            for share, mention in zip(shares, mentions):
                share[[index.get(name, 0) for name in _types(mention, vocabulary.types_by_entity)]] = 1
        matched = self._matches(inputs)
        shares_of = [each / each.sum(-1, keepdims=True).clip(1) for each in (matched, types)]
        inputs.features = np.concatenate([each.reshape(len(types), -1) for each in shares_of], 1)
        return inputs

    def _matches(self, inputs: GraphInputs) -> np.ndarray:
        """[sentence, relation]. The phrases are the words between the entities, on their path, and next to it."""
        vectors = self.untrained.cpu()
        rows = {word: row for row, word in enumerate(self.vocabulary.words)}
        known = []
        for relation, names in enumerate(self.vocabulary.aliases):
            for alias in names:
                words = [rows[word] for word in re.findall(r"[^\W_]+", alias.lower()) if word in rows]
                if words:
                    known.append((relation, words))
        matched = np.zeros((len(inputs.sizes), len(self.vocabulary.aliases)), dtype=np.float32)
        if not known:
            return matched
        aliases = F.normalize(torch.stack([vectors[words].mean(0) for _, words in known]), dim=1)
        relations = np.eye(matched.shape[1], dtype=np.float32)[[relation for relation, _ in known]]
        for part in chunks(inputs.sizes, 200_000):
            batch = inputs.batch(np.arange(part.start, part.stop))
            usable = (batch.distances != 0).all(1) & (batch.text.words != UNKNOWN)
            between = (batch.distances > 0).any(1) & (batch.distances < 0).any(1)
            for chosen in (between, batch.away == 0, batch.away <= 1):
                tokens = np.flatnonzero(chosen & usable)
                starts = torch.from_numpy(np.searchsorted(batch.owner[tokens], np.arange(len(batch.sizes))))
                phrases = F.embedding_bag(torch.from_numpy(batch.text.words[tokens]).long(), vectors, starts)
                near = (F.normalize(phrases, dim=1) @ aliases.t()).numpy()
                matched[part] += ((near >= near.max(1, keepdims=True) - 1e-6) & (1 - near < MATCH)) @ relations
        return matched.clip(max=1)

    def encode(self, batch: Graphs, explaining: bool) -> Encoded:
        states = self.context(self.embed(batch), batch.sizes)
        heads, dependents = batch.arcs()
        sent = self.messages(states).float().view(-1, SYNTAX_SIZE + 1)
        own = np.arange(len(states))
        sources = np.concatenate([3 * heads, 3 * dependents + 1, 3 * own + 2])
        edges = Edges(sources, np.concatenate([dependents, heads, own]), len(own), self.hardware)
        gated = sent[:, 1:] * sent[:, :1].sigmoid()  # a message's first value is its gate
        states = torch.cat([states, edges(gated).relu()], 1)
        vectors, weights = self.attention(states, Segments.of(batch.sizes, self.hardware))
        matched, types = self.hardware.tensor(batch.features).tensor_split([len(self.aliases)], 1)
        side = matched @ self.aliases, (types.reshape(-1, len(self.types)) @ self.types).view(len(vectors), -1)
        vectors = self.dropout(torch.cat([vectors, *side], 1))
        return Encoded(vectors, weights, syntax=syntax_of(batch) if explaining else None)
