"""Clashes, spans from another window, and the second backup."""

from PySide6.QtWidgets import QFileDialog

from core import api
from reviewer_app.review.spans import SpanDialog
from tests.cases import copy_of, decided, project_of_three, say
from tests.helpers import births, decide, import_records
from tests.store.test_backups import block


def test_a_clash_under_ones_own_name_is_shown_and_settled_with_a_digit(start, folder):
    laptop = copy_of(project_of_three(folder))
    say(folder, s2="NA")
    say(laptop, s2="lives_in")
    api.merge(folder, laptop)
    app = start(folder)
    app.window.show_workspace("Team")
    app.settle()
    assert "disagree on 1 sentence under the name tester" in app.team.clashes.text()
    app.click(app.team.sentences_button)
    app.settle()
    app.press("2")
    assert decided(folder) == {"s2": "lives_in"}
    app.press("Z")
    assert app.window.strip.message.text() == "Undone: 1 adjudication by tester"
    assert decided(folder) == {"s2": "disputed"}


def test_a_span_dialog_keeps_what_another_window_corrects_meanwhile(start, folder):
    app = start(project_of_three(folder), view="all")
    app.press("E")
    dialog = app.window.findChild(SpanDialog)
    api.span(folder, "s1", tail=(13, 20))
    dialog.nudge(0, 1)
    dialog.accept()
    assert api.span(folder, "s1").text == "[Ada was] born [in Arle]."
    assert [each.name for each in app.reviewer.sentence.mentions] == ["Ada was", "in Arle"]


def test_a_second_backup_is_offered_at_the_hundredth_decision(start, folder, tmp_path, monkeypatch):
    import_records(folder, births(120))
    decide(folder, [{"id": f"s{n}", "relations": []} for n in range(99)])
    app = start(folder, view="all")
    assert "second backup" not in app.review.banner.text.text()
    app.press("N")
    app.settle()
    assert "second backup" in app.review.banner.text.text()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "disk"))
    app.press("G")
    app.settle()
    app.press("N")
    assert "second backup" not in app.review.banner.text.text()
    (file,) = (tmp_path / "disk").glob("*/*.log")
    assert api.restore(tmp_path / "elsewhere", source=file).decisions == 101


def test_a_backup_that_fails_is_reported_at_the_key(start, folder):
    app = start(project_of_three(folder), view="all")
    block(folder / "backup")
    app.press("N")
    assert "saved in the project" in app.error and "is behind" in app.error
