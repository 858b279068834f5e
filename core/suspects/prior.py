"""The odds that a label is wrong, before any decision: a weighted sum of the signals' scores."""

from typing import NamedTuple

import numpy as np

from core.store.runs import Run
from core.suspects.registry import own_signals
from core.suspects.signals.base import Evidence, Weights
from core.suspects.stored import Signals

BIAS = Weights(relation_by_pair=-1.5, na_by_pair=-1.2, relation_by_sentence=-1.0, na_by_sentence=-0.3)


class Scores(NamedTuple):
    """By the signal's name, a score for each item."""

    own: dict[str, np.ndarray]
    plugins: dict[str, np.ndarray]


def scores_of(signals: Signals, run: Run | None = None) -> Scores:
    evidence = Evidence(signals, run)
    own = {name: signal.scores(evidence).astype(np.float32) for name, signal in own_signals().items()}
    stored: np.ndarray = signals.findings["score"]
    plugins = {name: stored[:, column] for column, name in enumerate(signals.about.plugin_weights)}
    return Scores(own, plugins)


def prior_odds(signals: Signals, scores: Scores | None = None) -> np.ndarray:
    """Log odds for each item."""
    scores = scores or scores_of(signals)
    total = np.zeros(len(signals.items), np.float32)
    for name, signal in own_signals().items():
        total += signal.weights.for_items(signals) * scores.own[name]
    for name, weight in signals.about.plugin_weights.items():
        total += weight * scores.plugins[name]
    odds = BIAS.for_items(signals) + total
    is_checked: np.ndarray = signals.checked[signals.items["label"]]
    return np.where(is_checked, odds, odds / 2)  # of an unchecked label, less is known either way
