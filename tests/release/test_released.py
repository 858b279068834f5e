"""A project that a released version stored opens whole. The archives are never made again."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from core import api
from core.domain.records import Choice
from core.store.project import Project
from tests.cases import decided, verdicts
from tests.helpers import ROOT, births, import_records, parsed, sentences


def test_a_project_of_0_2_0(folder):
    shutil.unpack_archive(ROOT / "tests" / "fixtures" / "project-0.2.0.zip", folder)
    found = sentences(folder)
    assert api.check(folder).ok and [each.id for each in api.adjudicate(folder)] == [found[0].key]
    assert api.span(folder, "s1").text == "[P1 was] born in [C1] ." and len(api.orphans(folder)) == 1
    assert api.merge(folder, folder / "work.bagwise").added == 1
    with Project(folder) as project:
        before = project.decisions.everyone(), project.verdicts.everyone(), project.decisions.guidelines()
        assert project.decisions.all()[found[3].key].choice == Choice("relations", ("place_of_death",), "renamed")
        assert list(project.verdicts.all().values()) == ["right"] and before[2] == {"born_in": "The place of birth."}
        scores = project.runs.get("graph").outputs.scores.copy()
    (folder / "decisions.db").unlink()
    api.restore(folder)
    import_records(folder, parsed(births(3, 60)), "test")
    api.evaluate(folder, "graph")
    with Project(folder) as project:
        assert (project.decisions.everyone(), project.verdicts.everyone(), project.decisions.guidelines()) == before
        assert project.runs.get("graph").outputs.scores[: len(scores)] == pytest.approx(scores, abs=1e-5)


def test_a_project_of_0_1_0(folder):
    shutil.unpack_archive(ROOT / "tests" / "fixtures" / "project-0.1.0.zip", folder)
    found = sentences(folder)
    with Project(folder, annotator="first") as project:
        said = project.decisions.all()
        assert said[found[0].key].choice == Choice("relations", ("died_in",), "first")
        assert (said[found[3].key].choice.verdict, found[4].key in said) == ("reversed", False)
        assert list(project.decisions.blind()) == [found[45].key]
        assert project.decisions.guidelines() == {"born_in": "The place of birth."}
        assert list(project.verdicts.all().values()) == ["right", "wrong"]
        before = project.runs.get("old").outputs.scores.copy()
    assert api.undo(folder, annotator="second", redo=True) == 1
    assert api.check(folder).ok
    assert len(api.train(folder, resume="old", epochs=5).epochs) == 5
    import_records(folder, births(3, 60), "test")
    api.evaluate(folder, "old")
    with Project(folder) as project:
        assert project.runs.get("old").outputs.scores[: len(before)] == pytest.approx(before, abs=1e-5)


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0", "0.2.0-history"])
def test_checking_or_merging_from_an_older_project_leaves_it_as_it_is(folder, tmp_path, version):
    for each in (folder, tmp_path / "other"):
        shutil.unpack_archive(ROOT / "tests" / "fixtures" / f"project-{version}.zip", each)
    before = files_of(folder)
    assert api.check(folder).ok and api.merge(tmp_path / "other", folder).added == 0
    assert files_of(folder) == before


@pytest.mark.parametrize("lost", [None, "decisions.db", "backup", "the upgraded decisions.db"])
def test_every_kind_of_work_of_0_2_0_opens_whole(folder, lost, monkeypatch):
    """Its backup was written under SQLite 3.54, and that of the other fixture under 3.40."""
    monkeypatch.setenv("BAGWISE_ANNOTATOR", "ann")
    shutil.unpack_archive(ROOT / "tests" / "fixtures" / "project-0.2.0-history.zip", folder)
    if lost == "backup":
        shutil.rmtree(folder / lost)
    elif lost:
        assert lost == "decisions.db" or api.info(folder)
        (folder / "decisions.db").unlink()
        api.restore(folder)
    standing = {"s0": "birthplace", "s1": "disputed", "s2": "lives_in", "s3": "NA", "s7": "birthplace", "s8": "NA"}
    assert decided(folder) == standing and api.check(folder).ok and api.orphans(folder) == []
    assert [choice.relations for choice in api.adjudicate(folder)[0].choices.values()] == [(), ("lives_in",)]
    assert verdicts(folder) == {("p5 c5", "lives_in"): "right"} and api.span(folder, "s4").text == "[P4 met] [C4] ."
    with Project(folder) as project:
        assert [each.choice.labels for each in project.decisions.blind().values()] == [("NA",)]
        assert project.decisions.guidelines() == {"birthplace": "Where “it” began."}
        assert project.decisions.hypotheses() == {"birthplace": "{head} was born in {tail}."}
        assert list(project.tags.all().values()) == ["negation"] and len(project.assigned.all()) == 12

    assert api.undo(folder) == 1 and "s8" not in decided(folder)
    assert api.info(api.unpack(folder / "out.bagwise")).decisions == 1
    api.merge(folder, api.pack(folder / "out-work"))
    assert decided(folder)["s10"] == "birthplace" and api.span(folder, "s10").text == "[P10 met] [C10] ."
    for name in ("born_in", "died_in"):
        api.relations(folder, restore=name)
    assert decided(folder)["s7"] == "born_in" and verdicts(folder) == {("p5 c5", "died_in"): "right"}


def test_a_sentence_that_0_2_0_had_as_both_na_and_a_relation_is_mended(folder):
    shutil.unpack_archive(ROOT / "tests" / "fixtures" / "project-0.2.0-history.zip", folder)
    with closing(sqlite3.connect(folder / "corpus.db")) as connection, connection:
        connection.execute("INSERT INTO rows (sentence_id, bag_id, source_id, line, label) SELECT 1, 1, 1, 99, 'NA'")
    assert sentences(folder)[0].labels == ("birthplace",) and api.check(folder).ok


def test_an_older_run_keeps_its_record_when_its_sentences_are_replaced(folder):
    shutil.unpack_archive(ROOT / "tests" / "fixtures" / "project-0.1.0.zip", folder)
    import_records(folder, births(40, 100), replace=True)
    import_records(folder, births(10) + births(20, 200), "test", replace=True)
    scored = api.evaluate(folder, "old")
    assert (scored.held_out, scored.left_out, scored.scored) == (True, 10, 20)


@pytest.mark.parametrize("damage", [(b'"lives_in"]', b'"loves_in"]'), (b'"choice":{', b'"choice":['), None])
def test_a_damaged_project_of_0_2_0_is_not_upgraded_until_it_is_restored(folder, tmp_path, damage):
    for each in (folder, tmp_path / "sound"):
        shutil.unpack_archive(ROOT / "tests" / "fixtures" / "project-0.2.0-history.zip", each)
    content = (folder / "decisions.db").read_bytes()
    (folder / "decisions.db").write_bytes(content.replace(*damage) if damage else content[:40_000])
    assert f"{folder / 'decisions.db'}: it is damaged" in api.check(folder).faults[0]
    with pytest.raises(api.BagwiseError, match="bagwise restore"):
        api.info(folder)
    api.restore(folder)
    assert decided(folder) == decided(tmp_path / "sound") and api.check(folder).ok
