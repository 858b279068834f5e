"""GCN and C-GCN over a dependency tree that is pruned around the entities' path (Zhang et al. 2018)."""

import numpy as np
import torch
from torch import Tensor, nn

from core.engine.encoding.layers import Recurrent
from core.engine.encoding.worded import Encoded, Graphs, WordEncoder, syntax_of
from core.engine.ops import Edges, max_pool


class GCN(WordEncoder):
    evidence_method = "share of the pooling"
    contextual, pads, readout_layers = False, False, 2

    def build(self, inputs: int) -> int:
        size = self.settings.hidden_size
        self.context = Recurrent(inputs, self.settings, self.hardware) if self.contextual else None
        words, arity = self.words.weight.shape[1] * self.settings.lexical, self.vocabulary.arity
        self.build_graph(self.context.size + inputs * self.settings.lexical if self.context else inputs)
        widths = [(1 + arity) * size + arity * words, *[size] * (self.readout_layers - 1)]
        self.readout = nn.Sequential(*(layer for width in widths for layer in (nn.Linear(width, size), nn.ReLU())))
        return size

    def build_graph(self, inputs: int) -> None:
        size = self.settings.hidden_size
        self.layers = nn.ModuleList(nn.Linear(size if n else inputs, size) for n in range(self.settings.layers))

    def convolve(
        self, states: Tensor, arcs: tuple[np.ndarray, np.ndarray], sizes: np.ndarray, explaining: bool
    ) -> tuple[Tensor, Tensor | None]:
        """The kept tokens' new states; and when explaining, any soft edges as [token, place in its sentence]."""
        own = np.arange(len(states))
        edges = Edges.averaging(
            np.concatenate([*arcs, own]), np.concatenate([*arcs[::-1], own]), len(own), self.hardware
        )
        for number, layer in enumerate(self.layers):
            states = edges(layer(self.dropout(states) if number else states).float()).relu()
        return states, None

    def encode(self, batch: Graphs, explaining: bool) -> Encoded:
        settings, hardware = self.settings, self.hardware
        inputs = states = self.embed(batch)
        if self.context:
            states = self.dropout(self.context(inputs, batch.sizes))
            states = torch.cat([states, inputs], 1) if settings.lexical else states
        is_kept = (batch.away <= settings.prune) | (settings.prune < 0)
        kept, node, (heads, dependents) = np.flatnonzero(is_kept), np.cumsum(is_kept) - 1, batch.arcs()
        inside, sizes = is_kept[heads] & is_kept[dependents], np.bincount(batch.owner[kept])
        arcs = node[heads[inside]], node[dependents[inside]]
        states, soft = self.convolve(states.index_select(0, hardware.tensor(kept)), arcs, sizes, explaining)

        sentences, winners = max_pool(states, np.arange(len(kept)), sizes, hardware)
        tokens, slots = batch.entity_tokens()
        entities, _ = max_pool(states, node[tokens], np.bincount(slots), hardware)
        names = [batch.entity_means(hardware)(inputs[:, : self.words.weight.shape[1]])] if settings.lexical else []
        pooled = torch.cat([each.view(len(sizes), -1) for each in (sentences, entities, *names)], 1)
        vectors = self.readout(self.dropout(pooled) if settings.lexical else pooled)
        if not explaining:
            return Encoded(vectors, None, settings.pooling_penalty * sentences.float().square().sum(1).mean())
        shares = torch.bincount(hardware.tensor(kept)[winners[sentences != 0]], minlength=len(is_kept))
        syntax = syntax_of(batch, is_kept)
        if soft is not None:
            weights, places = (each.cpu().numpy() for each in soft.float().topk(2, dim=1))
            first, last = np.repeat(np.cumsum(sizes) - sizes, sizes)[:, None], np.repeat(sizes - 1, sizes)[:, None]
            syntax["to"][kept] = batch.text.source[kept[first + np.minimum(places, last)]]
            syntax["weight"][kept] = np.rint(255 * weights)
        return Encoded(vectors, shares[:, None], syntax=syntax)


class ContextualGCN(GCN):
    contextual = pads = True
