"""Relations, spans and whole corpora change, and no decision is lost."""

import pytest

from core import api
from core.domain.errors import BagwiseError
from core.domain.text import marked, tokenize
from core.review.queue import Filter, build_queue
from core.store.history import Draft
from core.store.project import Project
from tests.helpers import births, decide, exported, import_records, noisy, record, sentences, write_lines


def labels(folder, **options):
    return {line["id"]: line["relation"] for line in exported(folder, **options)}


def test_renaming_and_merging_follow_decisions_verdicts_runs_and_later_imports(folder):
    import_records(folder, noisy(60, 0))
    import_records(folder, noisy(9, 0, 60), "test")
    decide(folder, [{"id": "s2", "relations": ["born_in"]}, {"id": "s5", "relations": ["born_in", "died_in"]}])
    api.train(folder, "pcnn-att", "run", epochs=5, device="cpu")
    with Project(folder) as project:
        project.verdicts.add({("p60\x1fc60", "born_in"): "right"}, "tester")
    before, scored = labels(folder), api.evaluate(folder, "run")
    api.relations(folder, describe=("born_in", "The birthplace."))
    found = api.relations(folder, rename=("born_in", "birthplace"))
    assert [(each.name, each.guideline, each.earlier_names) for each in found][1] == (
        "birthplace",
        "The birthplace.",
        ["born_in"],
    )
    assert labels(folder)["s2"] == labels(folder)["s0"] == "birthplace"
    assert api.evaluate(folder, "run").auc == pytest.approx(scored.auc)
    assert "renamed" in " ".join(import_records(folder, births(1, 99)).notices)

    api.relations(folder, merge=("birthplace", "died_in"))
    assert set(labels(folder).values()) == {"NA", "died_in"}
    assert api.evaluate(folder, "run").accuracy == 1
    with Project(folder) as project:
        assert project.verdicts.all() == {("p60\x1fc60", "died_in"): "right"}
        assert project.runs.get("run").info.relations == ("NA", "born_in", "died_in")
    api.relations(folder, restore="born_in")
    assert labels(folder) == before | {"s99": "born_in"}
    assert api.check(folder).ok


def test_a_name_is_never_taken_twice_and_a_rename_can_go_back(folder):
    import_records(folder, noisy(6, 0))
    assert [each.name for each in api.relations(folder, add="works_at")][-1] == "works_at"
    api.relations(folder, rename=("born_in", "b"))
    for change in ({"add": "born_in"}, {"rename": ("b", "died_in")}, {"rename": ("NA", "x")}, {"merge": ("b", "x")}):
        with pytest.raises(BagwiseError):
            api.relations(folder, **change)
    api.relations(folder, rename=("b", "born_in"))
    api.relations(folder, merge=("died_in", "no relation"))
    assert list(labels(folder).values()) == ["born_in", "NA", "NA"] * 2


def test_a_rename_that_was_cut_off_is_finished_on_opening(folder):
    import_records(folder, births(1))
    with Project(folder) as project:
        project.history.append([Draft("name", "born_in", "", "b", "tester")], "tester")
    assert sentences(folder)[0].labels == ("b",)


def test_a_corrected_span_keeps_its_decision_its_tokens_and_the_original(folder):
    import_records(folder, [record("📉 New York-based Ana Diaz left", "Ana", (6, 10), "r", id="s")])
    decide(folder, [{"id": "s", "relations": ["q"]}])
    (before,) = sentences(folder)
    assert api.span(folder, "s", head=(18, 22), tail=(2, 10)).text == "📉 [New York]-based [Ana Diaz] left"
    (after,), (line,) = sentences(folder), exported(folder)
    assert (after.key, tokenize(after).words) == (before.key, tokenize(before).words)
    assert (line["relation"], line["h"]) == ("q", {"id": "ana", "name": "Ana Diaz", "pos": [17, 25]})
    assert exported(folder, labels="distant")[0]["h"]["pos"] == [17, 20]
    with pytest.raises(BagwiseError, match="marks no word"):
        api.span(folder, "s", head=(40, 50))


def test_replacing_keeps_decisions_that_have_a_sentence_and_lists_the_rest(folder, tmp_path):
    import_records(folder, births(60))
    import_records(folder, births(6, 60), "test")
    api.train(folder, "pcnn-att", "run", epochs=5, device="cpu")
    decide(folder, [{"id": f"s{n}", "relations": [f"r{n}"], "note": "mine"} for n in (60, 61, 63, 65)])
    same, respaced, relabelled = (
        births(1, 60)[0],
        record("P61  was born in C61.", "P61", "C61", "born_in", id="s61"),
        births(1, 63)[0],
    )
    respaced["h"]["id"], relabelled["relation"] = "new id", "NA"
    done = import_records(folder, [same, respaced, relabelled], "test", replace=True)
    assert [(each.text, each.choices["tester"].relations) for each in done.orphans] == [
        ("[P65] visited [C65] .", ("r65",))
    ]
    assert labels(folder, split="test") == {"s60": "r60", "s61": "r61", "s63": "r63"}
    assert labels(folder, split="test", labels="distant")["s63"] == "NA"
    assert (api.info(folder).sentences, api.info(folder).decisions, api.check(folder).ok) == (63, 4, True)

    import_records(folder, [same], "test", replace=True)
    import_records(folder, births(2, 64), "test")
    assert [each.id for each in sentences(folder)[60:]] == [61, 68, 69]
    assert (labels(folder)["s65"], len(api.orphans(folder)), api.check(folder).ok) == ("r65", 2, True)
    assert (api.evaluate(folder, "run").scored, len(api.suspects(folder, quick=True))) == (3, 61)
    with Project(folder) as project:
        assert len(build_queue(project, project.runs.get("run"), Filter("all")).bags) == 63
    with pytest.raises(BagwiseError):
        api.import_files(folder, write_lines(tmp_path / "test.jsonl", ["{"]), replace=True)
    assert marked(sentences(folder)[-1]) == "[P65] visited [C65] ."
