import subprocess
import sys

import pytest

from core import api
from core.domain.errors import FileError
from core.domain.records import Choice
from core.jobs.specs import ImportJob
from core.store.project import Project
from tests.helpers import ROOT, births, exported, import_records, record, sentences, write_lines

DECIDE_THEN_HANG = """
import sys
from pathlib import Path
from PySide6.QtTest import QTest
from reviewer_app.app import start

app, window = start(Path(sys.argv[1]))
while not (window.isActiveWindow() and window.workspaces["Review"].reviewer.sentence):
    QTest.qWait(5)
for _ in range(20):
    QTest.keyClicks(window.focusWidget(), "n")
print(window.strip.message.text(), "torch" in sys.modules or "spacy" in sys.modules, flush=True)
sys.stdin.read()
"""


def test_scenario_1_a_kill_loses_no_saved_decision_and_the_window_never_loads_torch(folder):
    import_records(folder, [line for line in births(45) if line["relation"] != "NA"])
    command = [sys.executable, "-c", DECIDE_THEN_HANG, str(folder)]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as app:
        assert app.stdout.readline().strip() == "Saved: corrected to no relation False"
        app.kill()
    assert [line["relation"] for line in exported(folder)] == ["NA"] * 20 + ["born_in"] * 10
    assert {line["relation"] for line in exported(folder, labels="distant")} == {"born_in"}
    assert (api.info(folder).decisions, api.check(folder).ok) == (20, True)


def test_scenario_2_deciding_goes_on_during_an_import_and_a_cancelled_one_leaves_nothing(start, tmp_path, folder):
    import_records(folder, births(30))
    big = write_lines(tmp_path / "big.jsonl", [line | {"pad": "x" * 30} for line in births(150_000, first=30)])
    assert big.stat().st_size > 30e6
    app = start(folder)
    for cancel in ("stop", "kill"):
        app.data.import_box.add([big])
        app.settle()
        app.data.import_box.start()
        app.wait(lambda: app.window.strip.rows[0].bar.value() > 50)
        app.press(*"KNKNK")
        job = app.session.running(ImportJob)
        job.stop() if cancel == "stop" else job.cancel()
        app.finish_jobs()
    info = api.info(folder)
    assert (app.error, info.decisions, info.sentences, api.check(folder).ok) == ("", 10, 30, True)


def test_scenario_3_fast_keys_then_undo(start, folder):
    import_records(folder, births(2) + births(2, first=3))
    app, items = start(folder), sentences(folder)
    app.press("K", "N", "K", "Ctrl+Z")
    expected = [Choice(relations=("born_in",)), Choice(), None, None]
    assert [app.choice_of(item) for item in items] == expected
    assert app.reviewer.sentence == items[2]
    app.press("M")
    app.type("k n k a 1 z")
    app.press("Return")
    assert [app.choice_of(item) for item in items] == expected
    app.press("N")
    assert app.choice_of(items[2]) == Choice(note="k n k a 1 z")
    assert app.review.detail_pane.note.text() == ""


def test_undo_redo_and_the_place_survive_a_restart(start, folder):
    import_records(folder, births(5))
    app, items = start(folder), sentences(folder)
    app.press("N", "U", "W", "Ctrl+Z")
    app.window.close()
    app = start(folder)
    assert app.reviewer.sentence == items[2]
    app.press("Ctrl+Shift+Z")
    assert app.choice_of(items[2]) == Choice("wrong_entity")
    app.press("Z", "Z")
    assert ([app.choice_of(item) for item in items[:3]], app.reviewer.sentence) == ([Choice(), None, None], items[1])


def test_a_failed_save_says_so_and_does_not_advance(start, folder, monkeypatch):
    import_records(folder, births(3))
    app = start(folder)

    def full(decisions, seat):
        raise FileError("decisions.db", "database or disk is full")

    monkeypatch.setattr(app.session.project.decisions, "append", full)
    app.press("N")
    assert "Not saved" in app.error and "Saved" not in app.window.strip.message.text()
    assert (app.reviewer.sentence.id, app.reviewer.bag.decision(0)) == (1, None)


def test_a_note_is_not_lost_by_moving_on_or_closing(start, folder):
    import_records(folder, births(3))
    app, items = start(folder), sentences(folder)
    app.press("M")
    app.type("ask later")
    app.press("Esc", "Down", "K", "Up", "M")
    app.type("clear case")
    app.window.close()
    with Project(folder) as project:
        found = project.decisions.all()
    assert found[items[0].key].choice == Choice("unsure", note="ask later")
    assert found[items[1].key].choice == Choice(relations=("born_in",), note="clear case")


def test_type_ahead_picks_several_relations_and_makes_new_ones(start, sample):
    app = start(sample)
    first = app.reviewer.sentence
    app.press("T")
    app.type("stud")
    app.press("Tab")
    app.type("Admires")
    app.press("Return")
    assert app.choice_of(first) == Choice(relations=("Admires", "studied_at"))
    second = app.reviewer.sentence
    app.press("T")
    app.type("nk")
    app.press("Esc", "R")
    assert app.choice_of(second) == Choice("reversed", second.labels)
    assert app.session.project.standing.tally().total == 2


def test_scenario_4_the_other_direction_is_its_own_bag(start, folder):
    import_records(folder, [record("A met B", "A", "B", "met"), record("A met B", "B", "A", "met")])
    app = start(folder)
    app.press("N")
    assert app.review.bag_pane.title.text() == "B → A"
    assert app.reviewer.bag.decision(0) is None


@pytest.mark.parametrize("view", ["flagged", "relabelled"])
def test_accepting_walks_the_whole_queue_and_is_counted(start, trained, view):
    (trained / "cache").mkdir(exist_ok=True)
    (trained / "cache" / "backup.json").write_text('{"declined": true}')  # or its offer would fill the banner
    app = start(trained)
    if view == "relabelled":
        app.press("Q")
        app.settle()
    targets, seen = app.reviewer.queue.targets.tolist(), []
    for _ in targets:
        opinion, sentence = app.reviewer.opinion, app.reviewer.sentence
        assert opinion.relabelled if view == "relabelled" else opinion.is_flagged
        seen.append((sentence, opinion.suggestion))
        app.press("D" if opinion.suggestion else "K")
    app.settle()
    assert sorted(sentence.id for sentence, _ in seen) == targets and len(targets) > 10
    decisions = app.session.project.decisions.all()
    accepted = [(decisions[sentence.key], suggestion) for sentence, suggestion in seen if suggestion]
    assert all(
        (d.choice.labels, d.accepted, d.shown.suggestion, d.shown.run) == ((s,), "run", s, "dcre") for d, s in accepted
    )
    assert app.review.queue_pane.outcomes_line.text().startswith(f"{len(accepted)} accepted · 0 corrected")
    assert "Everything in this queue is decided" in app.review.banner.text.text()
