"""The live learner: a logistic model that starts from the prior odds and follows the reviewer."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from core.domain.records import SPLITS, Decision
from core.metrics.segments import ranges
from core.store.outputs import rows_of
from core.store.project import Project
from core.store.runs import Run
from core.suspects import audit
from core.suspects.beliefs import Beliefs, Notes
from core.suspects.prior import Scores, prior_odds, scores_of
from core.suspects.replacements import replacements
from core.suspects.stored import Signals

MOST_JUDGED = 10_000
"""It learns from the latest so many labels, which keeps a refit under a second or two."""
BULK_WEIGHT = 0.2
"""A bulk decision's sentences are alike and were not all read."""
VARIANCES = {
    "bias": 1,
    "is_na": 1,
    "label": 2,
    "scores": 0.5,
    "scores_by_label": 0.2,
    "words": 2,
    "sentence_vector": 3,
    "item_vector": 7,
    "sentence": 2,
    "bag": 0.3,
}
"""The prior variance of the log odds that each kind of feature may add."""


class Block(NamedTuple):
    """Item `i` has the features `matrix[rows[i]] * scale[i]`."""

    matrix: Any
    rows: np.ndarray
    scale: np.ndarray

    def features_of(self, items: np.ndarray) -> Any:
        return sparse.csr_array(self.matrix[self.rows[items]]) * self.scale[items, None]

    def odds(self, coefficients: np.ndarray) -> np.ndarray:
        """What it adds to each item's log odds."""
        return (self.matrix @ coefficients)[self.rows] * self.scale


