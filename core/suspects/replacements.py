"""What a sentence states if its labels are wrong: a choice among a few candidates, learned from corrections."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from core.domain.records import Choice, Decision
from core.store.outputs import rows_of
from core.store.runs import Run
from core.suspects.beliefs import REVERSED
from core.suspects.stored import RIVALS, Signals

OTHER = -2
"""Stands for any answer that is not a candidate, so that the candidates' probabilities need not add up to one."""
MOST_CORRECTIONS = 2000

# The places of a sentence's candidates.
AT_NA = 0
AT_REVERSED = 1
AT_OTHER = 2
AT_FIRST_RIVAL = 3
AT_RIVALS = slice(AT_FIRST_RIVAL, AT_FIRST_RIVAL + RIVALS)
AT_GENERATED = AT_FIRST_RIVAL + RIVALS
"""The run's suggestion."""
AT_USUAL = AT_GENERATED + 1
"""What the sentence's label was most often corrected to."""


class Prior(NamedTuple):
    by_pair: float
    """Where labels go by entity pair, a wrong one mostly states nothing."""
    by_sentence: float


PRIOR = {
    "is_na": Prior(by_pair=3.0, by_sentence=0.0),
    "is_reversed": Prior(by_pair=-2.5, by_sentence=-6.0),
    "is_other": Prior(by_pair=-2.0, by_sentence=-2.5),
    "out_of_fold": Prior(by_pair=0.6, by_sentence=1.0),
    "na_out_of_fold": Prior(by_pair=0.0, by_sentence=1.0),
    "entailed": Prior(by_pair=0.4, by_sentence=0.1),
    "turned": Prior(by_pair=0.9, by_sentence=0.9),
    "is_generated": Prior(by_pair=0.3, by_sentence=0.2),
    "earlier_corrections": Prior(by_pair=1.5, by_sentence=0.5),
}
"""Each feature's weight before any correction."""


class Replacements(NamedTuple):
    relations: list[str]
    """The corpus's, then those that only decisions name."""
    likeliest: np.ndarray
    """For each sentence, one of those or `REVERSED`."""
    probability: np.ndarray


class _Candidates(NamedTuple):
    """Every array is [sentence, candidate]."""

    answers: np.ndarray
    is_allowed: np.ndarray
    features: dict[str, np.ndarray]

    def stacked(self) -> np.ndarray:
        """[sentence, candidate, feature], in the order of `PRIOR`."""
        return np.stack([self.features[name] for name in PRIOR], axis=-1)

    def penalties(self) -> np.ndarray:
        return np.where(self.is_allowed, 0, -np.inf)


def replacements(
    signals: Signals, run: Run | None, decisions: Mapping[int, Decision], wrong: np.ndarray
) -> Replacements:
    """Only a sentence whose labels are all more likely wrong than right gets one. `wrong` is for each item."""
    changed = {row: decision.choice for row, decision in decisions.items() if decision.changed}
    named = [name for choice in changed.values() for name in choice.relations]
    relations = list(dict.fromkeys([*signals.about.relations, *named]))
    corrections = _corrections(signals, changed, relations)
    corrected = np.fromiter(corrections, dtype=np.int64)
    said = np.fromiter(corrections.values(), dtype=np.int64)

    first_items: np.ndarray = signals.sentences["first_item"]
    old_labels: np.ndarray = signals.items["label"][first_items[corrected]]
    is_relation = said >= 0
    counts = np.zeros((len(signals.about.relations), len(relations)))
    np.add.at(counts, (old_labels[is_relation], said[is_relation]), 1)

    weights = np.array([prior.by_pair if signals.about.by_pair else prior.by_sentence for prior in PRIOR.values()])
    if corrections:
        weights = _fitted(_candidates(signals, run, corrected, counts), said, weights)

    rows = np.flatnonzero(np.minimum.reduceat(wrong, first_items) >= 0.5)
    candidates = _candidates(signals, run, rows, counts)
    logits: np.ndarray = candidates.stacked() @ weights.astype(np.float32) + candidates.penalties()
    probabilities: np.ndarray = np.where(candidates.answers == OTHER, 0, softmax(logits, 1))
    likeliest = np.zeros(len(signals.sentences), np.int16)
    likeliest[rows] = candidates.answers[np.arange(len(rows)), probabilities.argmax(1)]
    probability = np.zeros(len(signals.sentences), np.float32)
    probability[rows] = probabilities.max(1)
    return Replacements(relations, likeliest, probability)


def _corrections(signals: Signals, changed: dict[int, Choice], relations: list[str]) -> dict[int, int]:
    """By row, the answer of each of the latest choices that kept none of the sentence's labels."""
    numbers = {name: number for number, name in enumerate(relations)}
    corrections: dict[int, int] = {}
    for row, choice in list(changed.items())[-MOST_CORRECTIONS:]:
        chosen = [numbers[name] for name in choice.labels or ()]
        if choice.verdict == "reversed":
            corrections[row] = REVERSED
        elif choice.verdict != "relations":
            corrections[row] = OTHER
        elif not any(signals.items["label"][item] in chosen for item in signals.items_of(row)):
            corrections[row] = chosen[0]
    return corrections


