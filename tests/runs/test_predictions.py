import json
import random

import pytest

from core import api
from core.domain.errors import BagwiseError
from tests.helpers import add_run, facts_project, import_records, record, write_lines

SCORES = [0.9, 0.4, 0.7, 0.8, 0.1]
DUMP = [{"entpair": [f"p{n}", f"c{n}"], "relation": "born_in", "score": score} for n, score in enumerate(SCORES)]


def table(line, header=""):
    return header + "".join(line.format(n=n, s=s, comma=str(s).replace(".", ",")) for n, s in enumerate(SCORES))


FORMS = {
    "header": table("P{n},C{n},born_in,{s}\n", "head,tail,relation,score\n"),
    "no header, by id": table("p{n}\tc{n}\tborn_in\t{s}\n"),
    "spaces": table("p{n} c{n} born_in {s}\n"),
    "spreadsheet": table("{comma};BORN_IN;c{n};P{n}\r\n;;;\r\n", "\ufeffMy model;;;\r\nScore;Relation;Tail;Head\r\n"),
    "sentence ids": table("s{n},born_in,{s}\n", "id,relation,score\n"),
    "row numbers as ids": table("{n},P{n},C{n},born_in,{s}\n", "id,head,tail,relation,score\n"),
    "OpenNRE's dump": json.dumps(DUMP, indent=1),
    "OpenNRE's dump, printed": "["
    + table("{{'entpair': ('p{n}', 'c{n}'), 'relation': 'born_in', 'score': np.float32({s})}},")
    + "]",
    "every score in a line": table('{{"h": {{"id": "p{n}"}}, "t": {{"id": "c{n}"}}, "scores": {{"born_in": {s}}}}}\n'),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_score_file_gives_the_same_run(tmp_path, folder, form):
    facts_project(folder, 3, 2)
    (tmp_path / "scores").write_text(FORMS[form], "utf-8", newline="")
    result = api.predictions(folder, tmp_path / "scores", "run")
    assert (result.scores, result.pairs, result.unmatched, result.missing) == (5, 5, 0, 0)
    assert api.evaluate(folder, "run").average_precision == pytest.approx((1 + 2 / 3 + 3 / 4) / 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "head,tail,relation,score\nP0,C0,born_in,0.5\nP1,C1,born_in,NaN\n",
            r"line 3: the score 'NaN' is not a finite",
        ),
        ('{"head": "P0", "tail": "C0", "relation": "born_in", "score": NaN}\n', r"line 1: NaN is not a finite"),
        ('{"head": "P0", "tail": "C0", "relation": "born_in"}\n', r'line 1: "score" is missing'),
        ("head,tail,relation\nP0,C0,born_in\n", r"line 1: .*the column 'score' is missing"),
        ("P0,C0,born_in,0.5\nP1,C1,born_in,0.2\np0,c0,born_in,0.6\n", r"line 3: .* 0.6 .* line 1 gives 0.5"),
        ("X,Y,born_in,0.5\n", r"nothing in it matches the project"),
        ("", r"empty"),
    ],
)
def test_a_malformed_score_file_names_its_line_and_leaves_no_run(tmp_path, folder, text, message):
    facts_project(folder, 3, 2)
    (tmp_path / "scores.csv").write_text(text)
    with pytest.raises(BagwiseError, match=rf"scores\.csv.*{message}"):
        api.predictions(folder, tmp_path / "scores.csv", "run")
    assert api.info(folder).run_status == {}


def test_scenario_16_the_two_areas_are_told_apart(folder):
    add_run(facts_project(folder, 4, 6), "run", [1 - n / 10 for n in range(10)])
    found = api.evaluate(folder, "run")
    assert (found.average_precision, found.auc, found.p_at["100"]) == (1, 0.75, None)
    assert found.named()["AUC (trapezoid)"] == 0.75 and "trapezoid" in found.protocol


def test_scenario_18_the_order_of_lines_changes_nothing_and_a_missing_pair_is_listed(folder):
    facts_project(folder, 60, 90)
    rng = random.Random(0)
    scores = [(n, rng.choice([0.2, 0.6, 0.9])) for n in range(1, 150)]
    result = add_run(folder, "a", dict([*scores, (999, 0.5)]))
    add_run(folder, "b", dict(rng.sample(scores, len(scores))))
    assert (result.missing_pairs, result.unmatched_entries) == (["P0 → C0"], ["P999 → C999"])
    first, second = (api.evaluate(folder, name) for name in "ab")
    assert first.named() == second.named()
    assert "no score for 1 of 150 pairs" in first.notices[0]


def test_top_predictions_alone_support_precision_but_no_area(folder):
    add_run(facts_project(folder, 200, 200), "top", dict.fromkeys(range(110, 230), 0.9))
    found = api.evaluate(folder, "top")
    assert found.p_at == {"100": 0.9, "200": None, "300": None}
    assert (found.auc, found.max_f1, found.micro_f1) == (None, None, None)


def test_a_bag_takes_its_best_sentence_and_direction_counts(tmp_path, folder):
    records = [record(f"A {verb} B .", "A", "B", "r", id=verb) for verb in ("met", "saw")]
    import_records(folder, [*records, record("A met B .", "B", "A", "NA", id="back")], "test")
    lines = [{"id": id_, "relation": "r", "score": s} for id_, s in (("met", 0.1), ("saw", 0.9), ("back", 0.6))]
    assert api.predictions(folder, write_lines(tmp_path / "s.jsonl", lines), "run").level == "sentences"
    found = api.evaluate(folder, "run")
    assert (found.average_precision, found.micro_f1) == (1, pytest.approx(2 / 3))
