import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from core import api
from core.jobs.specs import TrainJob
from reviewer_app.data.export import ExportDialog
from reviewer_app.widgets.basic import choose
from tests.helpers import at_step, births, inject, read_lines, write_lines


def test_the_first_start_offers_the_sample_and_ends_in_review(start):
    app = start()
    app.click(app.window.welcome.sample_button)
    app.finish_jobs()
    assert app.window.current == "Review" and app.session.run.traits.objective.detects_noise
    app.wait(lambda: app.reviewer.advice)
    assert app.reviewer.opinion and "the head" in app.review.detail_pane.sections["guideline"][1].text()


def test_dropped_files_are_previewed_imported_and_described(start, tmp_path, folder):
    files = [
        write_lines(tmp_path / "train.jsonl", [*births(6), "oops"]),
        write_lines(tmp_path / "test.jsonl", births(2, first=5)),
        write_lines(tmp_path / "rel2id.json", [{"NA": 0, "born_in": 1}]),
        write_lines(tmp_path / "notes.txt", ["hello"]),
    ]
    app = start(folder)
    box = app.data.import_box
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(file) for file in files])
    app.data.dropEvent(
        QDropEvent(
            QPointF(), Qt.DropAction.CopyAction, dropped, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        )
    )
    app.settle()
    assert app.window.current == "Data" and "notes.txt" in box.report.text()
    assert box.table.cells.rows[0] == (1, "P0", "C0", "born_in", "P0 was born in C0 .")
    app.click(box.start_button)
    app.finish_jobs()
    assert app.data.relations.table.cells.rows == [("born_in", 4, 1), ("no relation", 2, 1)]
    assert app.data.leaks.cells.rows == [("P5 → C5", "test, train", 1)]
    assert app.data.problems.cells.rows[0][:2] == ("train.jsonl", 7)
    app.data.relations.guideline.setFocus()
    app.type("Says where.")
    app.window.close()
    assert start(folder).review.detail_pane.sections["guideline"][1].text() == "born_in: Says where."


def test_scenario_2_decide_while_training_then_stop_and_resume(start, trained):
    app = start(trained)
    form = app.train.form
    choose(form.model, "cnn-att")
    form.epochs.setValue(5000)
    form.more.setText("patience=5000")
    app.window.trigger("train")
    app.wait(lambda: np.size(app.train.curves.dev.plotItem.curves[0].yData) > 2)
    assert "left" in app.window.strip.rows[0].left.text()
    app.press("Ctrl+2")
    app.settle()
    app.press(*"DKN")
    on_screen = app.reviewer.sentence
    assert app.session.running(TrainJob) and api.info(trained).decisions == 3
    app.press("Ctrl+.")
    app.finish_jobs()
    assert (app.error, app.reviewer.sentence, app.session.run.name) == ("", on_screen, "dcre")
    assert "cnn-att-1 is ready" in app.review.banner.text.text()

    app.window.show_workspace("Train")
    done = len(app.train.selected.info.epochs)
    app.click(app.train.resume_button)
    app.wait(lambda: len(app.train.curves.epochs) > done)
    app.press("Ctrl+.")
    app.finish_jobs()
    assert (app.train.selected.name, app.train.selected.info.resumed_from) == ("cnn-att-2", "cnn-att-1")


def test_retraining_ends_with_before_and_after_and_the_corrections_export(start, trained):
    app = start(trained)
    app.press("Ctrl+R")
    assert "no decisions" in app.error
    app.press("Ctrl+2")
    app.settle()
    app.press(*"N" * 25, "Ctrl+R")
    app.finish_jobs()
    run = app.session.run
    assert (run.name, run.info.control, run.info.settings) == (
        "dcre-corrected-1",
        "dcre",
        app.session.project.runs.get("dcre").info.settings,
    )
    assert 0 < run.info.decisions <= 25
    assert app.train.details.toPlainText().startswith(
        "Before (dcre) and after (dcre-corrected-1), against gold on 31 test bags"
    )
    app.press("Ctrl+E")
    app.window.findChild(ExportDialog).accept()
    app.finish_jobs()
    lines = [line for split in ("train", "test") for line in read_lines(trained / "export" / f"{split}.jsonl")]
    assert [line["relation"] for line in lines if "decision" in line] == ["NA"] * 25


@pytest.mark.parametrize("fault", ["torch.empty(2**55)", "os.kill(os.getpid(), getattr(signal, 'SIGKILL', 9))"])
def test_scenario_13_running_out_of_memory_fails_the_run_and_nothing_else(start, tmp_path, trained, monkeypatch, fault):
    inject(tmp_path, monkeypatch, at_step(3, fault))
    app = start(trained)
    app.press("N")
    app.window.trigger("train")
    app.finish_jobs()
    assert "Memory ran out. Lower batch_size" in app.error
    assert app.train.table.cells.rows[0][:3] == ("dcre-1", "dcre", "✕ failed")
    info = api.info(trained)
    assert (info.runs, info.decisions, info.run_status["dcre-1"], api.check(trained).ok) == (3, 1, "failed", True)
    assert app.window.isVisible() and app.session.run.name == "dcre"
