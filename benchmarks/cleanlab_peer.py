"""cleanlab's ranking of wrong labels, from PCNN+ATT with GloVe in four folds by entity pair."""

from pathlib import Path

import numpy as np
from cleanlab.rank import get_label_quality_scores

from benchmarks.common import GLOVE
from benchmarks.judged import Judged, make_project
from core import api
from core.store.outputs import rows_of
from core.store.project import Project

FOLDS = 4


def cleanlab_scores(sentences: list[Judged], scratch: Path) -> dict[tuple[str, str], float]:
    """How suspect each key and label is. Like our queue, it learns from the distant labels of both halves."""
    scores = {}
    for fold in range(FOLDS):
        splits = ["test" if s.draws[1] % FOLDS == fold else "train" for s in sentences]
        folder = make_project(scratch / f"fold-{fold}", sentences, splits)
        name = api.train(folder, "pcnn-att", vectors=str(GLOVE)).run
        items = [(s.key, label) for s, split in zip(sentences, splits) if split == "test" for label in s.labels]
        with Project(folder) as project:
            run, ids = project.runs.get(name), {s.key: s.id for s in project.corpus.with_keys(dict(items))}
            found = run.outputs.probabilities[rows_of(run.outputs.sentences, [ids[key] for key, _ in items])]
        labels, found = np.array([run.relations.index(label) for _, label in items]), found.astype(float)
        scores |= dict(zip(items, 1 - get_label_quality_scores(labels, found / found.sum(1, keepdims=True))))
    return scores
