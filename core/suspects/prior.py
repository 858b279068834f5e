"""The odds that a label is wrong, before any decision."""

import numpy as np

from core.metrics.noise import Status
from core.metrics.segments import Groups
from core.store.runs import Run
from core.suspects.signals import Signals

STATED = 4.5
"""The log odds of entailment that a sentence gets when it plainly states a well-worded hypothesis."""
FEW = 5

# The columns are for a relation and for NA where labels go by entity pair, then the same where they go by sentence.
# Labels that go by pair can be told from the entities whatever the text says, so there the text must speak.
# The figures were set by eye from a logistic fit to each developing half in benchmarks/judged.py.
BIAS = (-1.5, -1.2, -1.0, -0.3)
WEIGHTS = {
    "context": (0.17, 0.1, 0, 0),
    "full": (0.02, 0.4, 1.35, 0.75),
    "disputed": (0.03, 0, 0, 0),
    "unstated": (0.44, -0.35, 0.12, -0.15),
    "rival": (0, 0, 0.1, 0),
    "turned": (0.05, 0, 0.05, 0),
    "distance": (0.3, -0.5, 0, 0),
    "path": (0.3, -0.1, 0, 0),
    "listed": (0.55, -0.5, 0, 0),
    "noisy": (0.1, 0, 0, 0),
    "suspicion": (0.3, 0.3, 0.5, 0.8),
}


def levelled(signals: Signals) -> np.ndarray:
    """Entailment with awkward wordings made good: a relation's best sentences are taken to state it."""
    labels, odds = signals.items["label"], signals.items["entailed"]
    read, lifts = np.flatnonzero(signals.items["vector"] >= 0), np.zeros(len(signals.checked), dtype=np.float32)
    groups = Groups.by(labels[read])
    for part in np.split(read[groups.members], groups.offsets[1:-1]) if len(read) else ():
        lifts[labels[part[0]]] = max(STATED - np.quantile(odds[part], 0.98), 0) * len(part) / (len(part) + FEW)
    lifts[0] = 0
    return odds + lifts[labels]


def _unusual(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """How far each value lies from the mean of its label. NaN gives 0."""
    known = ~np.isnan(values)
    totals, counts = np.bincount(labels, np.where(known, values, 0)), np.bincount(labels, known)
    usual = (totals + FEW * totals.sum() / max(counts.sum(), 1)) / (counts + FEW)
    return np.where(known, values - usual[labels], 0)


def measures(signals: Signals, run: Run | None = None) -> dict[str, np.ndarray]:
    """One number of each kind for each item. An unknown one is 0."""
    items, owners, labels = signals.items, signals.items["sentence"], signals.items["label"]
    path, examples = signals.sentences["path"][owners], np.array(signals.about.examples)
    # A rare label is improbable whether it is right or wrong, and the only label is certain either way.
    trust = (examples / (examples + 2 * FEW) * ((examples > 0).sum() > 1) * signals.checked)[labels]
    stated, shares = levelled(signals), examples[examples > 0] / examples.sum()
    # Among many relations even a right label gets a low probability, so doubt is measured from near chance.
    usual = 0 if signals.about.by_pair else 0.75 * np.log(max(np.exp(-shares @ np.log(shares)) - 1, 1))
    found = {
        "context": trust * items["context"],
        "full": trust * (items["full"] - usual),
        "disputed": trust * (items["full"] - 2).clip(0),
        "unstated": np.nan_to_num(1 - stated),
        "rival": np.nan_to_num(signals.sentences["rival_entailed"][owners] - stated).clip(0),
        "turned": np.nan_to_num(items["turned"] - items["entailed"] - 2).clip(0),
        "distance": _unusual(np.log1p(signals.sentences["distance"][owners]), labels),
        "path": _unusual(np.where(path >= 0, np.log1p(path.clip(0)), np.nan), labels),
        "listed": signals.sentences["listed"][owners],
        "noisy": np.zeros(len(items)),
        "suspicion": np.zeros(len(items)),
    }
    if run and run.revision == signals.about.revision and len(run.outputs.items) == len(items):
        found["noisy"] = run.outputs.items["status"] == Status.NOISY
        found["suspicion"] = _unusual(run.outputs.items["suspicion"], labels)
    return {name: values.astype(np.float32) for name, values in found.items()}


def cold_odds(signals: Signals, found: dict[str, np.ndarray] | None = None) -> np.ndarray:
    """Log odds for each item, from its `measures`."""
    found, labels = found or measures(signals), signals.items["label"]
    kind = (labels == 0) + (0 if signals.about.by_pair else 2)
    odds = np.array(BIAS, np.float32)[kind] + sum(
        np.array(WEIGHTS[name], np.float32)[kind] * values for name, values in found.items()
    )
    return np.where(signals.checked[labels], odds, odds / 2)  # of an unchecked label, less is known either way
