"""Each model's equations in their plain form: padded, dense and in float32, on the engine's own weights.

The speed benchmark times these, and the tests check that the engine computes the same.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from core.engine.encoders.document import BLOCK, DISTANCES, Pairs
from core.engine.encoders.reside import SYNTAX_SIZE
from core.engine.encoding.layers import REACH
from core.engine.encoding.subwords import Padded
from core.engine.encoding.worded import Graphs


class Dense(NamedTuple):
    """[sentence, place, …]; `arcs` is [sentence, head, dependent]."""

    words: Tensor
    distances: Tensor
    tags: Tensor
    away: Tensor
    real: Tensor
    arcs: Tensor
    features: Tensor


def dense(batch: Graphs) -> Dense:
    def padded(values: np.ndarray) -> Tensor:
        return pad_sequence(torch.from_numpy(values.astype(np.int64)).split(batch.sizes.tolist()), batch_first=True)

    real = padded(np.ones(len(batch.heads))).bool()
    heads, dependents = batch.arcs()
    arcs = torch.zeros(*real.shape, real.shape[1])
    first = (np.cumsum(batch.sizes) - batch.sizes)[batch.owner[heads]]
    arcs[batch.owner[heads], heads - first, dependents - first] = 1
    columns = batch.text.words, batch.distances, batch.tags, batch.away
    return Dense(*map(padded, columns), real, arcs, torch.from_numpy(batch.features))


def _drop(encoder: Any, values: Tensor) -> Tensor:
    return F.dropout(values, encoder.dropout.p, encoder.training)


def _positions(table: Any, batch: Dense) -> Tensor:
    first = torch.arange(batch.distances.shape[2]) * (2 * REACH + 1)
    return F.embedding(batch.distances.clamp(-REACH, REACH) + REACH + first, table.weight).flatten(2)


def _embed(encoder: Any, batch: Dense) -> Tensor:
    parts = [F.embedding(batch.words, encoder.words.weight), _positions(encoder.positions, batch)]
    parts += [F.embedding(batch.tags, encoder.tags.weight).flatten(2)] if encoder.tags else []
    return _drop(encoder, torch.cat(parts, 2))


@cache
def _bidirectional(context: Any) -> nn.Module:
    forwards, backwards = context.directions
    both = type(forwards)(forwards.input_size, forwards.hidden_size, batch_first=True, bidirectional=True)
    for suffix, direction in (("", forwards), ("_reverse", backwards)):
        for name, weight in direction.named_parameters():
            setattr(both, name + suffix, weight)
    return both


def _recur(context: Any, inputs: Tensor, real: Tensor) -> Tensor:
    packed = pack_padded_sequence(inputs, real.sum(1), batch_first=True, enforce_sorted=False)
    return pad_packed_sequence(_bidirectional(context)(packed)[0], batch_first=True)[0]


def _attend(scores: Tensor, states: Tensor, real: Tensor) -> Tensor:
    return (scores.masked_fill(~real, -torch.inf).softmax(1)[..., None] * states).sum(1)


def bgwa(encoder: Any, batch: Dense) -> Tensor:
    states = _recur(encoder.context, _embed(encoder, batch), batch.real)
    return _drop(encoder, _attend(states.tanh() @ encoder.attention.query, states, batch.real))


def reside(encoder: Any, batch: Dense) -> Tensor:
    states = _recur(encoder.context, _embed(encoder, batch), batch.real)
    kinds = batch.arcs.transpose(1, 2), batch.arcs, torch.eye(batch.real.shape[1])
    sent = encoder.messages(states).split(SYNTAX_SIZE + 1, 2)
    heard = sum(edges @ (each[..., :1].sigmoid() * each[..., 1:]) for edges, each in zip(kinds, sent))
    states = torch.cat([states, heard.relu()], 2)
    matched, types = batch.features.tensor_split([len(encoder.aliases)], 1)
    side = matched @ encoder.aliases, (types.unflatten(1, (-1, len(encoder.types))) @ encoder.types).flatten(1)
    return _drop(encoder, torch.cat([_attend(states.tanh() @ encoder.attention.query, states, batch.real), *side], 1))


def _dense_layer(encoder: Any, layer: Any, states: Tensor, adjacencies: list[Tensor]) -> Tensor:
    outputs = []
    own = torch.eye(states.shape[1])
    weights = layer.first.weight.view(-1, layer.heads, layer.width, states.shape[2])
    biases = layer.first.bias.view(-1, layer.heads, layer.width)
    for head, adjacency in enumerate(adjacencies):
        produced = []
        for number, (weight, bias) in enumerate(zip(weights[:, head], biases[:, head])):
            weight = torch.cat([weight, layer.later[number - 1][head].t()], 1) if number else weight
            heard = (adjacency + own) @ torch.cat([states, *produced], 2) / (adjacency.sum(2, keepdim=True) + 1)
            produced.append(_drop(encoder, F.linear(heard, weight, bias).relu()))
        outputs.append(torch.cat(produced, 2) + states)
    return layer.combine(torch.cat(outputs, 2))


def _guided(encoder: Any, states: Tensor, adjacency: Tensor, kept: Tensor) -> Tensor:
    states = encoder.project(states)
    outputs = []
    for layer in encoder.on_tree:
        states = _dense_layer(encoder, layer, states, [adjacency])
        outputs.append(states)
    for layer in encoder.guided:
        queries, keys = (part.chunk(layer.heads, 2) for part in encoder.queries_and_keys(states).chunk(2, 2))
        scores = [
            (q @ k.transpose(1, 2) / q.shape[2] ** 0.5).masked_fill(~kept[:, None], -torch.inf)
            for q, k in zip(queries, keys)
        ]
        soft = [F.dropout(each.softmax(2), encoder.edge_dropout.p, encoder.training) for each in scores]
        states = _dense_layer(encoder, layer, states, soft)
        outputs.append(states)
    return encoder.gather(torch.cat(outputs, 2))


def gcn(encoder: Any, batch: Dense) -> Tensor:
    inputs = states = _embed(encoder, batch)
    prune = encoder.settings.prune
    lexical = encoder.settings.lexical
    if encoder.context:
        states = torch.cat([_drop(encoder, _recur(encoder.context, states, batch.real)), *[inputs] * lexical], 2)
    kept = batch.real & ((batch.away <= prune) | (prune < 0))
    adjacency = (batch.arcs + batch.arcs.transpose(1, 2)) * kept[:, None] * kept[:, :, None]
    if hasattr(encoder, "guided"):
        states = _guided(encoder, states, adjacency, kept)
    for number, layer in enumerate(getattr(encoder, "layers", ())):
        states = _drop(encoder, states) if number else states
        states = layer((adjacency @ states + states) / (adjacency.sum(2, keepdim=True) + 1)).relu()
    masks = [kept, *((batch.distances == 0) & batch.real[..., None]).unbind(2)]
    pooled = [states.masked_fill(~m[..., None], -torch.inf).max(1).values for m in masks]
    if not lexical:
        return encoder.readout(torch.cat(pooled, 1))
    words = inputs[..., : encoder.words.weight.shape[1]]
    names = [(words * m[..., None]).sum(1) / m.sum(1, keepdim=True) for m in masks[1:]]
    return encoder.readout(_drop(encoder, torch.cat([*pooled, *names], 1)))


def graph_lstm(encoder: Any, batch: Dense) -> Tensor:
    words = encoder.project(_embed(encoder, batch)).tanh()
    real = batch.real[..., None].float()
    gate, changed = encoder.highway(words).chunk(2, 2)
    words = gate.sigmoid() * changed.tanh() + (1 - gate.sigmoid()) * words
    places = real.shape[1]
    *_, neighbour, loop = encoder.labels.weight
    following = torch.diag(torch.ones(places - 1), 1) * real.transpose(1, 2)
    outgoing = batch.arcs + following + torch.eye(places)
    named = F.embedding(batch.tags[..., 0], encoder.labels.weight)
    labels = (
        batch.arcs.sum(1)[..., None] * named + following.sum(1)[..., None] * neighbour + loop,
        batch.arcs @ named + following.sum(2)[..., None] * neighbour + loop,
    )
    directions = outgoing.transpose(1, 2), outgoing
    inputs = torch.cat(
        [(encoder.edges(a @ words) + encoder.edge_labels(e)).tanh() for a, e in zip(directions, labels)], 2
    )
    states = cells = torch.zeros_like(words)
    for _ in range(encoder.settings.layers):
        heard = encoder.from_inputs(inputs) + encoder.from_states(torch.cat([a @ states for a in directions], 2))
        write, keep, show, update = heard.chunk(4, 2)
        cells = keep.sigmoid() * cells + write.sigmoid() * (update / 2).tanh()
        states = show.sigmoid() * cells.tanh()
    inside = ((batch.distances == 0) * real).transpose(1, 2)
    parts = [(inside @ torch.cat([states, words], 2) / inside.sum(2, keepdim=True)).flatten(1)]
    if encoder.by_word:
        parts.append(_attend(states.tanh() @ encoder.by_word.query, states, batch.real))
    if attention := encoder.by_position:
        asked = attention.states(states)
        if attention.summary:
            asked = asked + attention.summary((states * real).sum(1) / real.sum(1))[:, None]
        if attention.positions:
            asked = asked + attention.positions[1](_positions(attention.positions[0], batch))
        parts.append(_attend(attention.score(asked.tanh())[..., 0], states, batch.real))
    return _drop(encoder, torch.cat(parts, 1))


def document(encoder: Any, batch: Pairs) -> Tensor:
    """As DocRED's own code does it: a map from every pair to the document's tokens. It leaves evidence out."""
    units = batch.units
    words, marks = (pad_sequence([torch.from_numpy(u[n]).long() for u in units], batch_first=True) for n in (0, 1))
    inputs = torch.cat(
        [F.embedding(words, encoder.words.weight), F.embedding(marks, encoder.marks.weight).flatten(2)], 2
    )
    real = torch.arange(words.shape[1]) < torch.tensor([len(unit.words) for unit in units])[:, None]
    inputs = _drop(encoder, inputs)
    tokens = torch.cat([_drop(encoder, _recur(encoder.context, inputs, real)), inputs], 2)
    vectors = torch.zeros(len(batch.unit), encoder.size)
    for number, unit in enumerate(units):
        shares = np.zeros((len(unit.first), words.shape[1]), dtype=np.float32)
        np.add.at(shares, (unit.members[:, 1], unit.members[:, 0]), unit.shares)
        heads, tails = batch.entities[batch.unit == number].T
        roles = [encoder.roles(torch.from_numpy(shares[each]) @ tokens[number]).chunk(2, 1) for each in (heads, tails)]
        gap = unit.first[heads] - unit.first[tails]
        distance = np.sign(gap) * np.ceil(np.log2(abs(gap) + 1)).astype(int).clip(max=DISTANCES) + DISTANCES
        distance += (2 * DISTANCES + 1) * (unit.mentioned[heads] & unit.mentioned[tails]).any(1)
        both = (torch.cat([roles[0][0], roles[1][1]], 1) + encoder.distances.weight[distance]).tanh()
        products = torch.einsum("pki,pkj->pkij", *both.view(len(both), 2, -1, BLOCK).unbind(1))
        vectors[batch.unit == number] = torch.cat([products.flatten(1), both], 1)
    return vectors


def transformer(encoder: Any, batch: Padded) -> tuple[Tensor, Tensor | float]:
    table = torch.cat([encoder.network.get_input_embeddings().weight, encoder.markers.flip(0)])
    ids = torch.from_numpy(batch.ids)
    sizes = torch.from_numpy(batch.sizes)
    real = torch.arange(ids.shape[1]) < sizes[:, None]
    states = encoder.network(inputs_embeds=table[ids], attention_mask=real.long()).last_hidden_state
    vectors = _drop(encoder, encoder.finish(states[torch.arange(len(ids))[:, None], encoder.places(ids)].flatten(1)))
    if encoder.settings.encoder != "gpt" or not encoder.training:
        return vectors, 0.0
    losses = F.cross_entropy(
        (states[:, :-1] @ table.t()).flatten(0, 1), (ids[:, 1:] % len(table)).flatten(), reduction="none"
    )
    return vectors, encoder.settings.language_weight * (
        (losses.view(len(ids), -1) * real[:, 1:]).sum(1) / (sizes - 1)
    ).mean()


ON_GRAPHS: dict[str, Callable[[Any, Dense], Tensor]] = {"bgwa": bgwa, "reside": reside, "gs-lstm": graph_lstm}


def plain(encoder: Any, batch: Any) -> tuple[Tensor, Tensor | float]:
    """A batch's vectors, and any language-model loss."""
    if isinstance(batch, Padded):
        return transformer(encoder, batch)
    if isinstance(batch, Pairs):
        return document(encoder, batch), 0.0
    return ON_GRAPHS.get(encoder.settings.encoder, gcn)(encoder, dense(batch)), 0.0
