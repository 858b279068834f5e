"""Agreement on each relation equals the plain computation, at a cost that does not multiply by the relations."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.metrics.agreement import Judgements

SAID = st.dictionaries(
    st.tuples(st.integers(0, 5), st.integers(0, 4)), st.frozensets(st.integers(0, 3), max_size=3), max_size=25
)


def integers(values):
    return np.array(list(values), dtype=np.int64)


@given(SAID)
def test_each_label_gets_the_figures_of_its_yes_and_no_answers(said):
    judgements = Judgements(integers(item for item, _ in said), integers(annotator for _, annotator in said))
    listed = [(place, label) for place, labels in enumerate(said.values()) for label in labels]
    figures = judgements.by_label(integers(place for place, _ in listed), integers(label for _, label in listed))
    for label, (observed, kappa, alpha) in enumerate(zip(*figures)):
        answers = integers(label in labels for labels in said.values())
        paired = judgements.paired(answers)
        known = ~np.isnan(paired.kappa)
        expected = [
            np.average(paired.observed, weights=paired.items) if len(paired.items) else np.nan,
            np.average(paired.kappa[known], weights=paired.items[known]) if known.any() else np.nan,
            np.nan if judgements.alpha(answers) is None else judgements.alpha(answers),
        ]
        assert [observed, kappa, alpha] == pytest.approx(expected, nan_ok=True)


def peak_memory(annotators):
    """With as many judgements whatever the number of annotators, who each judge every item."""
    items, people = np.divmod(np.arange(40_000), annotators)
    answers = np.random.default_rng(0).integers(3, size=len(items))
    tracemalloc.start()
    try:
        judgements = Judgements(items, people)
        judgements.paired(answers)
        judgements.alpha(answers)
        judgements.by_label(np.arange(len(items)), answers)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_follows_the_judgements_and_not_their_pairs():
    peak_memory(2)  # loads SciPy
    assert peak_memory(100) < 2 * peak_memory(5)
