"""What a sentence states if its labels are wrong: a choice among a few candidates, learned from corrections."""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from core.domain.records import Decision
from core.store.outputs import rows_of
from core.store.runs import Run
from core.suspects.beliefs import REVERSED
from core.suspects.signals import Signals

OTHER = -2
"""Stands for any answer that is not a candidate, so that the candidates' chances need not add up to one."""
MOST_CORRECTIONS = 2000
# The columns are for labels that go by pair, where a wrong one mostly states nothing, and by sentence.
PRIOR = {
    "no relation": (3.0, 0.0),
    "reversed": (-2.5, -6.0),
    "other": (-2.0, -2.5),
    "out of fold": (0.6, 1.0),
    "NA out of fold": (0.0, 1.0),
    "entailed": (0.4, 0.1),
    "turned": (0.9, 0.9),
    "the run's": (0.3, 0.2),
    "usual": (1.5, 0.5),
}


def _candidates(
    signals: Signals, run: Run | None, rows: np.ndarray, usual: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """[row, candidate] answers, their [row, candidate, feature] features, and 0 or -inf to rule one out.

    `usual` is [label, relation]: how many corrections went from one to the other.
    """
    sentences, names = signals.sentences[rows], signals.about.relations
    first = signals.items[sentences["first_item"]]
    label, generated = first["label"], np.zeros(len(rows), dtype=np.int64)
    if run:
        found = rows_of(run.outputs.sentences, sentences["id"])
        as_ours = np.array([*(names.index(name) if name in names else OTHER for name in run.relations), OTHER])
        suggestions: np.ndarray = run.outputs.sentences["suggestion"][found]
        generated = as_ours[suggestions]
        generated[found < 0] = OTHER
    fixed = np.broadcast_to([0, REVERSED, OTHER], (len(rows), 3))
    answers = np.column_stack([fixed, sentences["rivals"], generated, usual.argmax(1)[label]])
    allowed = ~np.tril(answers[:, :, None] == answers[:, None, :], -1).any(2)
    allowed[:, 1] = label > 0
    allowed[:, -2] &= np.append(signals.checked, [False, False])[generated]
    for place in range(sentences["items"].max(initial=0)):
        allowed &= answers != signals.items["label"][sentences["first_item"] + place % sentences["items"], None]

    features = np.zeros((*answers.shape, len(PRIOR)), dtype=np.float32)
    features[:, [0, 1, 2], [0, 1, 2]] = 1
    features[:, 3:-2, 3], features[:, -2:, 3] = sentences["rival_logs"], sentences["rival_logs"][:, -1:].clip(-6, -3)
    features[:, 0, 4] = sentences["negative_log"] if signals.about.examples[0] else -1
    features[:, 3, 5] = np.nan_to_num(np.where(label > 0, sentences["rival_entailed"], first["entailed"]))
    features[:, 1, 6] = np.nan_to_num(np.minimum(first["turned"], first["turned"] - first["entailed"] - 1) * 1.5).clip(
        -3
    )
    features[:, :, 7] = (answers == generated[:, None]) & (answers >= 0) & bool(run)
    counts: np.ndarray = usual[label[:, None], answers.clip(0)]
    features[:, :, 8] = np.where(answers >= 0, np.log1p(counts), 0)
    return answers, features, np.where(allowed, 0, -np.inf)


def replacements(
    signals: Signals, run: Run | None, decisions: Mapping[int, Decision], wrong: np.ndarray
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The relations, each sentence's likeliest replacement among them, and its chance."""
    names = signals.about.relations
    changed = {row: d.choice for row, d in decisions.items() if d.changed}
    names = list(dict.fromkeys([*names, *(name for choice in changed.values() for name in choice.relations)]))
    index, corrected = {name: number for number, name in enumerate(names)}, {}
    for row, choice in list(changed.items())[-MOST_CORRECTIONS:]:
        chosen = [index[name] for name in choice.labels or ()]
        if choice.verdict != "relations":
            corrected[row] = REVERSED if choice.verdict == "reversed" else OTHER
        elif not any(signals.items["label"][item] in chosen for item in signals.items_of(row)):
            corrected[row] = chosen[0]
    rows, said = np.fromiter(corrected, dtype=np.int64), np.fromiter(corrected.values(), dtype=np.int64)
    labels = signals.items["label"][signals.sentences["first_item"][rows]]
    usual = np.zeros((len(signals.checked), len(names)))
    np.add.at(usual, (labels[said >= 0], said[said >= 0]), 1)

    weights = prior = np.array(list(PRIOR.values()))[:, 0 if signals.about.by_pair else 1]
    if corrected:
        answers, features, ruled_out = _candidates(signals, run, rows, usual)
        match = (answers == said[:, None]) & (ruled_out == 0)
        own = np.arange(len(rows)), np.where(match.any(1), match.argmax(1), 2)
        # A correction must not count itself among the usual ones.
        logs: np.ndarray = features[*own, -1]
        others: np.ndarray = np.expm1(logs)
        features[*own, -1] = np.log(others.clip(1))

        def loss(fitted: np.ndarray) -> tuple[float, np.ndarray]:
            logs, pull = log_softmax(features @ fitted + ruled_out, 1), fitted - prior
            expected = np.einsum("rc,rcf->f", np.exp(logs), features)
            return pull @ pull / 2 - logs[own].sum(), pull + expected - features[own].sum(0)

        weights = minimize(loss, prior, jac=True, method="L-BFGS-B").x

    best, chance = np.zeros(len(signals.sentences), np.int16), np.zeros(len(signals.sentences), np.float32)
    rows = np.flatnonzero(np.minimum.reduceat(wrong, signals.sentences["first_item"]) >= 0.5)
    answers, features, ruled_out = _candidates(signals, run, rows, usual)
    chances = np.where(answers == OTHER, 0, softmax(features @ weights.astype(np.float32) + ruled_out, 1))
    best[rows], chance[rows] = answers[np.arange(len(rows)), chances.argmax(1)], chances.max(1)
    return names, best, chance
