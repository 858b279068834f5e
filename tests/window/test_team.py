"""Bringing data in, editing it, and working as a team, in the window."""

from pathlib import Path

from PySide6.QtWidgets import QInputDialog

from core import api
from core.domain.text import marked
from core.store.project import Project
from reviewer_app.data.columns import ColumnsDialog
from reviewer_app.data.labelling import LabellingDialog
from reviewer_app.review.spans import SpanDialog
from reviewer_app.team.packets import PacketsDialog
from reviewer_app.widgets.basic import choose
from tests.helpers import add_run, births, exported, facts_project, import_records, sentences, write_lines
from tests.team.test_team import say


def status(app):
    return app.review.bag_pane.sentences.status(app.reviewer.cursor)[0]


def test_the_column_picker_opens_for_a_table_that_is_not_understood(start, folder, tmp_path):
    app = start(folder)
    box = app.data.import_box
    box.add(
        [
            write_lines(
                tmp_path / "a.csv",
                ["Satz;Wer;Wo;Art", "Ana lebt in Quito;Ana;Quito;wohnt", "Bo sah Lima;Bo;Lima;keine"],
            )
        ]
    )
    app.settle()
    picker = app.window.findChild(ColumnsDialog)
    assert not box.start_button.isEnabled()
    for number, role in enumerate(("sentence", "head", "tail", "relation"), 1):
        choose(picker.boxes[role], str(number))
    assert picker.records.cells.rows[0][1:4] == ("Ana", "Quito", "wohnt")
    picker.accept()
    app.settle()
    box.negatives.insert("keine")
    app.click(box.start_button)
    app.finish_jobs()
    assert [each.labels for each in sentences(folder)] == [("wohnt",), ("NA",)]


def test_a_corpus_is_built_from_facts_after_a_preview(start, folder, tmp_path):
    app = start(folder)
    app.window.trigger("label")
    dialog = app.window.findChild(LabellingDialog)
    dialog.facts.line.setText(str(write_lines(tmp_path / "facts.csv", ["head,relation,tail", "Ana,in,Quito"])))
    dialog.text.line.setText(str(write_lines(tmp_path / "a.txt", ["Ana is in Quito. So is Bo."])))
    dialog.accept()
    app.wait(dialog.go.isEnabled)
    assert (len(dialog.table.cells.rows), dialog.go.text(), sentences(folder)) == (1, "Build the corpus", [])
    dialog.accept()
    app.finish_jobs()
    assert app.session.summary.sentences == 1


def test_renaming_correcting_a_span_and_replacing_the_corpus(start, folder, tmp_path):
    import_records(folder, births(3))
    app = start(folder, view="all")
    app.press("K", "E")
    dialog = app.window.findChild(SpanDialog)
    dialog.take(1)
    dialog.nudge(0, 1)
    dialog.accept()
    assert marked(app.reviewer.sentence) == "[P1] was born in [C1 .]"
    app.window.show_workspace("Data")
    app.data.relations.rename()
    question = app.window.findChild(QInputDialog)
    question.setTextValue("birthplace")
    question.accept()
    app.settle()
    assert (app.reviewer.sentence.labels, exported(folder)[0]["relation"]) == (("birthplace",), "birthplace")
    app.data.import_box.add([write_lines(tmp_path / "train.jsonl", births(1, 2))])
    app.settle()
    app.data.import_box.replace.setChecked(True)
    app.data.import_box.start()
    app.finish_jobs()
    assert [row[0] for row in app.data.orphans.cells.rows] == ["[P0] was born in [C0] .", "[P1] was born in [C1] ."]
    assert app.reviewer.sentence.text == "P2 visited C2 ."


def test_others_choices_are_hidden_until_ones_own_and_disputes_are_settled(start, folder):
    import_records(folder, births(3))
    say(folder, "other", {0: ["secret"], 1: []})
    app = start(folder, view="second")
    assert len(app.reviewer.queue.bags) == 2 and "secret" not in status(app)
    assert not app.review.detail_pane.sections["others"][1].text()
    app.press("K", "N", "Left")
    assert status(app) == "✓ kept born_in · other: secret"
    app.press("Ctrl+7")
    app.settle()
    assert app.team.tables["Sentences"][0].cells.rows[0][:3] == ["All", 2, 0.5]
    app.click(app.team.sentences_button)
    app.settle()
    app.press("1")
    assert (exported(folder)[0]["relation"], api.agreement(folder).agreement) == ("secret", 0.5)
    app.press("Z")
    assert len(api.adjudicate(folder)) == 1


def test_a_packet_is_cut_worked_on_and_merged(start, folder):
    import_records(folder, births(4))
    lead = start(folder, view="all")
    lead.window.trigger("packets")
    dialog = lead.window.findChild(PacketsDialog)
    dialog.names.setText("A, B")
    dialog.accept()
    lead.settle()
    helper = start()
    file = folder / "packets" / "A.bagwise"
    helper.window.open_project(file)
    helper.settle()
    helper.press("N", "K")
    assert (list(helper.window.workspaces), helper.session.jobs) == (["Review"], [])
    helper.window.close()
    lead.team.merge([file])
    lead.settle()
    assert lead.team.report.annotators["A"].decisions == 2


def test_facts_are_judged_in_a_packet_and_adjudicated_at_home(start, folder, tmp_path):
    add_run(facts_project(folder, 1, 0), "run", [0.9])
    for packet, key in zip(api.packet(folder, tmp_path, ["A", "B"], runs=["run"], overlap=1), "RW"):
        helper = start()
        helper.window.open_project(Path(packet.file))
        helper.settle()
        helper.press(key)
        helper.window.close()
        api.merge(folder, packet.file)
    app = start(folder)
    app.press("Ctrl+3")
    app.settle()
    app.session.facts_wanted.emit("second")
    app.settle()
    assert app.judge.judge.fact and app.judge.fact_pane.verdict.text() == ""
    app.session.facts_wanted.emit("disputed")
    app.settle()
    assert app.judge.fact_pane.verdict.text() == "A: right\nB: wrong"
    app.press("R")
    with Project(folder) as project:
        assert list(project.verdicts.all().values()) == ["right"]
