import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import api
from core.domain.errors import BagwiseError
from core.evaluation.judging.pool import Fact, Plan, Pool
from core.evaluation.judging.results import results
from core.review.undoing import undo
from core.store.marks import RIGHT, WRONG
from core.store.project import Project
from tests.helpers import add_run, facts_project, import_records, record, write_lines

DESCENDING = [0.9, 0.8, 0.7, 0.6, 0.5]


def read_sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def fill_sheet(path, verdict_of, **dialect):
    rows = [row | {"verdict": verdict_of(row)} for row in read_sheet(path)]
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(reversed(rows))
    return path


def by_pair(*verdicts):
    return lambda row: verdicts[int(row["head"][1:])]


@pytest.mark.parametrize("separator", ",;\t")
def test_scenario_17_verdicts_go_through_a_sheet_to_manual_precision(tmp_path, folder, separator):
    add_run(facts_project(folder, 1, 4), "a", DESCENDING)
    api.judge(folder, ["a"], sheet=tmp_path / "sheet.csv")
    sheet = fill_sheet(tmp_path / "sheet.csv", by_pair("Right", "wrong", "y", "RIGHT ", "0"), delimiter=separator)
    found = api.judge(folder, ["a"], verdicts=sheet, export=tmp_path / "out")["a"]
    assert (found.manual_p_at["2"], found.manual_p_at["4"], found.held_out_p_at["4"]) == (0.5, 0.75, 0.25)
    assert (found.unjudged, found.knowledge_base_gaps) == (0, 0.5)
    exported = {row["N"]: row["Manual P@N"] for row in read_sheet(tmp_path / "out" / "manual-precision.csv")}
    assert (exported["2"], exported["4"]) == ("0.5", "0.75")


def test_scenario_17_a_sample_shows_its_seed_and_repeats(tmp_path, folder):
    add_run(facts_project(folder, 100, 300), "a", [1 - n / 400 for n in range(400)])
    for name, seed in (("x", 5), ("y", 5), ("z", 6)):
        found = api.judge(folder, ["a"], top=400, sample=40, seed=seed, sheet=tmp_path / f"{name}.csv")["a"]
        assert f"seed {seed}" in found.protocol
    x, y, z = (read_sheet(tmp_path / f"{name}.csv") for name in "xyz")
    assert x == y != z and len(x) == 40
    sheet = fill_sheet(tmp_path / "x.csv", lambda row: "right" if int(row["head"][1:]) % 4 else "wrong")
    found = api.judge(folder, ["a"], top=400, sample=40, seed=5, verdicts=sheet)["a"]
    _, low, high = found.estimates["400"]
    assert found.bounds["400"][0] < low < 0.75 < high < found.bounds["400"][1] and found.manual_p_at["400"] is None


def test_scenario_19_a_verdict_counts_for_later_runs_in_their_own_order(tmp_path, folder):
    add_run(facts_project(folder, 1, 4), "a", DESCENDING)
    api.judge(folder, ["a"], top=2, sheet=tmp_path / "first.csv")
    api.judge(folder, ["a"], top=2, verdicts=fill_sheet(tmp_path / "first.csv", by_pair("right", "wrong")))
    add_run(folder, "b", [0.7, 0.9, 0.8, 0.1, 0.1])
    found = api.judge(folder, ["a", "b"], top=3, sheet=tmp_path / "second.csv")
    assert (found["a"].manual_p_at["1"], found["b"].manual_p_at["1"]) == (1, 0)
    assert found["b"].bounds["3"] == (pytest.approx(1 / 3), pytest.approx(2 / 3))
    assert [row["head"] for row in read_sheet(tmp_path / "second.csv")] == ["P2"]


def test_the_sheet_is_the_same_whatever_the_run_the_scores_and_the_knowledge_base(tmp_path):
    for name, true, scores in (("a", 1, DESCENDING), ("b", 4, DESCENDING[::-1])):
        add_run(facts_project(tmp_path / name, true, 5 - true), name, scores)
        api.judge(tmp_path / name, [name], sheet=tmp_path / f"{name}.csv")
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()


def test_no_cell_is_a_formula_and_the_names_still_come_back(tmp_path, folder):
    names = ["=1+1", "+a", "-b", "@c", "'d"]
    import_records(folder, [record(f"{name} met X .", name, "X", "=r") for name in names], "test")
    scores = [{"head": name, "tail": "X", "relation": "=r", "score": 0.5} for name in names]
    api.predictions(folder, write_lines(tmp_path / "s.jsonl", scores), "a")
    api.judge(folder, ["a"], sheet=tmp_path / "sheet.csv")
    rows = read_sheet(tmp_path / "sheet.csv")
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
    lines = ["head,tail,relation,verdict", *(f"{row['head']},X,{row['relation']},right" for row in rows)]
    assert api.judge(folder, ["a"], verdicts=write_lines(tmp_path / "v.csv", lines))["a"].manual_p_at["5"] == 1


def test_a_filled_sheet_is_never_overwritten_and_a_bad_row_imports_nothing(tmp_path, folder):
    add_run(facts_project(folder, 1, 4), "a", DESCENDING)
    api.judge(folder, ["a"], sheet=(sheet := tmp_path / "sheet.csv"))
    fill_sheet(sheet, by_pair("right", "right", "so-so", "", ""))
    with pytest.raises(BagwiseError, match="not imported yet"):
        api.judge(folder, ["a"], sheet=sheet)
    with pytest.raises(BagwiseError, match=r"sheet.csv, line \d: the verdict 'so-so'"):
        api.judge(folder, ["a"], verdicts=sheet)
    assert api.judge(folder, ["a"])["a"].unjudged == 5


def test_undo_restores_the_earlier_verdict_and_leaves_other_annotators_alone(folder):
    with Project(folder, create=True) as project:
        for key, verdict, annotator in (("x", RIGHT, "a"), ("x", WRONG, "a"), ("y", RIGHT, "b")):
            project.verdicts.add({(key, "r"): verdict}, annotator)
        assert undo(project, annotator="a").items == [("x", "r")]
        assert project.verdicts.all() == {("x", "r"): RIGHT, ("y", "r"): RIGHT}


@given(st.integers(0, 2**32 - 1), st.integers(2, 4))
def test_bounds_hold_and_a_settled_ranking_is_the_final_one(seed, runs):
    rng = np.random.default_rng(seed)
    lists = [[Fact(str(n), "r", n, False) for n in rng.permutation(30)[: rng.integers(19, 21)]] for _ in range(runs)]
    pool = Pool(Plan(tuple("abcd"[:runs]), 20, "separating"), lists)
    truth, marks = np.where(rng.random(len(pool.facts)) < 0.6, RIGHT, WRONG), pool.marks({})
    while pool.contested(marks):
        asked = pool.to_judge(marks)[0]
        marks[asked] = truth[asked]
    found = results(pool, marks)
    final = [(truth[facts] == RIGHT).mean() for facts in pool.lists]
    for run, name in enumerate(found):
        low, high = found[name].bounds["10"]
        assert low <= (truth[pool.lists[run][:10]] == RIGHT).mean() <= high
        assert all(np.sign(pool.lead(marks, run, b)[0]) == np.sign(final[run] - final[b]) for b in range(runs))
