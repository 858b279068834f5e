"""A merge is a union: it erases nothing, and shows where two copies disagree."""

import pytest

from core import api
from core.store.project import Project
from tests.cases import (
    add_scores,
    against_gold,
    copy_of,
    decided,
    judge,
    project_of_three,
    say,
    settle,
    three,
    verdicts,
)
from tests.helpers import exported, import_records, sentences


def test_a_slip_that_was_undone_in_one_copy_erases_nothing_in_the_other(folder):
    laptop = copy_of(project_of_three(folder))
    say(folder, s2="NA")
    say(laptop, s2="lives_in")
    api.undo(laptop)
    assert api.merge(folder, laptop).notices == [] and decided(folder) == {"s2": "NA"}
    assert api.undo(folder, redo=True) == 0 and api.check(folder).ok


def test_a_sighted_decision_from_another_copy_leaves_the_blind_label_gold(folder):
    laptop = copy_of(project_of_three(folder, "test"))
    add_scores(folder, "run")
    say(folder, blind=True, s1="born_in", s2="NA", s3="lives_in")
    say(laptop, s2="born_in")
    before = against_gold(folder, "run")
    assert api.merge(folder, laptop).disputed == 0
    assert against_gold(folder, "run") == before and before[0] == 3 and decided(folder)["s2"] == "born_in"


def test_a_blind_label_hides_no_earlier_decision(folder):
    say(project_of_three(folder, "test"), s2="lives_in")
    say(folder, blind=True, s2="NA")
    line = exported(folder)[1]
    assert (line["relation"], line["anno_relation_list"]) == ("lives_in", ["NA"])


@pytest.mark.parametrize("blind", [False, True])
def test_two_answers_under_one_name_are_both_kept_until_settled(folder, blind):
    laptop = copy_of(project_of_three(folder))
    say(folder, blind, s1="born_in", s2="NA")
    say(laptop, blind, s1="born_in", s2="lives_in")
    merged = api.merge(folder, laptop)
    assert merged.disputed == 1 and "disagree on 1 sentence under the name tester" in merged.notices[0]
    (dispute,) = api.adjudicate(folder)
    assert {name: choice.relations for name, choice in dispute.choices.items()} == {
        "tester": (),
        "tester (2)": ("lives_in",),
    }
    assert decided(folder) == {"s1": "born_in", "s2": "disputed"} and api.agreement(folder).items == 0
    say(folder, blind, s2="NA")
    assert api.merge(laptop, folder).notices == [] and decided(laptop) == {"s1": "born_in", "s2": "NA"}


def test_two_verdicts_under_one_name_are_both_kept_until_settled(folder):
    add_scores(project_of_three(folder, "test"), "run")
    laptop = copy_of(folder)
    judge(folder, "run", "Cy,Cole,lives_in,right")
    judge(laptop, "run", "Cy,Cole,lives_in,wrong")
    merged = api.merge(folder, laptop)
    assert merged.disputed == 1 and "disagree on 1 fact" in merged.notices[0]
    assert list(verdicts(folder).values()) == ["unsure"]
    judge(folder, "run", "Cy,Cole,lives_in,wrong")
    assert list(verdicts(folder).values()) == ["wrong"]


def test_an_adjudication_settles_only_what_its_author_saw(folder):
    laptop = copy_of(project_of_three(folder))
    say(laptop, annotator="C", s2="died_in")
    say(folder, annotator="A", s2="NA")
    say(folder, annotator="B", s2="born_in")
    settle(folder, s2="NA")
    assert decided(folder) == {"s2": "NA"} and api.merge(folder, laptop).disputed == 1


def test_rival_spans_and_names_are_shown_until_settled(folder):
    laptop = copy_of(project_of_three(folder))
    api.span(folder, "s1", head=(0, 7))
    api.span(laptop, "s1", head=(0, 12), tail=(13, 20))
    api.relations(folder, rename=("born_in", "birthplace"))
    api.relations(laptop, rename=("born_in", "origin"))
    say(folder, s3="birthplace")
    notices = " ".join(api.merge(folder, laptop).notices)
    assert "'Ada was born', which is in force, and 'Ada was'" in notices and "'origin', which is in force" in notices
    assert decided(folder) == {"s3": "origin"}
    api.span(folder, "s1", head=(0, 7))
    api.relations(folder, rename=("origin", "birthplace"))
    assert api.merge(folder, laptop).notices == [] and api.span(folder, "s1").text == "[Ada was] born [in Arle]."


@pytest.mark.parametrize("change", [{"gap": "  "}, {"prefix": "Q"}])
def test_a_copy_whose_corpus_was_replaced_merges_both_ways(folder, change):
    say(project_of_three(folder), s1="NA", s2="NA")
    laptop = copy_of(folder)
    import_records(folder, three(**change), replace=True)
    say(folder, s2="lives_in")
    say(laptop, s3="NA")
    api.merge(laptop, folder)
    api.merge(folder, laptop)
    assert decided(laptop) == decided(folder) == {"s1": "NA", "s2": "lives_in", "s3": "NA"}
    assert api.orphans(folder) == api.orphans(laptop) == []


def test_a_packet_that_is_out_during_a_replace_comes_back(folder, tmp_path):
    (written,) = api.packet(project_of_three(folder), tmp_path / "out", "bob", overlap=0)
    work = tmp_path / api.unpack(written.file)
    say(work, **{each.key: "NA" for each in sentences(work)})
    import_records(folder, three("Q", "  "), replace=True)
    assert api.merge(folder, api.pack(work)).notices == []
    assert decided(folder) == {"s1": "NA", "s2": "NA", "s3": "NA"}


def test_a_packet_carries_renames_and_spans_and_its_work_keeps_its_meaning(folder, tmp_path):
    api.relations(project_of_three(folder), merge=("born_in", "lives_in"))
    api.span(folder, "s1", head=(0, 7))
    (written,) = api.packet(folder, tmp_path / "out", "bob", overlap=0)
    work = tmp_path / api.unpack(written.file)
    first = next(each for each in sentences(work) if each.original)
    assert (first.labels, first.mentions[0].name) == (("lives_in",), "Ada was")
    say(work, **{first.key: "lives_in"})
    api.span(work, first.key, head=(0, 12))
    api.relations(folder, restore="born_in")
    assert api.merge(folder, api.pack(work)).notices == []
    assert decided(folder) == {"s1": "born_in"} and api.span(folder, "s1").spans[0] == (0, 12)


def test_names_that_differ_in_case_spacing_or_form_are_one_annotator(folder, monkeypatch):
    say(project_of_three(folder), annotator="ann lee", s1="NA", s2="born_in")
    say(folder, annotator="Ann  Lee", s2="NA")
    monkeypatch.setenv("BAGWISE_ANNOTATOR", "ann lee ")
    say(folder, s1="NA")
    for spelling in ("José", "Jose\u0301"):
        say(folder, annotator=spelling, s1="NA")
    assert decided(folder) == {"s1": "NA", "s2": "NA"}
    assert {name: each.decisions for name, each in api.agreement(folder).annotators.items()} == {
        "José": 1,
        "ann lee": 2,
    }
    with Project(folder, annotator="JOSÉ") as project:
        assert project.standing.decided(project.annotator).sum() == 1
