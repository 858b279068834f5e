"""Out-of-fold probabilities from a linear model, so that no label vouches for itself."""

import warnings

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.svm import LinearSVC

from core.metrics.segments import Groups

FOLDS, MOST_EXAMPLES = 5, 40_000
UNSEEN = -1.5
"""The margin of a class that the other folds lack."""


def _sample(labels: np.ndarray) -> np.ndarray:
    """Up to `MOST_EXAMPLES` items. Only the commonest labels are cut."""
    groups, rng = Groups.by(labels), np.random.default_rng(0)
    sizes = np.sort(groups.sizes)
    cap = ((MOST_EXAMPLES - sizes.cumsum() + sizes) // np.arange(len(sizes), 0, -1)).max()
    return np.concatenate([rng.permutation(part)[:cap] for part in np.split(groups.members, groups.offsets[1:-1])])


def out_of_fold(
    features: sparse.csr_matrix, rows: np.ndarray, labels: np.ndarray, folds: np.ndarray, width: int
) -> np.ndarray:
    """[sentence, relation] log probabilities. Item `i` gives sentence `rows[i]` the label `labels[i]`."""
    sample = _sample(labels)
    features = features[:, np.flatnonzero(features[rows[sample]].getnnz(0) > 1)]
    margins = np.full((features.shape[0], width), UNSEEN, dtype=np.float32)

    def fit(fold: int) -> None:
        seen, held = sample[folds[rows[sample]] != fold], np.flatnonzero(folds == fold)
        if len(set(labels[seen])) > 1 and len(held) and features.shape[1]:
            model = LinearSVC(C=0.3, tol=0.1, dual=True, random_state=0).fit(features[rows[seen]], labels[seen])
            found = model.decision_function(features[held])
            margins[np.ix_(held, model.classes_)] = found if found.ndim > 1 else np.c_[-found, found]

    with warnings.catch_warnings(action="ignore"):  # about corpora with nearly as many classes as sentences
        for fold in range(FOLDS):
            fit(fold)
    own = np.arange(len(sample)), labels[sample]
    sharpness = minimize_scalar(lambda t: -log_softmax(t * margins[rows[sample]], 1)[own].mean(), bounds=(0, 10)).x
    counts, kept = (np.bincount(each, minlength=width) for each in (labels, labels[sample]))
    prior = np.where(counts > 0, np.log(np.maximum(counts, 1) / np.maximum(kept, 1)), -20)
    return log_softmax(np.float32(sharpness) * margins + prior.astype(np.float32), 1)
