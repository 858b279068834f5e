"""Seeing what a run made of a sentence or a bag: its flags, attention, word saliency, graph and evidence."""

from collections.abc import Sequence

import numpy as np

from core.domain.labels import short
from core.metrics.noise import Flag
from core.runs.opinions import (
    CHOICES,
    Opinion,
    by_choice,
    saliency_method,
    saliency_of,
    supporting,
    syntax_seen,
    word_evidence,
)
from core.store.outputs import rows_of
from core.store.runs import Run

__all__ = [
    "CHOICES",
    "Run",
    "attention_legend",
    "by_choice",
    "flag_text",
    "flagged_in_bag",
    "graph_seen",
    "pruning_distance",
    "reads_graphs",
    "saliency_method",
    "supporting_sentences",
    "word_saliency",
]


def flag_text(opinion: Opinion) -> str:
    if opinion.relabelled and opinion.suggestion:
        return f"noisy, relabelled {short(opinion.suggestion)}"
    return "" if opinion.flag == Flag.CLEAN else opinion.flag.name.lower()


def flagged_in_bag(run: Run, bag: int) -> int:
    """How many flags the run raised in a bag."""
    (row,) = rows_of(run.outputs.bags, [bag])
    return int(run.outputs.bags["flags"][row]) if row >= 0 else 0


def attention_legend(run: Run, relation: str | None) -> str:
    """What the bars stand for. `relation` is the one that they answer, or None if there are no bars."""
    if not relation:
        attends_to_words = "attention" in run.info.evidence
        lacking = "no attention over sentences" if attends_to_words else "no attention"
        return f"{run.info.model} has {lacking}"
    if run.traits.aggregator.attends_alike and not run.is_dcre:
        return "bars: attention, the same for every relation"
    return f"bars: attention for {short(relation)}"


def word_saliency(run: Run, row: int, for_suggestion: bool) -> Sequence[float]:
    """How strongly to tint each word. Here and below, `row` is the sentence's among the run's outputs."""
    _, amounts = word_evidence(run, row, for_suggestion)
    return saliency_of(amounts, run)


def reads_graphs(run: Run) -> bool:
    return "syntax" in run.outputs.extras


def pruning_distance(run: Run) -> int | None:
    """How far from the entity path the run kept a tree; None if it pruned nothing."""
    settings = run.info.settings
    return settings.prune if run.traits.encoder.prunes and settings.prune >= 0 else None


def graph_seen(run: Run, row: int) -> tuple[np.ndarray, np.ndarray] | None:
    """The graph that the run read, and each word's evidence for the label."""
    syntax = syntax_seen(run, row)
    if syntax is None:
        return None
    _, amounts = word_evidence(run, row, False)
    return syntax, amounts


def supporting_sentences(run: Run, row: int) -> dict[int, float]:
    """The sentences of a pair's document that the run takes as evidence, each with its probability."""
    support = run.outputs.extras.get("support")
    return {} if support is None else supporting(support[row])
