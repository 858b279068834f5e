"""The window's own failures reach the strip and the log, and the log is in the Help menu."""

import sys
import threading

import pytest

from core.config import log
from reviewer_app import window
from reviewer_app.shell.error_hooks import ErrorHooks
from reviewer_app.shell.log_dialog import LogDialog
from tests.helpers import births, import_records, inject


def broken(*_):
    raise ValueError("boom")


PLACES = {
    "slot": lambda app: app.window.trigger("about"),
    "read": lambda app: app.session.task().start(broken, print),
    "thread": lambda app: threading.Thread(target=broken).start(),
    "repair": lambda app: app.window.trigger("restore"),
}


@pytest.mark.qt_no_exception_capture
@pytest.mark.parametrize("place", PLACES)
def test_a_bug_is_shown_and_logged(start, folder, monkeypatch, place):
    for module, hook in ((sys, "excepthook"), (sys, "unraisablehook"), (threading, "excepthook")):
        monkeypatch.setattr(module, hook, getattr(module, hook))
    monkeypatch.setattr(window, "restore", broken)
    monkeypatch.setattr(window.questions, "about", broken)
    import_records(folder, births(3))
    app = start(folder)
    ErrorHooks(app.window.strip).install()
    PLACES[place](app)
    app.wait(lambda: app.error)
    assert "Unexpected error: ValueError: boom" in app.error and app.error.endswith(str(log.log_path()))
    app.window.trigger("log")
    dialog = app.window.findChild(LogDialog)
    assert dialog.path.text() == str(log.log_path()) and "in broken" in dialog.text.toPlainText()
    dialog.close()


def test_a_crashed_parser_is_logged_and_not_called_missing(start, folder, tmp_path, tiny_parser, monkeypatch):
    monkeypatch.setenv("BAGWISE_SPACY_MODEL", tiny_parser)
    inject(tmp_path, monkeypatch, "import sys; sys.modules['spacy'] = None")
    import_records(folder, births(3))
    app = start(folder)
    pane = app.review.tree_pane
    app.wait(lambda: "crashed" in pane.view.message)
    assert not pane.offer.isVisible() and "ParseJob" in log.log_path().read_text("utf-8")


def test_a_damaged_cache_is_not_called_a_missing_parser(start, folder):
    import_records(folder, births(3))
    (folder / "cache").mkdir()
    (folder / "cache" / "parses.db").write_bytes(b"damaged" * 1000)
    pane = start(folder).review.tree_pane
    assert "parses.db: it is damaged" in pane.view.message and not pane.offer.isVisible()
