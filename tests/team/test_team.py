"""Packets, merging, agreement and adjudication."""

import csv
import gzip
import json
import shutil
import tempfile
from itertools import combinations
from pathlib import Path

import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from core import api
from core.domain.errors import BagwiseError
from core.domain.records import Choice, Shown
from core.jobs.training_requests import new_run
from core.metrics.agreement import Judgements
from core.review.undoing import undo
from core.store.project import Project
from tests.helpers import (
    DATA,
    add_run,
    bagwise,
    births,
    decide,
    exported,
    facts_project,
    import_records,
    needs_data,
    sentences,
    write_lines,
)


def say(folder, annotator, relations, **options):
    decide(
        folder, [{"id": f"s{n}", "relations": names} for n, names in relations.items()], annotator=annotator, **options
    )


def state(folder):
    with Project(folder) as project:
        assert project.faults() == []
        decisions = project.decisions
        return decisions.everyone(), decisions.blind(), project.verdicts.everyone(), project.corpus.spans


def test_merging_twice_changes_nothing_the_second_time(folder, tmp_path):
    import_records(folder, births(10))
    other = shutil.copytree(folder, tmp_path / "other")
    say(folder, "A", {n: ["r"] for n in range(6)})
    say(other, "B", {n: ["r"] for n in range(3, 10)})
    first, merged = json.loads(bagwise("merge", folder, other, "--json").stdout), state(folder)
    assert (first["sentences"], first["decisions"], first["shared"], first["notices"]) == (10, 13, 3, [])
    assert (api.merge(folder, other).added, state(folder)) == (0, merged)
    assert api.undo(folder, annotator="A") == 6 and api.info(folder).decisions == 7


STEP = st.tuples(
    st.integers(0, 2),
    st.sampled_from("AB"),
    st.sampled_from(["decide", "blind", "undo", "redo", "judge", "unjudge", "pull"]),
    st.integers(0, 2),
)


@settings(max_examples=15)
@given(st.lists(STEP, max_size=12), st.permutations([0, 1, 2, 0, 1]))
def test_any_order_of_merging_gives_the_same_result(steps, order):
    with tempfile.TemporaryDirectory() as scratch:
        import_records(base := Path(scratch) / "base", births(2))
        copies = [shutil.copytree(base, base.with_name(str(n))) for n in range(3)]
        for copy, name, action, number in steps:
            with Project(copies[copy], annotator=name) as project:
                if action in ("decide", "blind"):
                    choice = sentences(base)[number % 2], Choice("relations", (f"r{number}",))
                    project.decide([choice], "blind" if action == "blind" else "single")
                elif action == "judge":
                    project.verdicts.add({("p", "r"): ("right", "wrong", "unsure")[number]}, name)
                elif action != "pull":
                    kinds = ["verdict"] if action == "unjudge" else ["decision", "blind"]
                    undo(project, redo=action == "redo", annotator=name, kinds=kinds)
            if action == "pull":
                api.merge(copies[copy], copies[number])
        for number in order:
            api.merge(base, copies[number])
        api.merge(copies[0], copies[:0:-1])
        assert state(base) == state(copies[0])


def test_a_decision_beats_one_merged_from_a_clock_that_runs_ahead(folder, tmp_path, monkeypatch):
    import_records(folder, births(1))
    other = shutil.copytree(folder, tmp_path / "other")
    say(folder, "A", {0: ["first"]})
    with monkeypatch.context() as patched:
        patched.setattr("time.time_ns", lambda: 2**62)
        say(other, "A", {0: ["future"]})
    assert "Two people need two names" in api.merge(folder, other).notices[-1]
    say(folder, "A", {0: ["last"]})
    assert exported(folder)[0]["relation"] == "last"


def test_agreement_adjudication_and_what_training_and_export_see(folder, tmp_path):
    import_records(folder, births(11))
    say(folder, "A", {n: ["r1", "r2"] if n < 4 or n == 8 else [] for n in range(10)})
    say(folder, "B", {n: ["r2", "r1"] if n < 4 or n == 9 else [] for n in range(10)})
    decide(folder, [{"id": "s0", "verdict": "unsure"}], annotator="C")
    found = api.agreement(folder, export=tmp_path / "tables")
    assert (found.items, found.agreement, found.kappa, found.disputed) == (10, 0.8, pytest.approx(0.6), 2)
    assert found.relations["r1"].kappa == pytest.approx(0.6) and (tmp_path / "tables/sentences.tex").exists()
    disputes = api.adjudicate(folder)
    assert [{name: choice.relations for name, choice in each.choices.items()} for each in disputes] == [
        {"A": ("r1", "r2"), "B": ()},
        {"A": (), "B": ("r1", "r2")},
    ]
    lines = {line["id"]: line for line in exported(folder)}
    assert (lines["s9"]["relation"], lines["s9"]["decision"]["verdict"], lines["s0"]["relation"]) == (
        "born_in",
        "disputed",
        "r2",
    )
    with Project(folder) as project:
        assert new_run(project, "dcre", None, "corrected", {}).choices[disputes[0].id].labels is None

    api.adjudicate(folder, write_lines(tmp_path / "settled.jsonl", [{"id": "s9", "relations": ["r3"]}]), annotator="A")
    after = api.agreement(folder)
    assert (after.disputed, after.kappa, exported(folder)[-2]["relation"]) == (1, found.kappa, "r3")
    say(folder, "D", {9: []})
    assert api.agreement(folder).disputed == 2