def _fitted(candidates: _Candidates, said: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The features' weights, from each corrected sentence's candidates and the answer that it got."""
    matches: np.ndarray = (candidates.answers == said[:, None]) & candidates.is_allowed
    every = np.arange(len(said))
    chosen: np.ndarray = np.where(matches.any(1), matches.argmax(1), AT_OTHER)
    # A correction must not count itself among the earlier ones.
    log_counts = candidates.features["earlier_corrections"]
    counts: np.ndarray = np.expm1(log_counts[every, chosen])
    log_counts[every, chosen] = np.log(counts.clip(1))
    features = candidates.stacked()
    penalties = candidates.penalties()
    observed: np.ndarray = features[every, chosen].sum(0)

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(features @ weights + penalties, 1)
        pull = weights - prior
        expected = np.einsum("rc,rcf->f", np.exp(logs), features)
        return pull @ pull / 2 - logs[every, chosen].sum(), pull + expected - observed

    return minimize(loss_and_gradient, prior, jac=True, method="L-BFGS-B").x


def _candidates(signals: Signals, run: Run | None, rows: np.ndarray, counts: np.ndarray) -> _Candidates:
    """`counts` is [label, relation]: how many corrections went from one to the other."""
    sentences: np.ndarray = signals.sentences[rows]
    first_items: np.ndarray = signals.items[sentences["first_item"]]
    labels: np.ndarray = first_items["label"]
    generated = _generated(signals, run, sentences["id"])

    answers = np.zeros((len(rows), AT_USUAL + 1), dtype=np.int64)
    answers[:, AT_REVERSED] = REVERSED
    answers[:, AT_OTHER] = OTHER
    answers[:, AT_RIVALS] = sentences["rivals"]
    answers[:, AT_GENERATED] = generated
    answers[:, AT_USUAL] = counts.argmax(1)[labels]

    rival_logs: np.ndarray = sentences["rival_logs"]
    below_the_rivals: np.ndarray = rival_logs[:, -1].clip(-6, -3)
    entailed: np.ndarray = first_items["entailed"]
    turned: np.ndarray = first_items["turned"]
    reversal: np.ndarray = np.minimum(turned, turned - entailed - 1) * 1.5
    rival_entailed: np.ndarray = np.where(labels > 0, sentences["rival_entailed"], entailed)
    is_relation: np.ndarray = answers >= 0
    earlier: np.ndarray = counts[labels[:, None], answers.clip(0)]

    features = {name: np.zeros(answers.shape, dtype=np.float32) for name in PRIOR}
    features["is_na"][:, AT_NA] = 1
    features["is_reversed"][:, AT_REVERSED] = 1
    features["is_other"][:, AT_OTHER] = 1
    features["out_of_fold"][:, AT_RIVALS] = rival_logs
    features["out_of_fold"][:, AT_GENERATED] = below_the_rivals
    features["out_of_fold"][:, AT_USUAL] = below_the_rivals
    features["na_out_of_fold"][:, AT_NA] = sentences["negative_log"] if signals.about.examples[0] else -1
    features["entailed"][:, AT_FIRST_RIVAL] = np.nan_to_num(rival_entailed)
    features["turned"][:, AT_REVERSED] = np.nan_to_num(reversal).clip(-3)
    if run:
        features["is_generated"][:] = (answers == generated[:, None]) & is_relation
    features["earlier_corrections"][:] = np.where(is_relation, np.log1p(earlier), 0)
    return _Candidates(answers, _allowed(signals, sentences, labels, answers), features)


def _generated(signals: Signals, run: Run | None, ids: np.ndarray) -> np.ndarray:
    """The run's suggestion for each of these sentences, or `OTHER`. Without a run it is NA, already a candidate."""
    if not run:
        return np.zeros(len(ids), dtype=np.int64)
    names = signals.about.relations
    # The last entry is for a suggestion of -1, which is none.
    as_ours = np.array([*(names.index(name) if name in names else OTHER for name in run.relations), OTHER])
    rows = rows_of(run.outputs.sentences, ids)
    suggestions: np.ndarray = run.outputs.sentences["suggestion"][rows]
    generated: np.ndarray = as_ours[suggestions]
    generated[rows < 0] = OTHER
    return generated


def _allowed(signals: Signals, sentences: np.ndarray, first_labels: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """Not an answer that came before, NA reversed, an unchecked suggestion, or a label that the sentence has."""
    is_same: np.ndarray = answers[:, :, None] == answers[:, None, :]
    is_allowed: np.ndarray = ~np.tril(is_same, -1).any(2)
    is_allowed[:, AT_REVERSED] = first_labels > 0
    is_checked: np.ndarray = np.append(signals.checked, [False, False])  # for `OTHER` and `REVERSED`
    is_allowed[:, AT_GENERATED] &= is_checked[answers[:, AT_GENERATED]]
    label_counts: np.ndarray = sentences["items"]
    for place in range(label_counts.max(initial=0)):
        items: np.ndarray = sentences["first_item"] + place % label_counts
        labels: np.ndarray = signals.items["label"][items]
        is_allowed &= answers != labels[:, None]
    return is_allowed
