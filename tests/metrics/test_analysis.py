import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from core.metrics.noise import Flag, Status, assess, best_relation, detect
from core.metrics.ranked import held_out, ranking
from core.metrics.trees import path_distances, tree_fault

SEEDS = st.integers(0, 2**32 - 1)


@given(SEEDS, st.integers(2, 120), st.integers(3, 6), st.sampled_from([2, 10, 10**6]))
def test_held_out_metrics_equal_a_plain_computation_with_ties(seed, bags, relations, levels):
    rng = np.random.default_rng(seed)
    scores, truth = rng.integers(levels, size=(bags, relations)) / levels, rng.random((bags, relations)) < 0.3
    truth[0, 1] = True
    found, scores, truth = held_out(scores, truth), scores[:, 1:], truth[:, 1:]
    assert found.average_precision == pytest.approx(sk.average_precision_score(truth.ravel(), scores.ravel()))
    hits = np.array([hit for _, hit in sorted(zip(scores.ravel(), truth.ravel()), key=lambda pair: -pair[0])])
    precision, recall = hits.cumsum() / np.arange(1, len(hits) + 1), hits.cumsum() / hits.sum()
    assert found.auc == pytest.approx(sk.auc(recall, precision), abs=1e-12)
    assert found.max_f1 == pytest.approx((2 * precision * recall / (precision + recall + 1e-20)).max())
    assert found.p_at["100"] == (pytest.approx(precision[99]) if len(hits) >= 100 else None)
    assert found.micro_f1 == pytest.approx(sk.f1_score(truth, scores >= 0.5, average="micro"))
    assert found.macro_f1 == pytest.approx(sk.f1_score(truth, scores >= 0.5, average="macro", zero_division=0))


@given(st.lists(st.integers(0, 4), max_size=60))
def test_ranking_is_a_stable_descending_sort(values):
    assert ranking(np.array(values, dtype=float)).tolist() == sorted(range(len(values)), key=lambda i: -values[i])


def test_scenario_4_a_prediction_for_the_other_direction_is_wrong():
    forward_is_true, backward_is_predicted = np.array([[0, 1], [1, 0]], bool), np.array([[0.9, 0.1], [0.1, 0.9]])
    found = held_out(backward_is_predicted, forward_is_true)
    assert (found.micro_f1, found.accuracy) == (0, 0)


def test_the_detector_follows_the_paper():
    relevance = np.log([0.7, 0.25, 0.05] + [0.01] + [1.0] * 20 + [0.95, 0.05])
    attention, status = detect(relevance, np.array([0, 3, 4, 24, 26]), np.array([True, True, True, False]), 0.1)
    assert attention[:4] == pytest.approx([0.7, 0.25, 0.05, 1])
    assert status[:4].tolist() == [Status.VALID, Status.IGNORED, Status.NOISY, Status.VALID]
    assert status[4:24].tolist() == [Status.VALID] + [Status.NOISY] * 19, "valid outranks noisy"
    assert status[24:].tolist() == [Status.VALID, Status.IGNORED], "an NA bag yields no noise"


@given(SEEDS)
def test_scenario_14_a_class_scored_zero_changes_no_flag_and_is_never_suggested(seed):
    rng = np.random.default_rng(seed)
    probabilities, rows = rng.dirichlet([0.3] * 4, 30), np.arange(30)
    labels, status = rng.integers(4, size=30), rng.integers(4, size=30)
    wider = np.pad(probabilities, ((0, 0), (0, 1)))
    before, after = (assess(p, rows, labels, status, np.ones(p.shape[1], bool)) for p in (probabilities, wider))
    assert np.array_equal(before, after)
    assert set(best_relation(wider, np.arange(5) == 4)) == {-1}


def test_two_labels_do_not_make_each_other_suspect():
    flags, suspicion = assess(
        np.array([[0.01, 0.9, 0.09]]), np.array([0, 0]), np.array([1, 2]), np.ones(2), np.ones(3, bool)
    )
    assert flags.tolist() == [Flag.CLEAN] * 2
    assert suspicion.max() < 0.1


def test_scenario_11_forests_are_sound_and_cycles_are_not():
    assert tree_fault([2, 0, 2, 5, 0]) is None
    assert tree_fault([2, 0, -1]) is None
    assert "cycle" in tree_fault([2, 1])
    assert "outside" in tree_fault([3, 0])


def test_pruning_distances_are_measured_from_the_entity_path():
    # I think young Ann left old Rome very early
    heads = [2, 0, 4, 5, 2, 7, 5, 9, 5]
    assert path_distances(heads, [(3, 4), (6, 7)]) == [None, None, 1, 0, 0, 1, 0, 2, 1]
    assert path_distances([2, 0, 2, 5, 0], [(0, 1), (3, 4)]) == [0, 0, 1, 0, 0], "roots are chained"
    assert path_distances([0], [(0, 1), (0, 1)]) == [0]