def test_blind_decisions_are_gold_only_once_they_agree(folder, tmp_path):
    import_records(folder, births(2), "test")
    say(folder, "A", {0: ["r"], 1: ["r"]}, blind=True)
    assert (len(api.sample(folder)), len(api.sample(folder, annotator="B"))) == (0, 2)
    say(folder, "B", {0: ["r"], 1: []}, blind=True)
    assert [each.choice.labels for each in state(folder)[1].values()] == [("r",), None]
    api.adjudicate(folder, write_lines(tmp_path / "settled.jsonl", [{"id": "s1", "relations": []}]))
    assert [each.choice.labels for each in state(folder)[1].values()] == [("r",), ("NA",)]


def test_habits_set_accepted_suggestions_beside_blind_decisions(folder):
    import_records(folder, births(5))
    with Project(folder, annotator="A") as project:
        for number, each in enumerate(sentences(folder)[:4]):
            project.decide([(each, Choice("relations", ("r" if number else "q",)))], shown=Shown("run", "r", True))
    say(folder, "A", {4: ["born_in"]}, blind=True)
    habits = api.agreement(folder).annotators["A"]
    assert (habits.suggested, habits.accepted, habits.blind, habits.changed_sighted, habits.changed_blind) == (
        4,
        0.75,
        1,
        1,
        0,
    )


@given(st.lists(st.lists(st.sampled_from([0, 1, 2, np.nan]), min_size=6, max_size=6), min_size=2, max_size=4))
def test_kappa_and_alpha_equal_the_libraries(table):
    table = np.array(table, dtype=float)
    annotators, items = np.nonzero(~np.isnan(table))
    judgements, answers = Judgements(items, annotators), table[annotators, items].astype(int)
    if (alpha := judgements.alpha(answers)) is not None:
        assert alpha == pytest.approx(krippendorff.alpha(table, level_of_measurement="nominal"))
    for pair, _, _, kappa in zip(*judgements.paired(answers)):
        both = table[pair][:, ~np.isnan(table[pair]).any(0)]
        assert np.isnan(kappa) if len(np.unique(both)) == 1 else kappa == pytest.approx(cohen_kappa_score(*both))


@needs_data
def test_crowd_workers_agreement_equals_the_libraries(folder):
    api.import_files(folder, DATA / "crowdtruth/sentences.csv")
    file = DATA / "crowdtruth/judgements.csv"
    assert api.decide(folder, file).applied == 24032
    rows = list(csv.DictReader(file.read_text("utf-8").splitlines()))
    answers = [frozenset(row["relations"].split("|")) - {"none"} for row in rows]
    people, items = (np.unique([row[name] for row in rows], return_inverse=True) for name in ("annotator", "id"))
    found, table = api.agreement(folder), np.full((len(people[0]), len(items[0])), np.nan)
    table[people[1], items[1]] = ["per:origin" in each for each in answers]
    assert found.relations["per:origin"].alpha == pytest.approx(
        krippendorff.alpha(table, level_of_measurement="nominal")
    )
    table[people[1], items[1]] = np.unique(["|".join(sorted(each)) for each in answers], return_inverse=True)[1]
    assert found.alpha == pytest.approx(krippendorff.alpha(table, level_of_measurement="nominal"))
    name, figures = next(iter(found.pairs.items()))
    both = table[np.searchsorted(people[0], name.split(" and "))]
    assert figures.kappa == pytest.approx(cohen_kappa_score(*both[:, ~np.isnan(both).any(0)]))


def work(packet, relations):
    folder = Path(api.unpack(packet))
    decide(folder, [{"id": each.key, "relations": relations} for each in sentences(folder)])
    return api.pack(folder)


