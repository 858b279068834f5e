"""A sentence keeps its identity through `--replace`, and all kinds of work follow it."""

import pytest

from core import api
from core.corpus.editing import correct_spans
from core.domain.records import Choice
from core.formats.writing import writers
from core.store.project import Project
from tests.cases import add_scores, against_gold, decided, judge, project_of_three, say, three, verdicts
from tests.helpers import decide, exported, import_records, parsed, record, sentences


def worked_on(folder):
    add_scores(project_of_three(folder, "test"), "first")
    say(folder, blind=True, s1="born_in", s2="NA", s3="lives_in")
    say(folder, s2="born_in")
    api.span(folder, "s3", head=(0, 8))
    judge(folder, "first", "Ada,Arle,born_in,right", "Bo,Brim,born_in,wrong", "Cy,Cole,lives_in,right")
    with Project(folder) as project:
        project.tags.add({("cy\x1fcole", "first"): "negation"}, "tester")


@pytest.mark.parametrize(("prefix", "gap"), [("Q", " "), ("", "   "), ("Q", "  ")])
def test_gold_spans_verdicts_and_tags_follow(folder, prefix, gap):
    worked_on(folder)
    before = against_gold(folder, "first")
    assert import_records(folder, three(prefix, gap), "test", replace=True).orphans == []
    add_scores(folder, "second")
    assert against_gold(folder, "second") == before and api.judge(folder, ["second"], top=3)["second"].unjudged == 0
    assert api.span(folder, "s3").text == "[Cy lives] in [Cole]." and api.check(folder).ok
    with Project(folder) as project:
        assert project.tags.all() == {(f"{prefix}cy\x1f{prefix}cole", "first"): "negation"}


def test_what_cannot_follow_is_listed_and_returns_with_its_sentence(folder):
    worked_on(folder)
    sentence, pair = import_records(folder, three()[:2], "test", replace=True).orphans
    assert (sentence.text, list(sentence.choices)) == ("[Cy] lives in [Cole].", ["tester"])
    assert sentence.other == ["tester corrected a span to 'Cy lives'"]
    assert (pair.text, pair.other) == (
        "Cy → Cole",
        ["tester judged lives_in right", "the error of first is tagged negation"],
    )
    import_records(folder, three("Q")[2:], "test")
    assert api.orphans(folder) == [] and verdicts(folder)["Qcy Qcole", "lives_in"] == "right"


def test_work_follows_again_after_the_corpus_is_lost(folder):
    say(project_of_three(folder), s2="NA")
    import_records(folder, three("Q"), replace=True)
    (folder / "corpus.db").unlink()
    api.restore(folder)
    import_records(folder, three("Q"))
    assert decided(folder) == {"s2": "NA"}


def test_sentences_that_only_look_alike_never_get_each_others_work(folder):
    twins = [three(prefix)[0] | {"id": prefix} for prefix in "AB"]
    import_records(folder, twins)
    say(folder, A="NA")
    assert len(import_records(folder, twins[1:], replace=True).orphans) == 1 and decided(folder) == {}
    import_records(folder, [three(prefix * 2, "  ")[0] | {"id": prefix} for prefix in "AB"], replace=True)
    assert decided(folder) == {"A": "NA"}
    nameless = [three(prefix)[0] | {"id": ""} for prefix in "XY"]
    assert len(import_records(folder, nameless, replace=True).orphans) == 1


def test_work_follows_a_file_that_was_first_added_without_replace(folder):
    say(project_of_three(folder), s2="NA")
    import_records(folder, three(gap="  "))
    import_records(folder, three(gap="  "), replace=True)
    assert decided(folder) == {"s2": "NA"}


def test_a_decision_on_a_sentence_that_was_replaced_while_on_screen_follows_it(folder):
    shown = sentences(project_of_three(folder))[1]
    with Project(folder) as window:
        import_records(folder, three("Q"), replace=True)
        window.decide([(shown, Choice())])
    assert decided(folder) == {"s2": "NA"} and api.check(folder).ok


def test_a_sentence_that_stays_takes_its_new_types_and_tree(folder):
    def line():
        return record("P1 met C1 .", "P1", "C1", "r", id="s")

    import_records(folder, parsed([line()]))
    (new,) = parsed([line()])
    new["h"]["type"], new["heads"] = "ROBOT", [0, 1, 1, 1]
    import_records(folder, [new], replace=True)
    with Project(folder) as project:
        (sentence,) = sentences(folder)
        assert (sentence.mentions[0].type, project.trees([sentence])[0].heads) == ("ROBOT", (0, 1, 1, 1))
        assert next(project.corpus.all_bags())[2][0].type == exported(folder)[0]["h"]["type"] == "ROBOT"
    import_records(folder, [line()], replace=True)
    with Project(folder) as project:
        assert project.trees(sentences(folder)) == [None] and not project.corpus.summary().typed


def test_a_second_window_leaves_the_first_ones_span_alone(folder):
    shown = sentences(project_of_three(folder))[0]
    with Project(folder) as first, Project(folder) as second:
        correct_spans(first, shown, {0: (0, 7)})
        correct_spans(second, shown, {1: (13, 20)})
    assert api.span(folder, "s1").text == "[Ada was] born [in Arle]."


@pytest.mark.parametrize("format", sorted(writers()))
def test_an_export_scores_the_same_when_imported_again(folder, tmp_path, format):
    lines = [line | {"anno_relation_list": [line["relation"]]} for line in three()]
    del lines[0]["anno_relation_list"]
    import_records(folder, lines, "test")
    say(folder, blind=True, s1="born_in", s2="NA")
    say(folder, s2="lives_in")
    decide(folder, [{"id": "s3", "verdict": "reversed"}])
    api.export(folder, tmp_path / "out", format=format)
    api.import_files(again := tmp_path / "again", tmp_path / "out", split="test")
    for each in (folder, again):
        add_scores(each, "run")
    assert against_gold(again, "run") == against_gold(folder, "run") == (3, pytest.approx(5 / 12), pytest.approx(0.8))
