import gc
import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from core.domain.records import Tree
from core.domain.text import Tokens
from core.jobs.specs import FetchParserJob
from core.store.outputs import rows_of
from reviewer_app import theme
from reviewer_app.actions import ACTIONS
from reviewer_app.shell.key_dialogs import KeysDialog
from reviewer_app.widgets.basic import choose
from reviewer_app.widgets.tree_layout import diagram
from tests.helpers import births, import_records, inject, record, sentences


def test_scenario_5_a_bag_of_5000_fetches_only_what_is_on_screen(start, folder):
    import_records(
        folder, [record(f"A met B on day {n}" + " and then some" * (n % 30), "A", "B", "met") for n in range(5000)]
    )
    app = start(folder)
    view = app.review.bag_pane.sentences
    assert view.count == 5000 and view.visible_rows()[0][0] == 0
    app.press("End")
    app.settle()
    place, top, height = view.visible_rows()[-1]
    assert place == 4999 and top + height <= view.viewport().height()
    assert "day 4999" in app.reviewer.sentence.text
    assert len(app.reviewer.bag._sentences) < 100


@pytest.mark.parametrize("text", ["📉📰 Quito is in Ecuador", "-lrb- <b>𝒜</b> -rrb- Quito\nis in Ecuador"])
def test_scenario_6_exactly_the_two_names_are_highlighted(start, folder, text):
    import_records(folder, [record(text, "Quito", "Ecuador", "in")])
    layout = start(folder).review.bag_pane.sentences.text_layout(0)
    units = layout.text().encode("utf-16-le")
    assert [units[2 * r.start : 2 * (r.start + r.length)].decode("utf-16-le") for r in layout.formats()] == [
        "Quito",
        "Ecuador",
    ]


def test_users_text_is_never_markup(start, folder):
    import_records(folder, [record("<h1>A met <i>B", "<h1>A", "<i>B", "<img src=x>")])
    app = start(folder)
    marked = [label for label in app.window.findChildren(QLabel) if "<" in label.text()]
    assert marked and all(label.textFormat() == Qt.TextFormat.PlainText for label in marked)
    assert "&lt;h1&gt;A" in app.review.bag_pane.title.toolTip()


def test_scenario_11_trees_from_the_file(start, folder):
    def line(heads):
        tokens = list("abcde"[: len(heads)])
        return {"token": tokens, "h": {"pos": [0, 1]}, "t": {"pos": [1, 2]}, "relation": "r", "stanford_head": heads}

    result = import_records(folder, [line([2, 0, 2, 5, 0]), line([2, 0, -1]), line([2, 1])])
    assert [(problem.line, "cycle" in problem.cause) for problem in result.problems] == [(3, True)]
    app = start(folder)
    view = app.review.tree_pane.view
    app.press("F")
    assert [word.label for word in view.words].count("root") == 2
    assert {(arc.head, arc.dependent) for arc in view.arcs} == {(1, 0), (1, 2), (4, 3)}
    app.press("Down")
    assert [word.label for word in view.words] == ["", "root", "unattached"] and len(view.arcs) == 1
    app.press("Down")
    assert "cycle" in view.message and not view.arcs


def test_scenario_11_the_sentence_on_screen_is_parsed_first_and_the_parser_recorded(
    start, folder, tiny_parser, monkeypatch
):
    monkeypatch.setenv("BAGWISE_SPACY_MODEL", tiny_parser)
    import_records(folder, births(200))
    app = start(folder)
    pane = app.review.tree_pane
    assert (pane.view.message, pane.view.arcs) == ("Parsing…", [])
    app.reviewer.go(150)
    app.review.refresh()
    app.wait(lambda: pane.view.words)
    parses = app.session.project.parses
    assert pane.source.text() == "from spaCy en_tiny 1.0.0"
    assert parses.db.value("SELECT key FROM parses ORDER BY rowid") == sentences(folder)[150].key
    assert app.session.project.trees([app.reviewer.sentence])[0].heads.count(0) == 1 and parses.count() < 20
    app.window.trigger("parse")
    app.finish_jobs()
    assert parses.count() == 200


@pytest.mark.parametrize("online", [True, False])
def test_a_missing_parser_is_offered_and_nothing_else_needs_it(
    start, tmp_path, folder, tiny_parser, monkeypatch, online
):
    monkeypatch.setenv("BAGWISE_SPACY_MODEL", str(tmp_path / "model"))
    action = f"__import__('shutil').copytree({tiny_parser!r}, {str(tmp_path / 'model')!r})" if online else "sys.exit(1)"
    inject(
        tmp_path,
        monkeypatch,
        f"import sys, spacy.cli\nsys.modules['spacy.cli.download'].download = lambda name: {action}",
    )
    import_records(folder, births(3))
    app = start(folder)
    pane = app.review.tree_pane
    assert pane.offer.isVisible() and "not installed" in pane.view.message
    app.press("K")
    assert app.session.project.standing.tally().kept == 1
    pane.fetch()
    assert app.session.running(FetchParserJob)
    app.wait(lambda: pane.view.words if online else "could not be downloaded" in app.error)
    assert pane.offer.isVisible() != online


