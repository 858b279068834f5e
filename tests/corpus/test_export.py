import ast
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import api
from core.domain.errors import BagwiseError
from tests.helpers import births, decide, exported, import_records, read_lines, record, sentences, write_lines

TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\x00"), max_size=12)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)


@st.composite
def lines(draw):
    before, between, label = draw(TEXT), draw(TEXT), draw(st.sampled_from(["NA", "a/b", "é"]))
    if draw(st.booleans()):
        start = len(before) + 1
        line = record(
            f"{before} Ann {between} Bo",
            (start, start + 3),
            (start + len(between) + 5, start + len(between) + 7),
            label,
        )
    else:
        head, tail = {"id": "1", "name": "Ann", "pos": [1, 2]}, {"id": "2", "name": "Bo", "pos": [3, 4], "type": "PER"}
        line = {"token": [before, "Ann", between, "Bo"], "h": head, "t": tail, "relation": label}
    line["h"]["more"] = draw(VALUES)
    return line | {"split": "train", "other": draw(VALUES)}


@given(st.lists(lines(), min_size=1, max_size=4))
def test_export_is_lossless_and_opennre_can_evaluate_each_line(tmp_path_factory, records):
    records = [line | {"id": n} for n, line in enumerate(records)]
    first, second = (tmp_path_factory.mktemp("round") / "project" for _ in range(2))
    assert import_records(first, records).rejected == 0
    out = first.with_name("out.jsonl")
    api.export(first, out)
    with out.open(encoding="utf-8") as stream:
        evaluated = [ast.literal_eval(line.rstrip()) for line in stream]
    assert evaluated == read_lines(out)
    for line in evaluated:
        packed = json.loads(line.pop("fields_json", "{}"))
        line["h"] |= packed.pop("h", {})
        assert line | packed == records[line["id"]]
    assert len(evaluated) == len(records)
    api.import_files(second, out)
    assert exported(second) == read_lines(out)


def test_scenario_6_offsets_count_code_points(folder):
    import_records(folder, [record("📉📰 Quito is in Ecuador", (3, 8), (15, 22), "in")])
    (line,) = exported(folder)
    assert (line["h"]["pos"], line["t"]["pos"], line["h"]["name"], line["t"]["name"]) == (
        [3, 8],
        [15, 22],
        "Quito",
        "Ecuador",
    )


def test_scenario_9_decisions_survive_a_round_trip(tmp_path, folder):
    import_records(folder, births(5))
    decide(
        folder,
        [
            {"id": "s0", "relations": ["born_in", "died_in"]},
            {"id": "s1", "verdict": "reversed"},
            {"id": "s3", "relations": []},
        ],
    )
    assert [line["relation"] for line in exported(folder, labels="distant")] == [line["relation"] for line in births(5)]
    api.import_files(tmp_path / "again", write_lines(tmp_path / "out.jsonl", exported(folder)))
    found = [([(m.id, s.text[m.start : m.end]) for m in s.mentions], s.labels) for s in sentences(tmp_path / "again")]
    assert found == [
        ([("p0", "P0"), ("c0", "C0")], ("born_in", "died_in")),
        ([("c1", "C1"), ("p1", "P1")], ("born_in",)),
        ([("p2", "P2"), ("c2", "C2")], ("NA",)),
        ([("p3", "P3"), ("c3", "C3")], ("NA",)),
        ([("p4", "P4"), ("c4", "C4")], ("born_in",)),
    ]


def test_a_decision_keeps_every_id_of_a_merged_sentence(folder):
    import_records(folder, [record("A met B", "A", "B", label, id=label) for label in "xyz"])
    decide(folder, [{"id": "y", "relations": ["z", "new"]}])
    lines = exported(folder)
    assert [(line["id"], line["relation"]) for line in lines] == [("x", "new"), ("y", "new"), ("z", "z")]
    assert lines[0]["distant_relations"] == ["x", "y", "z"]


def test_a_folder_gets_a_file_for_each_split_that_opennre_accepts(tmp_path, folder):
    for split in ("train", "test"):
        import_records(folder, [line | {"anno_relation_list": ["NA"]} for line in births(2)], split)
    api.export(folder, tmp_path / "out")
    assert json.loads((tmp_path / "out" / "rel2id.json").read_text()) == {"NA": 0, "born_in": 1}
    assert "anno_relation_list" not in read_lines(tmp_path / "out" / "train.jsonl")[0]
    assert read_lines(tmp_path / "out" / "test.jsonl")[0]["anno_relation_list"] == ["NA"]


def test_export_overwrites_neither_the_project_nor_another_relation_list(tmp_path, folder):
    import_records(folder, births(3))
    with pytest.raises(BagwiseError, match="own files"):
        api.export(folder, folder / "decisions.db")
    (tmp_path / "rel2id.json").write_text('{"x": 0}')
    api.export(folder, tmp_path / "mine.jsonl")
    assert (tmp_path / "rel2id.json").read_text() == '{"x": 0}'
    assert json.loads((tmp_path / "mine.rel2id.json").read_text()) == {"NA": 0, "born_in": 1}


def test_scenario_15_attention_exports_with_its_relation_and_sums_to_one(trained):
    totals = {}
    for line in exported(trained, run="att"):
        assert line["model"]["attention_relation"] == line["relation"]
        bag = line["h"]["id"], line["t"]["id"], line["relation"]
        totals[bag] = totals.get(bag, 0) + line["model"]["attention"]
    assert list(totals.values()) == pytest.approx([1] * len(totals), abs=1e-5)
    assert not any("attention" in line["model"] for line in exported(trained, run="ave"))