def test_packets_overlap_as_chosen_hide_others_and_come_back(folder, tmp_path):
    import_records(folder, births(40))
    say(folder, "lead", {0: ["secret"]})
    api.relations(folder, describe=("born_in", "The birthplace."))
    written = api.packet(folder, tmp_path / "out", ["A", "B", "C"], size=25, overlap=0.4)
    assert [(each.items, each.shared) for each in written] == [(15, 10)] * 3
    hands = [{each.key for each in sentences(api.unpack(one.file))} for one in written]
    assert {len(a & b) for a, b in combinations(hands, 2)} == {10}
    (late,) = api.packet(folder, tmp_path / "late.bagwise", "D", size=10, overlap=0.3)
    opened = Path(api.unpack(late.file))
    assert len({each.key for each in sentences(opened)} - set.union(*hands, {sentences(folder)[0].key})) == 7
    assert (api.info(opened).decisions, api.relations(opened)[1].guideline) == (0, "The birthplace.")
    with pytest.raises(BagwiseError, match="already there"):
        api.packet(folder, tmp_path / "out", ["A", "B"])

    api.relations(folder, rename=("born_in", "birthplace"))
    api.span(api.unpack(written[0].file), min(hands[0]), head=(0, 7))
    back = [work(each.file, relations) for each, relations in zip(written, (["born_in"], ["born_in"], []))]
    merged = api.merge(folder, back)
    assert (merged.decisions, merged.shared, merged.disputed, merged.notices) == (46, 10, 10, [])
    assert api.agreement(folder).pairs["A and B"].agreement == 1
    assert api.span(folder, min(hands[0])).spans[0][1] > 3
    shutil.rmtree(tmp_path / "out/A-work")
    assert api.info(api.unpack(back[0])).decisions == 15


def test_verdicts_are_shared_out_merged_and_adjudicated(folder, tmp_path):
    add_run(facts_project(folder, 2, 2), "run", [0.9, 0.8, 0.7, 0.6])
    for packet, wrong in zip(api.packet(folder, tmp_path, ["A", "B"], runs=["run"], overlap=1), ("p3", "p2")):
        with Project(api.unpack(packet.file)) as project:
            assert {each.labels for each in sentences(project.folder)} == {("NA",)}
            facts = [(f"p{n}\x1fc{n}", "born_in") for n in range(4)]
            project.verdicts.add({fact: "wrong" if wrong in fact[0] else "right" for fact in facts}, project.annotator)
        api.merge(folder, api.pack(project.folder))
    found = api.agreement(folder).facts
    assert (found.items, found.agreement, found.disputed) == (4, 0.5, 2)
    assert sorted(state(folder)[2].values())[0][0].annotator == "A"
    api.judge(folder, ["run"], order="disputed", sheet=(sheet := tmp_path / "sheet.csv"))
    assert sheet.read_text("utf-8-sig").count("A: ") == 2
    write_lines(sheet, ["head,tail,relation,verdict", "P2,C2,born_in,wrong"])
    api.judge(folder, ["run"], order="disputed", verdicts=sheet, annotator="A")
    with Project(folder) as project:
        assert [project.verdicts.all()[fact] for fact in facts] == ["right", "right", "wrong", "unsure"]
    assert api.agreement(folder).facts.agreement == 0.5


def test_a_bad_packet_gets_one_message_and_nothing_is_merged(folder, tmp_path):
    import_records(folder, births(6))
    import_records(foreign := tmp_path / "foreign", births(6, 10))
    good, alien = (
        Path(work(api.packet(each, tmp_path / f"{each.name}.bagwise", "A")[0].file, [])) for each in (folder, foreign)
    )
    whole, bad = good.read_bytes(), tmp_path / "bad.bagwise"
    forged = gzip.compress(gzip.decompress(whole).replace(b'\\"verdict\\":\\"relations', b'\\"verdict\\":\\"x'))
    cases = (b"", "empty"), (whole[:-30], "cut short"), (b"PK\0\1", "not a Bagwise packet"), (forged, "damaged")
    for data, cause in (
        *cases,
        (gzip.compress(b'{"format":9}'), "newer version"),
        (alien.read_bytes(), "another corpus"),
    ):
        bad.write_bytes(data)
        with pytest.raises(BagwiseError, match=cause):
            api.merge(folder, [good, bad])
    with pytest.raises(BagwiseError, match="another corpus"):
        api.merge(folder, foreign)
    assert api.info(folder).decisions == 0


def test_decisions_on_sentences_that_only_the_other_copy_has_are_kept(folder, tmp_path):
    import_records(folder, births(4))
    import_records(other := shutil.copytree(folder, tmp_path / "other"), births(1, 4))
    say(other, "B", {4: ["r"]})
    assert "not in this corpus" in api.merge(folder, other).notices[-1]
    assert (len(api.orphans(folder)), api.check(folder).ok) == (1, True)
    import_records(folder, births(1, 4))
    assert exported(folder)[4]["relation"] == "r"
