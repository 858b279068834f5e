"""SemEval, TACRED, Peng's graphs, FewRel and DocRED, and their metrics."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from core import api
from core.domain.errors import BagwiseError
from core.domain.text import marked
from core.formats.marks import mark, unmark
from core.metrics.classification import Instances
from core.store.project import Project
from tests.helpers import (
    DATA,
    births,
    documents,
    exported,
    import_records,
    needs_data,
    sentences,
    triples,
    write_json,
    write_lines,
)


def semeval(path, labels):
    blocks = (
        f'{id_}\t"A <e1>cause</e1> of <e2>effect {id_}</e2>."\r\n{label}\r\nComment:\r\n\r\n' for id_, label in labels
    )
    path.write_bytes("".join(blocks).encode())
    return path


def test_semeval_is_scored_as_its_official_scorer_does(folder, tmp_path):
    key = ["Cause-Effect(e1,e2)", "Cause-Effect(e2,e1)", "Other", "Part-Whole(e1,e2)", "Part-Whole(e1,e2)"]
    assert api.import_files(folder, semeval(tmp_path / "test.txt", enumerate(key, 1))).bags == 5
    assert marked(sentences(folder)[0]) == "A [cause] of [effect 1]."
    answers = [f"{n}\t{label}" for n, label in enumerate([key[0], key[0], key[3], key[3]], 1)]
    api.predictions(folder, write_lines(tmp_path / "answers.txt", answers), "run")
    found = api.evaluate(folder, "run")
    assert (found.macro_f1, found.accuracy) == (0.5, 0.4)
    assert "official" in found.protocol
    assert api.compare(folder, ["run"]).evaluations[0].macro_f1 == 0.5


@needs_data
@pytest.mark.parametrize(("sample", "official"), [(1, 64.09), (3, 11.11), (5, 44.44)])
def test_the_official_scorers_samples(folder, tmp_path, sample, official):
    key = (DATA / f"semeval2010/scorer/answer_key{sample}.txt").read_text().split()
    api.import_files(folder, semeval(tmp_path / "test.txt", zip(key[::2], key[1::2])))
    api.predictions(folder, DATA / f"semeval2010/scorer/proposed_answer{sample}.txt", "run")
    assert round(100 * api.evaluate(folder, "run").macro_f1, 2) == official


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1).filter(lambda p: any(t for t, _ in p)))
def test_f1_without_directions_equals_scikit_learns(pairs):
    true, predicted = np.array(pairs).T
    micro, macro, _ = Instances(np.arange(len(true)), true, "0123").counts(predicted).scores()
    assert micro == pytest.approx(f1_score(true, predicted, labels=[1, 2, 3], average="micro"))
    assert macro == pytest.approx(f1_score(true, predicted, labels=np.unique(true[true > 0]), average="macro"))


@given(st.text("ab📉", min_size=4), st.data())
def test_marks_come_off_as_they_went_on(text, data):
    spans = [tuple(sorted(data.draw(st.sets(st.integers(0, len(text)), min_size=2, max_size=2)))) for _ in "ht"]
    assert unmark(mark(text, spans)) == (text, spans)


def test_parsed_semeval_brings_its_trees_and_a_bad_row_keeps_them_aligned(folder, tmp_path):
    row = "a\tc\tR(e1,e2)\t<e1> a </e1> {} <e2> c </e2> ."
    file = write_lines(tmp_path / "train.txt", [row.format("b"), "broken", row.format("d")])
    trees = ["2\t1\tx\n0\t2\tROOT\n2\t3\ty\n2\t4\tz", "0\t1\tROOT", "0\t1\tROOT\n1\t2\tx\n1\t3\ty\n1\t4\tz"]
    (beside := tmp_path / "train.txt.dep").write_text("\n\n".join(trees))
    assert [problem.line for problem in api.import_files(folder, [file, beside]).problems] == [2]
    with Project(folder) as project:
        assert [tree.heads for tree in project.trees(sentences(folder))] == [(2, 0, 2, 2), (0, 1, 1, 1)]


def test_three_entities_survive_export_and_do_not_mix_with_two(folder, tmp_path):
    api.import_files(folder, write_json(tmp_path / "fold.json", triples(3)))
    assert [mention.name for mention in sentences(folder)[0].mentions] == ["d0", "g0", "m0"]
    import_records(copy := tmp_path / "copy", exported(folder))
    assert sentences(copy) == sentences(folder)
    with pytest.raises(BagwiseError, match="line 1: this row has 2 entities, and the project's others have 3"):
        import_records(folder, births(1))


def test_a_json_list_names_the_line_and_record_at_fault(folder, tmp_path):
    records = triples(3)
    records[1]["first_end"] = 99
    file = write_json(tmp_path / "fold.json", records)
    (problem,) = api.import_files(folder, file).problems
    assert file.read_text().splitlines()[problem.line - 1 : problem.line + 2] == [" {", '  "id": 0,', '  "token": [']
    assert (problem.line > 10, problem.cause[:9]) == (True, "record 2:")
    file.write_text(file.read_text()[:-40])
    with pytest.raises(BagwiseError, match="cut short"):
        api.import_files(folder, file)


def test_fewrel_takes_the_closest_mentions(folder, tmp_path):
    line = {"tokens": ["A", "x", "x", "A", "B", "C"], "h": ["a", "Q1", [[0], [3]]], "t": ["b c", "Q2", [[4, 5]]]}
    names = write_json(tmp_path / "pid2name.json", {"P1": ["crosses", "of a bridge"], "P2": ["unused", ""]})
    api.import_files(folder, write_json(tmp_path / "few.json", {"P1": [line]}), relations=names)
    assert [each.guideline for each in api.relations(folder)] == ["", "crosses: of a bridge"]
    assert [(marked(each), each.labels, each.pair) for each in sentences(folder)] == [
        ("A x x [A] [B C]", ("P1",), "Q1\x1fQ2")
    ]


def test_ign_f1_gives_no_credit_for_facts_that_training_states(folder, tmp_path):
    (again,) = documents(1)
    again["sents"].append(["Again", "."])
    api.import_files(
        folder,
        [
            write_json(tmp_path / "train.json", documents(1)),
            write_json(tmp_path / "test.json", [again, *documents(2, 1)]),
        ],
    )
    test = [each for each in sentences(folder) if each.split == "test"]
    assert [marked(each) for each in test[:2]] == ["[P0] visited [C01] .", "[P0] was born in [C02] ."]
    claimed = [each for each in test if each.labels != ("NA",)][:2] + test[:1]
    scores = [{"id": each.key, "relation": "born_in", "score": float(each in claimed)} for each in test]
    api.predictions(folder, write_lines(tmp_path / "scores.jsonl", scores), "run")
    found = api.evaluate(folder, "run")
    assert (found.micro_f1, found.ign_f1) == pytest.approx((2 / 3, 2 * (1 / 2) * (2 / 3) / (1 / 2 + 2 / 3)))


@needs_data
@pytest.mark.parametrize(
    ("name", "rows"),
    [("semeval2010/TEST_FILE_FULL.TXT", 2717), ("semeval2010/parsed/test.txt", 2717), ("formats/tacred/dev.json", 20)],
)
def test_real_files_import_whole(folder, name, rows):
    found = api.import_files(folder, DATA / name)
    assert (found.rows, found.bags, found.problems) == (rows, rows, [])
    if name.endswith("json"):
        first = json.loads((DATA / name).read_bytes())[0]
        assert (
            sentences(folder)[0].mentions[0].name.split() == first["token"][first["subj_start"] : first["subj_end"] + 1]
        )
