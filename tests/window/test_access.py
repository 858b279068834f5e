"""Rebound keys, larger text, screen readers, right-to-left text, and faults as the window shows them."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QTextLayout
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from core import api
from core.config.preferences import load_preferences
from core.domain.records import Choice
from reviewer_app.actions import ACTIONS
from reviewer_app.keys import with_keys
from reviewer_app.shell.key_dialogs import RebindDialog
from reviewer_app.widgets.key_button import KeyButton
from reviewer_app.words import arrowed
from tests.helpers import births, decide, import_records, record


def test_no_usual_key_means_two_things(start):
    start()
    assert all(with_keys(action.name, action.keys) == {} for action in ACTIONS)


def test_a_key_is_rebound_by_keyboard_and_kept(start, folder):
    import_records(folder, births(4))
    app = start(folder, view="all")
    app.window.trigger("rebind")
    dialog = app.window.findChild(RebindDialog)
    QTest.keyClicks(dialog.search, "decide no relation")
    QTest.keyClicks(dialog.key, "k")
    assert "already means “Keep the distant label”" in dialog.error.text()
    QTest.keyClicks(dialog.key, "j")
    dialog.accept()
    app.window.activateWindow()
    app.wait(app.window.isActiveWindow)
    first = app.reviewer.sentence
    app.press("N")
    assert app.choice_of(first) is None
    app.press("J")
    assert app.choice_of(first) == Choice() and load_preferences().keys == {"no_relation": ["J"]}
    assert [each.key for each in app.review.findChildren(KeyButton) if each.name == "no_relation"] == ["J"]


def test_text_grows_at_once_and_the_window_does_not(start, trained):
    app = start(trained)
    sentences = app.review.bag_pane.sentences
    size = app.window.size()

    def heights():
        app.settle()
        rows = app.review.queue_pane.bags
        return sentences.text_layout(0).lineAt(0).height(), rows.rowHeight(0), app.review.bag_pane.title.height()

    usual = heights()
    app.press(*["Ctrl+="] * 9)
    assert all(large > 1.5 * small for large, small in zip(heights(), usual))
    assert load_preferences().text_size == 200 and app.window.size() == size
    app.press("Ctrl+0")
    assert heights() == usual


def unnamed(root):
    def is_control(widget):
        inner = widget.focusProxy() or widget.objectName().startswith("qt_")
        return widget.isVisibleTo(root) and not inner and (widget.focusPolicy() & Qt.FocusPolicy.TabFocus)

    controls = list(filter(is_control, root.findChildren(QWidget)))
    assert controls
    return [
        f"{type(each).__name__} in {type(root).__name__}"
        for each in controls
        if not (each.accessibleName() or QAccessible.queryAccessibleInterface(each).text(QAccessible.Text.Name))
    ]


def test_every_control_has_a_name(start, trained):
    app = start(trained)
    missing = []
    for name, workspace in app.window.workspaces.items():
        app.window.show_workspace(name)
        app.settle()
        missing += unnamed(workspace)
    for command in ("export", "label", "packets", "new_relation", "bulk", "spans", "rebind"):
        app.window.show_workspace("Review")
        app.window.trigger(command)
        (dialog,) = [each for each in app.window.findChildren(QDialog) if each.isVisible()]
        missing += unnamed(dialog)
        dialog.reject()
    assert missing == []


def test_compare_and_map_need_no_mouse(start, trained):
    app = start(trained)
    app.press("Ctrl+4")
    app.settle()
    app.press("Q", "Q", "Q")
    app.compare.confusion.table.setFocus()
    app.press("Down", "Return")
    assert app.compare.evidence.title.text().startswith("Labelled")
    app.press("Ctrl+5")
    app.wait(lambda: app.map.map)
    app.map.legend.setFocus()
    app.press("Down", "O")
    app.settle()
    assert app.window.current == "Review" and app.reviewer.filter.view == "picked" and len(app.reviewer.queue.bags)


def test_right_to_left_text_starts_at_the_right_and_the_arrow_leaves_the_head(start, folder):
    tree = {"heads": [2, 0, 2], "deprels": ["nsubj", "root", "obl"]}
    import_records(folder, [record("דוד נולד בחיפה", "דוד", "בחיפה", "born_in", **tree)])
    app = start(folder, view="all")
    sentences = app.review.bag_pane.sentences
    assert sentences.text_layout(0).lineAt(0).cursorToX(0)[0] > sentences.width() / 2
    assert [word.text for word in app.review.tree_pane.view.words] == ["בחיפה", "נולד", "דוד"]
    text = arrowed(["דוד", "חיפה"])
    layout = QTextLayout(text, QApplication.font())
    layout.beginLayout()
    line = layout.createLine()
    line.setLineWidth(500)
    layout.endLayout()
    assert line.cursorToX(text.index("דוד") + 1)[0] < line.cursorToX(text.index("חיפה") + 1)[0]


def test_two_windows_say_so_and_keep_both_decisions(start, folder):
    import_records(folder, births(4))
    first = start(folder, view="all")
    second = start(folder, view="all")
    assert first.error == "" and "another window" in second.error
    second.press("N")
    first.window.activateWindow()
    first.wait(first.window.isActiveWindow)
    first.settle()
    assert first.reviewer.bag.decision(0).choice == Choice()
    first.press("Right", "K")
    assert api.info(folder).decisions == 2 and api.check(folder).ok


@pytest.mark.parametrize("name", ["decisions.db", "cache/parses.db"])
def test_a_damaged_project_is_repaired_from_the_menu(start, folder, name):
    import_records(folder, births(4))
    decide(folder, [{"id": "s0", "relations": []}])
    (folder / "cache").mkdir()
    (folder / name).write_bytes(b"damaged" * 1000)
    app = start()
    app.window.open_project(folder)
    app.wait(lambda: "Check and repair the project" in app.error)
    app.window.trigger("restore")
    app.wait(lambda: app.session)
    app.settle()
    assert app.session.project.standing.tally().total == 1 and "damaged" in app.error and "✕" not in app.error


def test_a_damaged_run_is_named_and_put_aside(start, trained):
    path = trained / "runs" / "dcre" / "outputs" / "attention.npy"
    path.write_bytes(path.read_bytes()[:-4] + b"oops")
    app = start(trained)
    assert "attention.npy: the run is damaged" in app.error and app.session.run is None
    app.press("Esc")
    assert app.error == "" and app.reviewer.sentence
