"""Renaming, merging and restoring relations never changes what a person meant."""

import pytest

from core import api
from tests.cases import add_scores, copy_of, decided, judge, labels, project_of_three, say, three, verdicts
from tests.helpers import exported, import_records, write_lines


@pytest.mark.parametrize("into", ["lives_in", "NA"])
def test_a_label_that_was_kept_during_a_merge_is_itself_again_afterwards(folder, tmp_path, into):
    api.relations(project_of_three(folder), merge=("born_in", into))
    api.bulk(folder, search="born", keep=True)
    say(folder, s2="NA")
    assert decided(folder) == {"s1": into, "s2": "NA"}
    api.relations(folder, restore="born_in")
    assert decided(folder) == {"s1": "born_in", "s2": "NA"} and api.facts(folder, tmp_path / "facts.csv") == 0


@pytest.mark.parametrize("in_another_copy", [False, True])
def test_decisions_under_a_new_name_go_back_with_it(folder, in_another_copy):
    api.relations(project_of_three(folder), rename=("born_in", "birthplace"))
    where = copy_of(folder) if in_another_copy else folder
    say(where, s1="birthplace", s3="birthplace")
    after = api.relations(folder, restore="born_in")
    api.merge(folder, where)
    assert set(labels(folder).values()) == {"born_in"}
    assert [(each.name, each.earlier_names) for each in after] == [("NA", []), ("born_in", []), ("lives_in", [])]


def test_a_name_that_was_given_up_can_go_to_another_relation(folder):
    api.relations(project_of_three(folder), rename=("born_in", "home"))
    say(folder, s3="home")
    api.relations(folder, restore="born_in")
    api.relations(folder, rename=("lives_in", "home"))
    say(folder, s1="home")
    assert labels(folder) == {"s1": "home", "s2": "born_in", "s3": "born_in"}


def test_a_run_still_knows_a_relation_by_the_name_that_was_given_up(folder):
    api.relations(project_of_three(folder, "test"), rename=("born_in", "home"))
    add_scores(folder, "run", ["Ada,Arle,home,0.8", "Bo,Brim,home,0.9", "Cy,Cole,lives_in,0.7"])
    before = api.evaluate(folder, "run").max_f1
    api.relations(folder, restore="born_in")
    assert api.evaluate(folder, "run").max_f1 == before == 1
    with pytest.raises(api.BagwiseError, match="is taken"):
        api.relations(folder, rename=("lives_in", "home"))


def test_merging_relations_turns_no_verdict(folder):
    add_scores(project_of_three(folder, "test"), "run", ["Cy,Cole,lives_in,0.9", "Cy,Cole,born_in,0.7"])
    judge(folder, "run", "Cy,Cole,lives_in,right", "Cy,Cole,born_in,wrong", "Bo,Brim,born_in,wrong")
    before = verdicts(folder)
    api.relations(folder, merge=("born_in", "lives_in"))
    assert verdicts(folder) == {("cy cole", "lives_in"): "right"}
    assert api.judge(folder, ["run"], top=1)["run"].manual_p_at == {"1": 1}
    judge(folder, "run", "Ada,Arle,lives_in,right")
    api.relations(folder, restore="born_in")
    assert verdicts(folder) == before | {("ada arle", "born_in"): "right"}


def test_merging_one_of_two_labels_into_na_leaves_the_other(folder):
    import_records(folder, [*three(), three()[2] | {"relation": "born_in"}])
    api.relations(folder, merge=("born_in", "NA"))
    assert labels(folder) == {"s1": "NA", "s2": "NA", "s3": "lives_in"}
    assert api.info(folder).relation_counts == {"NA": {"train": 2}, "lives_in": {"train": 1}}
    api.relations(folder, restore="born_in")
    assert labels(folder)["s3"] == "lives_in born_in"


def test_a_file_that_says_both_na_and_a_relation_keeps_its_ids(folder):
    import_records(folder, [*three(), three()[2] | {"relation": "NA", "id": "again"}])
    assert labels(folder)["again"] == "lives_in" and api.info(folder).relation_counts["NA"] == {}
    api.relations(folder, merge=("lives_in", "NA"))
    assert labels(folder)["again"] == labels(folder)["s3"] == "NA"


def test_labelling_again_with_one_more_fact_replaces_its_na(folder, tmp_path):
    text = write_lines(
        tmp_path / "text.txt", ["Ada was born in Arle.\n", "Bo was born in Brim.\n", "Ada lives in Brim."]
    )
    facts = ["head,relation,tail", "Ada,born_in,Arle", "Bo,born_in,Brim"]
    for more, expected in (([], ["NA"]), (["Ada,lives_in,Brim"], ["lives_in"])):
        api.label(folder, write_lines(tmp_path / "facts.csv", facts + more), text)
        lines = [line for line in exported(folder) if (line["h"]["name"], line["t"]["name"]) == ("Ada", "Brim")]
        assert [line["relation"] for line in lines] == expected


def test_one_string_is_one_value_and_never_its_letters(folder):
    import_records(folder, three(), no_relation="lives_in")
    assert api.bulk(folder, search="in", relations="born_in", exceptions="s1").applied == 1
    assert decided(folder) == {"s3": "born_in"}
    with pytest.raises(api.BagwiseError, match="two names"):
        api.relations(folder, rename="born_in")