def test_pruning_folds_the_words_beyond_k():
    tree = Tree((2, 0, 4, 5, 2, 7, 5, 9, 5), ("x",) * 9, "test")
    tokens = Tokens(["I", "think", "young", "Ann", "left", "old", "Rome", "very", "early"], [(3, 4), (6, 7)])
    shown = {k: " ".join(word.text for word in diagram(tree, tokens, k, fold=True)[0]) for k in (0, 1, None)}
    assert shown == {0: "… Ann left … Rome …", 1: "… young Ann left old Rome … early", None: " ".join(tokens.words)}
    assert sum(arc.on_path for arc in diagram(tree, tokens, 1, fold=False)[1]) == 2


def test_scenario_15_attention_names_its_relation_and_follows_its_sentences(start, trained):
    app = start(trained)
    app.session.choose_run("att")
    app.settle()
    app.reviewer.open(max(app.session.project.corpus.bags(range(136)).values(), key=lambda bag: bag.size).id)
    pane, run, orders = app.review.bag_pane, app.session.run, set()
    for _ in range(3):
        app.press("S")
        bag = app.reviewer.bag
        orders.add(tuple(bag.ids))
        rows = rows_of(run.outputs.sentences, [bag.sentence(place).id for place in range(len(bag))])
        assert np.array_equal(
            bag.attention, run.outputs.attention[rows][:, [run.relations.index(r) for r in bag.relations]]
        )
        assert bag.attention.sum(0) == pytest.approx(1, abs=1e-5)
        place, top, height = pane.heatmap.rows[1]
        assert pane.heatmap.image.image[top + height // 2] == pytest.approx(bag.attention[place] / bag.peaks)
    assert len(orders) > 1
    assert f"attention for {bag.bag.labels[0]}" in pane.legend.text() and "gradient × input" in pane.legend.text()
    pane.heatmap.relation_picked.emit(other := next(name for name in bag.relations[1:] if name != "NA"))
    assert f"attention for {other}" in pane.legend.text()
    app.session.choose_run("ave")
    app.settle()
    assert "pcnn-ave has no attention" in pane.legend.text() and not pane.heatmap.isVisible()


def test_search_and_filters_narrow_the_queue(start, sample):
    app = start(sample)
    app.press("/")
    app.type("krakow")
    app.press("Return")
    app.settle()
    assert "Kraków" in app.reviewer.sentence.text and app.session.project.standing.tally().total == 0
    pane = app.review.queue_pane
    choose(pane.relation, "founder_of")
    pane.relation.activated.emit(0)
    app.settle()
    assert app.reviewer.sentence is None and "Nothing matches" in pane.bags.message
    app.press(*"AKN1TRWUZ", "Down", "End", "Right")
    assert app.error == "" and app.session.project.standing.tally().total == 0


def test_cycles_are_collected_on_the_windows_thread_alone(start, sample):
    app, threads = start(sample), set()
    gc.callbacks.append(lambda *_: threads.add(threading.current_thread()))
    try:
        app.session.task().start(lambda: [[] for _ in range(50_000)], lambda kept: setattr(app, "kept", kept))
        app.wait(lambda: threads)
    finally:
        gc.callbacks.pop()
    assert threads == {threading.main_thread()}


def test_every_command_has_a_handler_and_its_own_keys(start, sample):
    app = start(sample)
    for action in ACTIONS:
        assert action.name in (
            app.window.workspaces[action.owner].handlers() if action.owner else app.window._handlers()
        )
    keys = [
        (key, owner)
        for a in ACTIONS
        for key in a.keys
        for owner in ([a.owner] if a.owner and not a.anywhere else app.window.workspaces)
    ]
    assert len(keys) == len(set(keys))
    assert KeysDialog(app.window).sizeHint().height() < 700
    app.press("Ctrl+K")
    app.type("go train")
    app.press("Return")
    assert app.window.current == "Train"
    app.press("K", "N")
    assert app.session.project.standing.tally().total == 0


def test_every_workspace_fits_a_small_screen_in_both_themes(start, trained):
    app = start(trained)
    for name in app.window.workspaces:
        app.window.show_workspace(name)
        lightness = []
        for colours in ("dark", "light"):
            theme.choose(colours=colours)
            app.settle()
            lightness.append(
                app.window.grab()
                .toImage()
                .scaled(1, 1, mode=Qt.TransformationMode.SmoothTransformation)
                .pixelColor(0, 0)
                .lightness()
            )
        assert lightness[0] < 90 and lightness[1] > 190
        assert app.window.pages.size() == app.window.pages.parentWidget().size(), name
