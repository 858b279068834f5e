import json
import re
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import api
from core.domain.errors import BagwiseError
from core.evaluation.comparing import slices, tables
from core.evaluation.comparing.evidence import differences, group_seeds
from core.events import Reporter
from core.formats.grid import Grid
from core.metrics.bootstrap import _Resampler
from core.metrics.ranked import Ranked
from core.runs import maps
from tests.helpers import add_run, bagwise, facts_project

SEEDS = st.integers(0, 2**32 - 1)


def random_run(seed, bags):
    rng = np.random.default_rng(seed)
    truth = rng.random((bags, 4)) < 0.4
    truth[0, 1] = True
    return rng, (rng.random((bags, 4)) + 0.3 * truth) / 1.3, truth


@given(SEEDS)
def test_a_weighted_resample_equals_scoring_the_resampled_bags(seed):
    rng, scores, truth = random_run(seed, 150)
    drawn = np.sort(rng.integers(150, size=150))
    quick = _Resampler(Ranked(scores, truth))(np.bincount(drawn, minlength=150).astype(np.float32)[:, None])[:, 0]
    plain = list(Ranked(scores[drawn], truth[drawn]).metrics().named().values())
    assert quick[0] == pytest.approx(plain[0], abs=0.003), "the copies of a bag are taken as one step of the curve"
    assert quick[1:] == pytest.approx(plain[1:], abs=1e-5)


@given(SEEDS, st.sampled_from(["bags", "relations"]))
def test_a_slice_equals_scoring_that_part_alone(seed, axis):
    rng, scores, truth = random_run(seed, 60)
    parts = rng.integers(2, size=60 if axis == "bags" else 4)
    slicing = slices.Slicing("Test", ["a", "b"], axis, parts)
    for found in slices.measure(slicing, SimpleNamespace(matrix=truth), [Ranked(scores, truth)]):
        chosen = parts == found.part
        cut = np.s_[chosen] if axis == "bags" else np.s_[:, [True, *chosen[1:]]]
        assert found.auc == [pytest.approx(Ranked(scores[cut], truth[cut]).metrics().auc)]


@pytest.mark.parametrize(("second", "winner"), [((0.45, 0.41, 0.43), None), ((0.55, 0.51, 0.53), "B")])
def test_scenario_20_a_winner_must_stand_out_from_the_seeds(folder, second, winner):
    facts_project(folder, 2, 2)
    names = [add_run(folder, f"{model}-seed{n}", [0.9, 0.1, 0.5, 0.2]).run for model in "AB" for n in range(3)]
    comparison = api.compare(folder, names)
    figures = [{"AUC (trapezoid)": value} for value in (0.40, 0.42, 0.44, *second)]
    comparison.groups = group_seeds(comparison.runs, figures, {})
    # With no doubt at all about the bags, only the seeds can withhold a winner.
    resampled = {name: np.full((1, 100), *each.values()) for name, each in zip(names, figures)}
    (difference,) = differences(comparison.groups, resampled)
    assert tables.seeds(comparison).rows[1] == ("AUC (trapezoid)", "0.420 ± 0.020", f"{np.mean(second):.3f} ± 0.020")
    assert difference.winner == winner and ("No winner" in difference.verdict) == (winner is None)


def test_only_a_clear_difference_names_a_winner(folder):
    facts_project(folder, 100, 200)
    rng, true = np.random.default_rng(0), np.arange(300) < 100
    for name, skill in (("weak", 0.1), ("twin", 0.1), ("strong", 0.9)):
        add_run(folder, name, ((rng.random(300) + skill * true) / 2).tolist())
    found = json.loads(bagwise("compare", folder, "weak", "twin", "strong", "--json").stdout)
    assert [difference["winner"] for difference in found["differences"]] == [None, "strong", "strong"]
    assert "against distant labels" in found["protocol"]


def test_the_export_is_complete_and_the_report_needs_no_network(tmp_path, trained):
    (curve := tmp_path / "curves" / "<Old>").mkdir(parents=True)
    for name in ("precision", "recall"):
        np.save(curve / f"{name}.npy", np.linspace(0, 1, 5))
    out = tmp_path / "out"
    api.compare(trained, ["att", "dcre"], against="gold", export=out, overlays=[curve.parent], searches=["<b>born"])
    page = (out / "report.html").read_text("utf-8")
    assert not re.search(r'<script|<b>|(src|href)="(?!data:)', page) and "against gold labels" in page
    assert "&lt;Old&gt; (published, other data)" in (out / "curves.svg").read_text("utf-8")
    assert (out / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert {"metrics.csv", "metrics.tex", "by-bag-size.svg", "confusion-att.csv"} <= {p.name for p in out.iterdir()}


def test_a_pickled_curve_is_refused(tmp_path, trained):
    for name in ("precision", "recall"):
        np.save(tmp_path / f"{name}.npy", np.array([{}], dtype=object))
    with pytest.raises(BagwiseError, match="cannot be read"):
        api.compare(trained, ["att"], overlays=[tmp_path])


def test_latex_keeps_text_as_text():
    assert r"a\_b \& \textbackslash{}input\{x\} & 0.500" in Grid("", "ab", [(r"a_b & \input{x}", 0.5)]).latex()


def test_map_frames_are_aligned(opened):
    run = opened.runs.get("dcre")
    maps.make_map(opened, run, Reporter())
    found = maps.load_map(opened, run)
    assert found.is_complete and found.epochs.tolist() == list(range(1, len(run.info.epochs) + 1))
    moved = np.linalg.norm(np.diff(found.points, axis=0), axis=2).mean(1)
    assert np.median(moved) < found.points[0].std() / 2
    mirrored = 3 * found.points[0][:, ::-1] + 7
    assert maps.aligned(mirrored, found.points[0]) == pytest.approx(found.points[0], abs=1e-3)
