"""The live learner: a logistic model that starts from the cold odds and follows the reviewer."""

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
from core.suspects.prior import cold_odds, measures
from core.suspects.replacements import replacements
from core.suspects.signals import Signals

MOST_JUDGED = 10_000
"""It learns from the latest so many labels, which keeps a refit under a second or two."""
BULK_WEIGHT = 0.2
"""A bulk decision's sentences are alike and were not all read."""
FLEX = {
    "bias": 1,
    "label": 2,
    "measures": 0.5,
    "by_label": 0.2,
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


class Learner:
    def __init__(self, signals: Signals, run: Run | None = None) -> None:
        self.signals, self.run, found = signals, run, measures(signals, run)
        self.cold = cold_odds(signals, found)
        sentences, items, width = signals.sentences, signals.items, len(signals.checked)
        owners, labels, every = items["sentence"], items["label"], np.arange(len(items))
        # Words that state a relation speak for a relation's label, and against NA.
        sign, one = np.where(labels == 0, np.float32(-1), np.float32(1)), np.ones(len(items), dtype=np.float32)

        def identity(rows: np.ndarray, scale: np.ndarray) -> Block:
            return Block(sparse.eye_array(int(rows.max()) + 1, dtype=np.float32, format="csr"), rows, scale)

        def vectors(matrix: np.ndarray, rows: np.ndarray) -> list[Block]:
            return [Block(matrix.astype(np.float32), rows, sign * (rows >= 0))] if len(matrix) else []

        dense = np.column_stack([self.cold * sign, *found.values()])
        dense = (dense - dense.mean(0)) / np.maximum(dense.std(0), 0.5) / np.float32(np.sqrt(8))
        size = dense.shape[1]
        columns = (labels[:, None].astype(np.int32) * size + np.arange(size, dtype=np.int32)).ravel()
        by_label = sparse.csr_array(
            (dense.ravel(), columns, np.arange(len(items) + 1) * size), (len(items), width * size)
        )
        offsets = np.append(sentences["first_word"], len(signals.words)).astype(np.int32)
        words = sparse.csr_array(
            (np.ones(len(signals.words), np.float32), signals.words, offsets),
            (len(sentences), signals.words.max(initial=0) + 1),
        )
        blocks = {
            "bias": [identity(0 * every, one), identity((labels == 0).astype(int), one / 2)],
            "label": [identity(labels, one)],
            "measures": [Block(dense, every, sign)],
            "by_label": [Block(by_label, every, one)],
            "words": [Block(words, owners, sign / np.sqrt(sentences["words"].clip(1), dtype=np.float32)[owners])],
            "sentence_vector": vectors(signals.sentence_vectors, sentences["vector"][owners]),
            "item_vector": vectors(signals.item_vectors, items["vector"]),
            "sentence": [identity(owners, one)],
            "bag": [identity(np.unique(sentences["bag"][owners] * width + labels, return_inverse=True)[1], one)],
        }
        self._blocks = [b._replace(scale=b.scale * FLEX[name] ** 0.5) for name, each in blocks.items() for b in each]

    def _odds(self, items: np.ndarray, wrong: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if not len(items):
            return self.cold
        parts = [sparse.csr_array(b.matrix[b.rows[items]]) * b.scale[items, None] for b in self._blocks]
        design = sparse.hstack(parts, format="csr")
        used, places = np.unique(design.indices, return_inverse=True)
        compact, cold = sparse.csr_array((design.data, places, design.indptr), dtype=float), self.cold[items]

        def loss(fitted: np.ndarray) -> tuple[float, np.ndarray]:
            odds = cold + compact @ fitted
            value = weights @ (np.logaddexp(0, odds) - wrong * odds) + fitted @ fitted / 2
            return value, compact.T @ (weights * (expit(odds) - wrong)) + fitted

        fitted = np.zeros(design.shape[1], dtype=np.float32)
        options = {"maxiter": 80, "ftol": 1e-5}
        fitted[used] = minimize(loss, np.zeros(len(used)), jac=True, method="L-BFGS-B", options=options).x
        split = np.split(fitted, np.cumsum([part.shape[1] for part in parts])[:-1])
        return self.cold + sum((b.matrix @ each)[b.rows] * b.scale for b, each in zip(self._blocks, split))

    def learn(self, decisions: Mapping[int, Decision]) -> Beliefs:
        """`decisions` are by row of the signals' sentences, oldest first."""
        signals, names = self.signals, self.signals.about.relations
        sure = {row: decision for row, decision in decisions.items() if decision.choice.labels is not None}
        rows = np.fromiter(sure, dtype=np.int64)
        counts = signals.sentences["items"][rows]
        items = ranges(signals.sentences["first_item"][rows], counts)
        said = [decision for decision, count in zip(sure.values(), counts.tolist()) for _ in range(count)]
        labels = signals.items["label"][items].tolist()
        wrong = np.array([names[label] not in (d.choice.labels or ()) for label, d in zip(labels, said)], dtype=bool)
        weights = np.array([BULK_WEIGHT if decision.mode == "bulk" else 1 for decision in said])
        taught = np.argsort(weights, kind="stable")[-MOST_JUDGED:]
        chances = expit(self._odds(items[taught], wrong[taught], weights[taught])).astype(np.float32)

        relations, instead, instead_chance = replacements(signals, self.run, sure, chances)
        splits, scopes = signals.sentences["split"], {audit.ALL: (list(decisions.values()), len(signals.sentences))}
        inside = splits[np.fromiter(decisions, dtype=np.int64)].tolist()
        for number, size in enumerate(np.bincount(splits).tolist()):
            scopes[SPLITS[number]] = [d for d, split in zip(decisions.values(), inside) if split == number], size
        notes = Notes(relations, {scope: audit.progress(*found, scope) for scope, found in scopes.items()})
        return Beliefs(signals, notes, chances, instead, instead_chance, items, wrong)


def by_row(project: Project, signals: Signals, decisions: Mapping[str, Decision]) -> dict[int, Decision]:
    """Decisions in their order. Those on sentences that the signals do not cover are left out."""
    order = {key: number for number, key in enumerate(decisions)}
    found = sorted(project.corpus.ids_of_keys(decisions), key=lambda pair: order[pair[0]])
    rows = rows_of(signals.sentences, [id_ for _, id_ in found]).tolist()
    return {row: decisions[key] for row, (key, _) in zip(rows, found) if row >= 0}
