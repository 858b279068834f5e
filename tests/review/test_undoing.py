"""Undo takes back the last thing done from this seat, and nothing else."""

import json

import pytest

from core import api
from tests.cases import add_scores, copy_of, decided, judge, labels, project_of_three, say, settle, three, verdicts
from tests.helpers import bagwise, decide, import_records


def test_undo_follows_sentences_through_a_replace(folder):
    say(project_of_three(folder), s2="NA")
    say(folder, s2="lives_in", s3="NA")
    import_records(folder, three(gap="  "), replace=True)
    assert api.undo(folder) == 2 and decided(folder) == {"s2": "NA"} and api.orphans(folder) == []


def test_undo_takes_back_an_adjudication_and_says_so(folder):
    say(project_of_three(folder), s1="born_in", s2="NA", s3="NA")
    say(folder, annotator="bob", s2="born_in")
    settle(folder, s2="lives_in")
    assert bagwise("undo", folder).stdout == "Undone: 1 adjudication from a file by tester.\n"
    assert decided(folder) == {"s1": "born_in", "s2": "disputed", "s3": "NA"}


def test_a_file_of_several_annotators_is_one_step_of_whoever_applied_it(folder):
    say(project_of_three(folder), s1="born_in", s3="NA")
    decide(folder, [{"id": "s2", "relations": [], "annotator": name} for name in ("bob", "cy")])
    undone = json.loads(bagwise("undo", folder, "--json").stdout)
    assert undone == {"sentences": 1, "message": "Undone: 1 decision from a file by bob, cy"}
    assert decided(folder) == {"s1": "born_in", "s3": "NA"}


def test_undo_leaves_other_seats_and_other_copies_alone(folder, monkeypatch):
    laptop = copy_of(project_of_three(folder))
    say(folder, s1="NA")
    say(laptop, s2="NA")
    api.merge(folder, laptop)
    with monkeypatch.context() as patch:
        patch.setenv("BAGWISE_ANNOTATOR", "bob")
        say(folder, annotator="tester", s3="NA")
    assert [api.undo(folder), api.undo(folder)] == [1, 0] and decided(folder) == {"s2": "NA", "s3": "NA"}


@pytest.mark.parametrize("is_restored", [False, True])
def test_every_kind_of_step_is_undone_and_redone_in_turn(folder, is_restored):
    add_scores(project_of_three(folder, "test"), "run")
    steps = {
        "2 decisions from a file by tester": lambda: say(folder, s1="NA", s3="NA"),
        "1 decision from a file by tester": lambda: say(folder, s1="lives_in"),
        "1 blind label by tester": lambda: say(folder, blind=True, s2="NA"),
        "1 verdict by tester": lambda: judge(folder, "run", "Cy,Cole,lives_in,right"),
        "1 span correction by tester": lambda: api.span(folder, "s1", head=(0, 7)),
        "renaming born_in to birthplace": lambda: api.relations(folder, rename=("born_in", "birthplace")),
        "merging lives_in into birthplace": lambda: api.relations(folder, merge=("lives_in", "birthplace")),
        "restoring lives_in": lambda: api.relations(folder, restore="lives_in"),
    }

    def state():
        if is_restored:
            (folder / "decisions.db").unlink()
            api.restore(folder)
        return labels(folder), decided(folder), verdicts(folder), api.span(folder, "s1").text

    states = [state()]
    for step in steps.values():
        step()
        states.append(state())
    for what, before in zip(reversed(steps), states[-2::-1]):
        assert api.undo(folder).message == f"Undone: {what}" and state() == before
    assert not api.undo(folder)
    for what, after in zip(steps, states[1:]):
        assert api.undo(folder, redo=True).message == f"Redone: {what}" and state() == after
