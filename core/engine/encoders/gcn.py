"""GCN and C-GCN over a dependency tree that is pruned around the entities' path (Zhang et al. 2018)."""

import numpy as np
import torch
from torch import Tensor, nn

from core.engine.encoding.layers import Recurrent
from core.engine.encoding.worded import Encoded, Graphs, WordEncoder, syntax_of
from core.engine.ops import Edges, max_pool


class GCN(WordEncoder):
    evidence_method = "share of the pooling"
    contextual = False
    pads = False
    readout_layers = 2

    def build(self, inputs: int) -> int:
        size = self.settings.hidden_size
        arity = self.vocabulary.arity
        self.context = Recurrent(inputs, self.settings, self.hardware) if self.contextual else None
        if not self.context:
            self.build_graph(inputs)
        elif self.settings.lexical:
            self.build_graph(self.context.size + inputs)
        else:
            self.build_graph(self.context.size)
        words = self.words.weight.shape[1] if self.settings.lexical else 0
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
            if number:
                states = self.dropout(states)
            states = edges(layer(states).float()).relu()
        return states, None

    def encode(self, batch: Graphs, explaining: bool) -> Encoded:
        settings = self.settings
        hardware = self.hardware
        inputs = states = self.embed(batch)
        if self.context:
            states = self.dropout(self.context(inputs, batch.sizes))
            if settings.lexical:
                states = torch.cat([states, inputs], 1)
        is_kept = (batch.away <= settings.prune) | (settings.prune < 0)
        kept = np.flatnonzero(is_kept)
        node = np.cumsum(is_kept) - 1
        heads, dependents = batch.arcs()
        inside = is_kept[heads] & is_kept[dependents]
        sizes = np.bincount(batch.owner[kept])
        arcs = node[heads[inside]], node[dependents[inside]]
        states, soft = self.convolve(states.index_select(0, hardware.tensor(kept)), arcs, sizes, explaining)

        sentences, winners = max_pool(states, np.arange(len(kept)), sizes, hardware)
        tokens, slots = batch.entity_tokens()
        entities, _ = max_pool(states, node[tokens], np.bincount(slots), hardware)
        parts = [sentences, entities]
        if settings.lexical:
            parts.append(batch.entity_means(hardware)(inputs[:, : self.words.weight.shape[1]]))
        pooled = torch.cat([part.view(len(sizes), -1) for part in parts], 1)
        vectors = self.readout(self.dropout(pooled) if settings.lexical else pooled)
        if not explaining:
            return Encoded(vectors, None, settings.pooling_penalty * sentences.float().square().sum(1).mean())
        shares = torch.bincount(hardware.tensor(kept)[winners[sentences != 0]], minlength=len(is_kept))
        syntax = syntax_of(batch, is_kept)
        if soft is not None:
            weights, places = (each.cpu().numpy() for each in soft.float().topk(2, dim=1))
            first = np.repeat(np.cumsum(sizes) - sizes, sizes)[:, None]
            last = np.repeat(sizes - 1, sizes)[:, None]
            syntax["to"][kept] = batch.text.source[kept[first + np.minimum(places, last)]]
            syntax["weight"][kept] = np.rint(255 * weights)
        return Encoded(vectors, shares[:, None], syntax=syntax)


class ContextualGCN(GCN):
    contextual = pads = True
