"""Out-of-fold probabilities from a linear model, so that no label vouches for itself."""

import warnings

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.svm import LinearSVC

from core.metrics.segments import Groups

FOLDS = 5
MOST_EXAMPLES = 40_000
UNSEEN = -1.5
"""The margin of a class that the other folds lack."""


def _sample(labels: np.ndarray) -> np.ndarray:
    """Up to `MOST_EXAMPLES` items. Only the commonest labels are cut."""
    rng = np.random.default_rng(0)
    groups = Groups.by(labels)
    sizes = np.sort(groups.sizes)
    # The room that the smaller labels leave, shared among this one and the larger.
    room = MOST_EXAMPLES - sizes.cumsum() + sizes
    cap = (room // np.arange(len(sizes), 0, -1)).max()
    return np.concatenate([rng.permutation(part)[:cap] for part in np.split(groups.members, groups.offsets[1:-1])])


def out_of_fold(
    features: sparse.csr_matrix, rows: np.ndarray, labels: np.ndarray, folds: np.ndarray, width: int
) -> np.ndarray:
    """[sentence, relation] log probabilities. Item `i` gives sentence `rows[i]` the label `labels[i]`."""
    sample = _sample(labels)
    sample_rows = rows[sample]
    sample_labels = labels[sample]
    features = features[:, np.flatnonzero(features[sample_rows].getnnz(0) > 1)]
    margins = np.full((features.shape[0], width), UNSEEN, dtype=np.float32)
    for fold in range(FOLDS):
        is_seen = folds[sample_rows] != fold
        held_out = np.flatnonzero(folds == fold)
        if len(set(sample_labels[is_seen])) < 2 or not len(held_out) or not features.shape[1]:
            continue
        model = LinearSVC(C=0.3, tol=0.1, dual=True, random_state=0)
        with warnings.catch_warnings(action="ignore"):  # about corpora with nearly as many classes as sentences
            model.fit(features[sample_rows[is_seen]], sample_labels[is_seen])
            scores = model.decision_function(features[held_out])
        if scores.ndim == 1:  # two classes share one margin
            scores = np.column_stack([-scores, scores])
        margins[np.ix_(held_out, model.classes_)] = scores

    sharpness = _sharpness(margins[sample_rows], sample_labels)
    counts = np.bincount(labels, minlength=width)
    sampled = np.bincount(sample_labels, minlength=width)
    log_cuts = np.where(counts > 0, np.log(np.maximum(counts, 1) / np.maximum(sampled, 1)), -20)
    return log_softmax(np.float32(sharpness) * margins + log_cuts.astype(np.float32), 1)


def _sharpness(margins: np.ndarray, labels: np.ndarray) -> float:
    """The factor that makes the margins the best log probabilities of these labels."""
    every = np.arange(len(labels))

    def loss(factor: float) -> float:
        return -log_softmax(factor * margins, 1)[every, labels].mean()

    return minimize_scalar(loss, bounds=(0, 10)).x
