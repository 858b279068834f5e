"""The window asks before it replaces a file that is not Bagwise's to replace."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox

from reviewer_app.data.export import ExportDialog
from tests.helpers import add_run, births, decide, facts_project, import_records

MINE = b"my own work\n"


def answer(app, button):
    def boxes():
        return [box for box in app.window.findChildren(QMessageBox) if box.isVisible()]

    app.wait(boxes)
    (box,) = boxes()
    assert box.textFormat() == Qt.TextFormat.PlainText
    text = box.text()
    app.click(next(each for each in box.buttons() if button in each.text()))
    app.finish_jobs()
    return text


def check_that_it_asks(app, write, path):
    path.write_bytes(MINE)
    write()
    assert str(path) in answer(app, "Cancel")
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == MINE
    write()
    answer(app, "Replace")
    assert path.read_bytes() != MINE and not app.error


@pytest.fixture
def out(tmp_path):
    (tmp_path / "R&D").mkdir()
    return tmp_path / "R&D"


def test_facts_and_tables_of_agreement(start, folder, out, monkeypatch):
    import_records(folder, births(6))
    decide(folder, [{"id": "s2", "relations": ["born_in"]}])
    app = start(folder)
    app.session.workspace_wanted.emit("Data")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(out / "facts.csv"), ""))
    check_that_it_asks(app, app.data.export_facts, out / "facts.csv")
    (out / "facts.csv").unlink()

    app.session.workspace_wanted.emit("Team")
    app.settle()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(out))
    check_that_it_asks(app, app.team._export, out / "pairs.csv")


def test_export(start, folder, out):
    import_records(folder, births(6))
    app = start(folder)
    app.session.workspace_wanted.emit("Data")

    def export():
        dialog = ExportDialog(app.data, app.session)
        dialog.folder.line.setText(str(out))
        dialog.accept()

    check_that_it_asks(app, export, out / "train.jsonl")


def test_the_sheet_the_verdicts_tables_and_the_report(start, folder, out):
    add_run(facts_project(folder, 2, 2), "a", [0.9, 0.7, 0.5, 0.1])
    app = start(folder)
    for name in ("sheet", "tables", "report"):
        (out / name).mkdir()
    app.session.workspace_wanted.emit("Judge")
    app.wait(lambda: app.judge.judge)
    check_that_it_asks(app, lambda: app.judge.export_sheet(out / "sheet" / "a.csv"), out / "sheet" / "a.csv")
    app.judge.results_pane.refresh(app.judge.judge)
    check_that_it_asks(app, lambda: app.judge.results_pane.export(out / "tables"), out / "tables" / "gaps.csv")

    app.session.workspace_wanted.emit("Compare")
    app.wait(lambda: app.compare.evidence.comparison)
    check_that_it_asks(app, lambda: app.compare.export(out / "report"), out / "report" / "curves.svg")
