"""The graph state LSTM (Song et al. 2018), with word attention or position-aware attention over its last states."""

import numpy as np
import torch
from torch import Tensor, nn

from core.engine.encoding.graphs import ARC
from core.engine.encoding.layers import EmbeddingTable, Positions, WordAttention
from core.engine.encoding.worded import Encoded, Graphs, WordEncoder, syntax_of
from core.engine.ops import Edges, Segments

EDGE_SIZE = 3
ATTENTION_SIZE = 64
ATTENTION_POSITIONS = 30


class PositionAwareAttention(nn.Module):
    """Zhang et al. 2017. The summary that it may ask with is the mean state."""

    def __init__(self, size: int, arity: int, kind: str) -> None:
        super().__init__()
        self.states = nn.Linear(size, ATTENTION_SIZE)
        self.score = nn.Linear(ATTENTION_SIZE, 1, bias=False)
        self.summary = nn.Linear(size, ATTENTION_SIZE, bias=False) if kind != "position" else None
        self.positions = None
        if kind != "summary":
            spread = nn.Linear(arity * ATTENTION_POSITIONS, ATTENTION_SIZE, bias=False)
            self.positions = nn.Sequential(Positions(arity, ATTENTION_POSITIONS), spread)

    def forward(self, states: Tensor, texts: Segments, distances: Tensor) -> tuple[Tensor, Tensor]:
        asked = self.states(states)
        if self.summary:
            asked = asked + texts.spread(self.summary(texts.sum(states) / texts.sizes[:, None]).float())
        if self.positions:
            asked = asked + self.positions(distances)
        weights = texts.softmax(self.score(asked.tanh()).float())
        return texts.sum(weights * states), weights


class GraphStateLSTM(WordEncoder):
    pads = False

    def build(self, inputs: int) -> int:
        size = self.settings.hidden_size
        kind = self.settings.attention
        arity = self.vocabulary.arity
        self.project = nn.Linear(inputs, size)
        self.highway = nn.Linear(size, 2 * size)
        self.labels = EmbeddingTable(len(self.vocabulary.tags) + 2, EDGE_SIZE)  # the two more join neighbours, and loop
        self.edges = nn.Linear(size, size)
        self.edge_labels = nn.Linear(EDGE_SIZE, size, bias=False)
        self.from_inputs = nn.Linear(2 * size, 4 * size)
        self.from_states = nn.Linear(2 * size, 4 * size, bias=False)
        self.by_word = WordAttention(size) if kind == "word" else None
        self.by_position = PositionAwareAttention(size, arity, kind) if kind not in ("none", "word") else None
        methods = {"none": "size of the last state", "word": "word attention"}
        self.evidence_method = methods.get(kind, "position-aware attention")
        attended = 0 if kind == "none" else size
        return 2 * arity * size + attended

    def _graph(self, batch: Graphs) -> tuple[Edges, Edges]:
        """Sums, for each node, over its incoming and then its outgoing edges: of their other ends, and of labels."""
        heads, dependents = batch.arcs()
        own = np.arange(len(batch.heads))
        before = np.flatnonzero(np.diff(batch.owner) == 0)
        kinds = len(self.vocabulary.tags)
        starts = np.concatenate([heads, before, own])
        ends = np.concatenate([dependents, before + 1, own])
        labels = np.concatenate(
            [batch.tags[dependents, ARC], np.full(len(before), kinds), np.full(len(own), kinds + 1)]
        )
        slots = np.concatenate([2 * ends, 2 * starts + 1])
        nodes = Edges(np.concatenate([starts, ends]), slots, 2 * len(own), self.hardware)
        named = Edges(np.tile(labels, 2), slots, 2 * len(own), self.hardware)
        return nodes, named

    def encode(self, batch: Graphs, explaining: bool) -> Encoded:
        words = self.project(self.embed(batch)).tanh()
        gate, changed = self.highway(words).chunk(2, 1)
        words = torch.lerp(words, changed.tanh(), gate.sigmoid())
        nodes, labels = self._graph(batch)
        count = len(words)
        inputs = (self.edges(nodes(words)) + self.edge_labels(labels(self.labels.weight))).tanh()
        given = self.from_inputs(inputs.view(count, -1))
        states = cells = torch.zeros_like(words)
        for step in range(self.settings.layers):
            heard = given
            if step:
                heard = torch.addmm(given, nodes(states).view(count, -1), self.from_states.weight.t())
            write, keep, show, update = heard.sigmoid().chunk(4, 1)
            cells = torch.addcmul(write * (2 * update - 1), keep, cells)  # 2σ(z) − 1 is tanh(z/2): one pass for all
            states = show * cells.tanh()
        states = states.float()
        texts = Segments.of(batch.sizes, self.hardware)
        vectors = batch.entity_means(self.hardware)(torch.cat([states, words], 1)).view(len(batch.sizes), -1)
        if self.by_word:
            pooled, weights = self.by_word(states, texts)
        elif self.by_position:
            pooled, weights = self.by_position(states, texts, self.hardware.tensor(batch.distances))
        else:
            pooled = vectors[:, :0]
            weights = states.detach().norm(dim=1, keepdim=True)
        vectors = self.dropout(torch.cat([vectors, pooled], 1))
        return Encoded(vectors, weights, syntax=syntax_of(batch) if explaining else None)
