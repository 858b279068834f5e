"""Why the queue suspects a label, in plain words, and the most similar sentences already judged."""

from functools import cache
from typing import NamedTuple

import numpy as np

from core.domain.labels import short
from core.domain.records import Row, Sentence
from core.metrics.ranked import ranking
from core.metrics.segments import ranges
from core.store.outputs import rows_of
from core.suspects.beliefs import Beliefs, Proposal
from core.suspects.registry import own_signals
from core.suspects.signals.base import Case, DerivedSignal, Reason
from core.suspects.stored import Signals

COMPARED = 2000
"""A sentence is compared with so many of the latest judged."""
NEAREST = 10
LEAST_LIKENESS = 0.25
FEWEST_TO_CITE = 3


class Neighbour(NamedTuple):
    sentence: int
    """Its id."""
    wrong: bool


class Advice(NamedTuple):
    """What the queue says of a sentence, by its most suspect label."""

    proposal: Proposal
    label: str
    wrong: float
    reasons: list[str]
    alike: list[Neighbour]


def advise(beliefs: Beliefs, sentence: Sentence) -> Advice | None:
    (row,) = rows_of(beliefs.signals.sentences, [sentence.id])
    if row < 0:
        return None
    item = max(beliefs.signals.items_of(row), key=lambda each: beliefs.wrong[each])
    alike = nearest(beliefs, item)
    return Advice(
        proposal=beliefs.proposal(row),
        label=beliefs.notes.relations[beliefs.signals.items["label"][item]],
        wrong=float(beliefs.wrong[item]),
        reasons=reasons(beliefs, item, sentence, alike),
        alike=alike,
    )


def nearest(beliefs: Beliefs, item: int) -> list[Neighbour]:
    """Of the latest sentences judged under this item's label, those most like it."""
    signals = beliefs.signals
    owners: np.ndarray = signals.items["sentence"]
    has_label: np.ndarray = beliefs.judged_labels == signals.items["label"][item]
    places = np.flatnonzero(has_label & (beliefs.judged != item))[-COMPARED:]
    others: np.ndarray = signals.sentences.take(owners[beliefs.judged[places]])
    likeness = _likeness(signals, signals.sentences[owners[item]], others)
    best = [n for n in ranking(likeness)[:NEAREST] if likeness[n] >= LEAST_LIKENESS]
    return [Neighbour(int(others["id"][n]), bool(beliefs.judged_wrong[places[n]])) for n in best]


def _likeness(signals: Signals, own: np.void, others: np.ndarray) -> np.ndarray:
    """The cosine of the words, averaged with that of the vectors where both sentences have one."""
    sizes: np.ndarray = others["words"]
    own_words: np.ndarray = signals.words[own["first_word"] : own["first_word"] + own["words"]]
    is_shared = np.isin(signals.words[ranges(others["first_word"], sizes)], own_words)
    shared = np.bincount(np.repeat(np.arange(len(others)), sizes), is_shared, len(others))
    by_words: np.ndarray = shared / np.sqrt(np.maximum(sizes * own["words"], 1))
    if own["vector"] < 0:
        return by_words
    vector_rows: np.ndarray = np.append(others["vector"], own["vector"])
    vectors: np.ndarray = signals.sentence_vectors[vector_rows].astype(np.float32)
    by_vector: np.ndarray = vectors[:-1] @ vectors[-1]
    return np.where(others["vector"] >= 0, (by_words + by_vector) / 2, by_words)


def reasons(beliefs: Beliefs, item: int, sentence: Sentence | Row, alike: list[Neighbour]) -> list[str]:
    """What points the way that the learner leans, strongest first; never empty.

    A plug-in's objection is given even if the label stands, since it may be why the sentence ranks where it does.
    """
    case = Case(beliefs.signals, item, sentence)
    leans_wrong = bool(beliefs.wrong[item] >= 0.5)
    of_plugins = _plugin_reasons(beliefs.signals, item)
    own = [signal.reason(case) for signal in _strongest_first() if signal.reason]
    every = [_neighbours_reason(alike, leans_wrong), *of_plugins, *own]

    texts = [reason.text for reason in every if reason and reason.against == leans_wrong]
    if not leans_wrong:
        texts += [reason.text for reason in of_plugins if reason.against]
    if not case.is_checked:
        texts.insert(0, f"Unchecked: no other sentence has the label {short(case.label)}.")
    return texts or ["No single signal stands out."]


@cache
def _strongest_first() -> list[DerivedSignal]:
    return sorted(own_signals().values(), key=lambda signal: not signal.is_strong)


def _neighbours_reason(alike: list[Neighbour], leans_wrong: bool) -> Reason | None:
    agreeing = sum(neighbour.wrong == leans_wrong for neighbour in alike)
    if len(alike) < FEWEST_TO_CITE or agreeing <= len(alike) / 2:
        return None
    verdict = "wrong" if leans_wrong else "right"
    return Reason(f"{agreeing} of {len(alike)} like this were judged {verdict}.", against=leans_wrong)


def _plugin_reasons(signals: Signals, item: int) -> list[Reason]:
    """The score's sign says which way a reason points."""
    if not signals.about.plugin_weights:
        return []
    findings = [finding for finding in signals.findings[item] if finding["score"]]
    stated = [Reason(signals.reason_of(finding), against=bool(finding["score"] > 0)) for finding in findings]
    return [reason for reason in stated if reason.text]
