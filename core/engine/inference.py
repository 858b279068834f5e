"""Applying a trained model to every sentence of the corpus."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from core.engine.aggregators import Readings
from core.engine.clustering import Clustering, generate
from core.engine.encoding.base import Inputs
from core.engine.model import Model
from core.engine.objectives.bags import NEGATIVE
from core.events import Reporter
from core.metrics import noise
from core.metrics.segments import Groups, offsets_of
from core.runs.dataset import LabelTable
from core.store.outputs import ITEM, Outputs

FOR_LABEL = 0
FOR_SUGGESTION = 1
"""The two columns of the evidence."""


@torch.no_grad()
def apply_model(
    model: Model,
    clusterings: list[Clustering],
    inputs: Inputs,
    table: LabelTable,
    roles: np.ndarray,
    checked: np.ndarray,
    reporter: Reporter,
) -> Outputs:
    """Score every bag and assess every label. This changes no weight, and scores never see a label."""
    count = len(table.sentence_ids)
    width = len(table.relations)
    sentences, bags = table.blank_outputs(inputs.lengths, inputs.entities)
    sentences["items"] = np.bincount(table.item_sentences, minlength=count)
    sentences["first_item"] = offsets_of(sentences["items"])[:-1]
    sentences["first_token"] = offsets_of(sentences["tokens"])[:-1]
    sentences["evidence_for"][:, FOR_LABEL] = table.item_labels[sentences["first_item"]]

    evidence = np.zeros((int(sentences["tokens"].sum()), 2), dtype=np.int8)
    probabilities = np.zeros((count, width), dtype=np.float32)
    logits = torch.empty(count, width, device=model.hardware.device)
    relevance = torch.empty_like(logits)
    extras: dict[str, np.ndarray] = {}

    def keep(name: str, values: np.ndarray | None, at: np.ndarray, length: int) -> None:
        if values is not None:
            if name not in extras:
                extras[name] = np.zeros((length, *values.shape[1:]), values.dtype)
            extras[name][at] = values

    for done, part in _counted(chain.from_iterable(model.stretches(inputs, np.arange(count)))):
        reporter.progress("Scoring every sentence", done / count)
        explanation = model.encoder.explain(inputs.batch(part))
        on_device = model.hardware.tensor(part)
        logits[on_device], relevance[on_device] = model.read(explanation.vectors)
        probabilities[part] = model.aggregator.probabilities(logits[on_device]).cpu().numpy()

        rows = sentences[part]
        generated = generate(clusterings, explanation.vectors) if clusterings else None
        _suggest(rows, probabilities[part], checked, generated)
        rows["evidence_for"][:, FOR_SUGGESTION] = rows["suggestion"]
        sentences[part] = rows

        tokens = rows["first_token"][explanation.owner] + explanation.place
        argued_for = model.hardware.tensor(rows["evidence_for"].astype(np.int64))
        amounts = explanation.amounts(directions_of(model.classifier.weight, argued_for))
        evidence[tokens] = scaled(amounts.cpu().numpy(), explanation.owner)
        keep("syntax", explanation.syntax, tokens, len(evidence))
        keep("support", explanation.support, part, count)
        if model.traits.objective.few_shot:
            keep("vectors", explanation.vectors.half().cpu().numpy(), part, count)

    readings = Readings(logits, relevance)
    scores, attention = _aggregate(model, readings, table.bags)
    sampled = np.stack([_aggregate(model, readings, table.sampled(size))[0] for size in (1, 2)])
    threshold = model.settings.noise_threshold if model.traits.objective.detects_noise else None
    items = _items(table, sentences, relevance.cpu().numpy(), probabilities, checked, threshold)
    _rank_bags(bags, table, items, roles)
    return Outputs(
        sentences=sentences,
        items=items,
        bags=bags,
        scores=scores,
        sampled=sampled,
        probabilities=probabilities.astype(np.float16),
        attention=attention,
        evidence=evidence,
        extras=extras,
    )


def _counted(batches: Iterable[np.ndarray]) -> Iterator[tuple[int, np.ndarray]]:
    done = 0
    for batch in batches:
        yield done, batch
        done += len(batch)


def scaled(amounts: np.ndarray, owner: np.ndarray) -> np.ndarray:
    """To ±127 within each sentence."""
    _, starts, counts = np.unique(owner, return_index=True, return_counts=True)
    peaks = np.repeat(np.maximum.reduceat(np.abs(amounts), starts), counts, axis=0)
    return np.rint(127 * amounts / np.maximum(peaks, 1e-12))


def _suggest(
    rows: np.ndarray, probabilities: np.ndarray, checked: np.ndarray, generated: tuple[np.ndarray, np.ndarray] | None
) -> None:
    """DCRE suggests its generated label, other models their most probable; never one that scores 0."""
    every = np.arange(len(rows))
    if generated is None:
        best = noise.best_relation(probabilities, checked)
        generated = best, probabilities[every, best]
    relation, confidence = generated
    usable = (relation >= 0) & (probabilities[every, relation] > 0)
    rows["suggestion"] = np.where(usable, relation, -1)
    rows["confidence"] = np.where(usable, confidence, 0)


def directions_of(classifier: Tensor, relations: Tensor) -> Tensor:
    """What raises a relation's logit above the average relation's; zeros for -1."""
    return (classifier - classifier.mean(0))[relations] * (relations >= 0)[..., None]


def _aggregate(model: Model, readings: Readings, bags: Groups) -> tuple[np.ndarray, np.ndarray]:
    scores = [readings.logits[:0]]
    attention = np.zeros((len(readings.logits), 0), dtype=np.float32)
    for members, segments in model.bag_chunks(bags):
        rows = model.hardware.tensor(members)
        part = Readings(readings.logits[rows], readings.relevance[rows])
        scores.append(model.aggregator.scores(part, segments))
        weights = model.attention(part, segments)
        if weights is not None:
            if not attention.shape[1]:
                attention = np.zeros(readings.logits.shape, dtype=np.float32)
            attention[members] = weights.cpu().numpy()
    return torch.cat(scores).cpu().numpy(), attention


def _items(
    table: LabelTable,
    sentences: np.ndarray,
    relevance: np.ndarray,
    probabilities: np.ndarray,
    checked: np.ndarray,
    threshold: float | None,
) -> np.ndarray:
    """The detector runs if it has a `threshold`. A label that the run has never met (-1) is unchecked."""
    rows = table.item_sentences
    labels = table.item_labels
    items = np.zeros(len(rows), ITEM)
    items["sentence"] = rows
    items["label"] = labels
    items["flag"] = noise.Flag.UNCHECKED
    items["suspicion"] = noise.UNKNOWN
    known = np.flatnonzero(labels >= 0)
    if len(known) == 0:
        return items
    if threshold is not None:
        groups = noise.label_bags(table.sentence_bags[rows[known]], labels[known])
        order = known[groups.members]
        positive = labels[known[groups.firsts]] != NEGATIVE
        detected = noise.detect(relevance[rows[order], labels[order]], groups.offsets, positive, threshold)
        items["attention"][order], items["status"][order] = detected
    assessed = noise.assess(probabilities, rows[known], labels[known], items["status"][known], checked)
    items["flag"][known], items["suspicion"][known] = assessed
    suggestion = sentences["suggestion"][rows]
    is_label = np.bincount(rows, suggestion == labels)[rows] > 0
    items["relabelled"] = (items["flag"] == noise.Flag.NOISY) & (suggestion >= 0) & ~is_label
    return items


def _rank_bags(bags: np.ndarray, table: LabelTable, items: np.ndarray, roles: np.ndarray) -> None:
    """A bag's priority is the mean suspicion of its flags, so that size alone does not put it first."""
    bags["role"] = roles
    flagged = items[items["flag"] >= noise.Flag.NOISY]
    owners = table.sentence_bags[flagged["sentence"]]
    bags["flags"] = np.bincount(table.sentence_bags[np.unique(flagged["sentence"])], minlength=len(bags))
    totals = np.bincount(owners, flagged["suspicion"], minlength=len(bags))
    bags["priority"] = totals / np.maximum(np.bincount(owners, minlength=len(bags)), 1)
