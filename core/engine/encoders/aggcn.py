"""AGGCN and C-AGGCN (Guo et al. 2019): densely connected graph layers, over the tree and then over soft edges."""

import numpy as np
import torch
from torch import Tensor, nn

from core.engine.encoders.gcn import GCN
from core.engine.encoding.layers import Padding
from core.engine.ops import Dropout
from core.metrics.segments import ranges

SUBLAYERS = (2, 4)


class DenseLayer(nn.Module):
    """One dense layer for each head, all computed at once, and the linear map that combines them."""

    def __init__(self, size: int, sublayers: int, heads: int, dropout: Dropout) -> None:
        super().__init__()
        self.width = size // sublayers
        self.heads = heads
        self.dropout = dropout
        # Every sublayer's product with the input is taken first, and each later one adds its predecessors' part.
        self.first = nn.Linear(size, heads * size)
        self.later = nn.ParameterList(
            nn.Parameter(torch.randn(heads, n * self.width, self.width) * (3 * size) ** -0.5)
            for n in range(1, sublayers)
        )
        self.combine = nn.Linear(heads * size, size)

    def forward(self, states: Tensor, adjacency: Tensor) -> Tensor:
        """[sentence, place, size], and [head, sentence, place, place] whose rows sum to one."""
        sentences, places, size = states.shape
        parts = self.first(states).view(sentences * places, -1, self.heads, self.width).permute(1, 2, 0, 3)
        outputs: list[Tensor] = []
        for number, sent in enumerate(parts.contiguous().unbind()):
            if outputs:
                sent = torch.baddbmm(sent, torch.cat(outputs, 2), self.later[number - 1])
            received = torch.bmm(adjacency.flatten(0, 1), sent.view(-1, places, self.width))
            outputs.append(self.dropout(received.relu()).view(self.heads, -1, self.width))
        joined = torch.stack([each.transpose(0, 1) for each in outputs], 2).view(sentences, places, self.heads, size)
        return self.combine((joined + states[:, :, None]).flatten(2))


class AGGCN(GCN):
    pads = True
    readout_layers = 1

    def build_graph(self, inputs: int) -> None:
        size = self.settings.hidden_size
        heads = self.settings.heads
        self.project = nn.Linear(inputs, size)
        self.on_tree = nn.ModuleList(DenseLayer(size, count, 1, self.dropout) for count in SUBLAYERS)
        self.guided = nn.ModuleList(DenseLayer(size, count, heads, self.dropout) for count in SUBLAYERS)
        self.queries_and_keys = nn.Linear(size, 2 * size)
        self.edge_dropout = Dropout(0.1)
        self.gather = nn.Linear(2 * len(SUBLAYERS) * size, size)

    def convolve(
        self, states: Tensor, arcs: tuple[np.ndarray, np.ndarray], sizes: np.ndarray, explaining: bool
    ) -> tuple[Tensor, Tensor | None]:
        padding = Padding(sizes, self.hardware)
        heads = self.settings.heads
        count, places = padding.shape
        states = self.project(padding.pad(states))
        outputs = []
        own = torch.eye(places, device=states.device, dtype=states.dtype)
        governors, dependents = arcs
        owner = np.repeat(np.arange(count), sizes)[governors]
        place = ranges(np.zeros_like(sizes), sizes)
        tree = np.zeros((1, count, places, places), dtype=np.float32)
        tree[0, owner, place[governors], place[dependents]] = 1
        adjacency = self.hardware.tensor(tree + tree.swapaxes(2, 3)) + own
        adjacency = (adjacency / adjacency.sum(3, keepdim=True)).to(states.dtype)
        for layer in self.on_tree:
            states = layer(states, adjacency)
            outputs.append(states)
        hidden = torch.where(padding.real, 0, -torch.inf).to(states.dtype)[None, :, None]
        soft = []
        for layer in self.guided:
            queries, keys = self.queries_and_keys(states).view(count, places, 2, heads, -1).permute(2, 3, 0, 1, 4)
            soft.append((queries @ keys.transpose(2, 3) * keys.shape[3] ** -0.5 + hidden).softmax(3))
            states = layer(states, (self.edge_dropout(soft[-1]) + own) / 2)
            outputs.append(states)
        edges = padding.pack(torch.cat(soft).mean(0) * (1 - own)) if explaining else None
        return padding.pack(self.gather(torch.cat(outputs, 2))), edges


class ContextualAGGCN(AGGCN):
    contextual = True