class Learner:
    def __init__(self, signals: Signals, run: Run | None = None) -> None:
        self.signals = signals
        self.run = run
        scores = scores_of(signals, run)
        self.prior = prior_odds(signals, scores)
        self._blocks = [
            block._replace(scale=block.scale * VARIANCES[name] ** 0.5)
            for name, block in _features(signals, self.prior, scores).items()
        ]

    def learn(self, decisions: Mapping[int, Decision]) -> Beliefs:
        """`decisions` are by row of the signals' sentences, oldest first."""
        signals = self.signals
        sure = {row: decision for row, decision in decisions.items() if decision.choice.labels is not None}
        items, is_wrong, weights = _judged_items(signals, sure)
        taught = np.argsort(weights, kind="stable")[-MOST_JUDGED:]
        odds = self._fitted_odds(items[taught], is_wrong[taught], weights[taught])
        wrong = expit(odds).astype(np.float32)
        instead = replacements(signals, self.run, sure, wrong)
        return Beliefs(
            signals=signals,
            notes=Notes(instead.relations, _progress(signals, decisions)),
            wrong=wrong,
            replacement=instead.likeliest,
            replacement_probability=instead.probability,
            judged=items,
            judged_wrong=is_wrong,
        )

    def _fitted_odds(self, items: np.ndarray, is_wrong: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Every item's log odds, after a fit to these. Only the features that these have take part in it."""
        if not len(items):
            return self.prior
        parts = [block.features_of(items) for block in self._blocks]
        design = sparse.hstack(parts, format="csr")
        used, places = np.unique(design.indices, return_inverse=True)
        compact = sparse.csr_array((design.data, places, design.indptr), dtype=float)
        prior = self.prior[items]

        def loss_and_gradient(fitted: np.ndarray) -> tuple[float, np.ndarray]:
            odds = prior + compact @ fitted
            loss = weights @ (np.logaddexp(0, odds) - is_wrong * odds) + fitted @ fitted / 2
            gradient = compact.T @ (weights * (expit(odds) - is_wrong)) + fitted
            return loss, gradient

        options = {"maxiter": 80, "ftol": 1e-5}
        result = minimize(loss_and_gradient, np.zeros(len(used)), jac=True, method="L-BFGS-B", options=options)
        coefficients = np.zeros(design.shape[1], dtype=np.float32)
        coefficients[used] = result.x
        by_block = np.split(coefficients, np.cumsum([part.shape[1] for part in parts])[:-1])
        return self.prior + sum(block.odds(each) for block, each in zip(self._blocks, by_block))


def by_row(project: Project, signals: Signals, decisions: Mapping[str, Decision]) -> dict[int, Decision]:
    """Decisions in their order. Those on sentences that the signals do not cover are left out."""
    order = {key: number for number, key in enumerate(decisions)}
    keys_and_ids = sorted(project.corpus.ids_of_keys(decisions), key=lambda pair: order[pair[0]])
    rows = rows_of(signals.sentences, [id_ for _, id_ in keys_and_ids]).tolist()
    return {row: decisions[key] for row, (key, _) in zip(rows, keys_and_ids) if row >= 0}


def _features(signals: Signals, prior: np.ndarray, scores: Scores) -> dict[str, Block]:
    """By their names in `VARIANCES`."""
    sentences = signals.sentences
    owners: np.ndarray = signals.items["sentence"]
    labels: np.ndarray = signals.items["label"]
    relation_count = len(signals.about.relations)
    every = np.arange(len(labels))
    one = np.ones(len(labels), dtype=np.float32)
    # Words that state a relation speak for a relation's label, and against NA.
    sign = np.where(labels == 0, np.float32(-1), np.float32(1))
    # The prior and the plug-ins' scores already speak against the label, whichever it is, so they undo the sign.
    dense = _standardised([prior * sign, *scores.own.values(), *(each * sign for each in scores.plugins.values())])
    word_counts: np.ndarray = sentences["words"]
    word_norms: np.ndarray = np.sqrt(word_counts.clip(1), dtype=np.float32)
    bags: np.ndarray = sentences["bag"][owners]
    _, labelled_bags = np.unique(bags * relation_count + labels, return_inverse=True)

    blocks = {
        "bias": _one_hot(np.zeros_like(every), one),
        "is_na": _one_hot((labels == 0).astype(int), one / 2),
        "label": _one_hot(labels, one),
        "scores": Block(dense, every, sign),
        "scores_by_label": Block(_by_label(dense, labels, relation_count), every, one),
        "words": Block(_words(signals), owners, sign / word_norms[owners]),
    }
    if len(signals.sentence_vectors):
        blocks["sentence_vector"] = _vectors(signals.sentence_vectors, sentences["vector"][owners], sign)
    if len(signals.item_vectors):
        blocks["item_vector"] = _vectors(signals.item_vectors, signals.items["vector"], sign)
    blocks["sentence"] = _one_hot(owners, one)
    blocks["bag"] = _one_hot(labelled_bags, one)
    return blocks


def _standardised(columns: list[np.ndarray]) -> np.ndarray:
    dense = np.column_stack(columns)
    return (dense - dense.mean(0)) / np.maximum(dense.std(0), 0.5) / np.float32(np.sqrt(8))


def _one_hot(rows: np.ndarray, scale: np.ndarray) -> Block:
    return Block(sparse.eye_array(int(rows.max()) + 1, dtype=np.float32, format="csr"), rows, scale)


def _vectors(matrix: np.ndarray, rows: np.ndarray, sign: np.ndarray) -> Block:
    """A row of -1 stands for no vector."""
    return Block(matrix.astype(np.float32), rows, sign * (rows >= 0))


def _by_label(dense: np.ndarray, labels: np.ndarray, relation_count: int) -> Any:
    """Each item's row of `dense`, in columns that belong to its label."""
    count, size = dense.shape
    columns: np.ndarray = labels[:, None].astype(np.int32) * size + np.arange(size, dtype=np.int32)
    offsets = np.arange(count + 1) * size
    return sparse.csr_array((dense.ravel(), columns.ravel(), offsets), shape=(count, relation_count * size))


def _words(signals: Signals) -> Any:
    """[sentence, word]"""
    offsets = np.append(signals.sentences["first_word"], len(signals.words)).astype(np.int32)
    shape = len(signals.sentences), signals.words.max(initial=0) + 1
    return sparse.csr_array((np.ones(len(signals.words), np.float32), signals.words, offsets), shape=shape)


def _judged_items(signals: Signals, decisions: Mapping[int, Decision]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The decided items, whether each was wrong, and how much each counts."""
    rows = np.fromiter(decisions, dtype=np.int64)
    counts: np.ndarray = signals.sentences["items"][rows]
    items = ranges(signals.sentences["first_item"][rows], counts)
    of_items = [decision for decision, count in zip(decisions.values(), counts.tolist()) for _ in range(count)]
    labels = [signals.about.relations[label] for label in signals.items["label"][items].tolist()]
    is_wrong = [label not in (decision.choice.labels or ()) for label, decision in zip(labels, of_items)]
    weights = [BULK_WEIGHT if decision.mode == "bulk" else 1 for decision in of_items]
    return items, np.array(is_wrong, dtype=bool), np.array(weights)


def _progress(signals: Signals, decisions: Mapping[int, Decision]) -> dict[str, audit.Progress]:
    """For the corpus, and for each split."""
    splits: np.ndarray = signals.sentences["split"]
    decided_splits = splits[np.fromiter(decisions, dtype=np.int64)].tolist()
    progress = {audit.ALL: audit.progress(list(decisions.values()), len(splits), audit.ALL)}
    for number, size in enumerate(np.bincount(splits).tolist()):
        inside = [decision for decision, split in zip(decisions.values(), decided_splits) if split == number]
        progress[SPLITS[number]] = audit.progress(inside, size, SPLITS[number])
    return progress
