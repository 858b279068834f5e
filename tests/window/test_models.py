"""Each family's evidence, trying a sentence, and defining a relation."""

from core import api
from core.store.project import Project
from reviewer_app.review.new_relation import NewRelationDialog
from reviewer_app.review.try_text import TryDialog
from tests.engine.test_presets import SMALL
from tests.engine.test_training import train
from tests.helpers import births, documents, import_records, noisy, parsed, triples, write_json


def trained_as(folder, *models, **settings):
    with Project(folder) as project:
        for model in models:
            train(project, model, **{"epochs": 4} | SMALL | settings)


def test_review_draws_the_graph_that_the_run_saw(start, folder):
    import_records(folder, parsed(noisy(30, 0)))
    trained_as(folder, "pcnn-att", "aggcn")
    trained_as(folder, "gcn", prune=0)
    app = start(folder, view="all")
    pane = app.review.tree_pane
    kept = [word for word in pane.view.words if word.kept]
    assert (len(kept), sum(word.share for word in kept) > 0.99, pane.view.soft) == (3, True, [])
    assert pane.source.text() == "K = 0 · %: share of the pooling"
    app.session.choose_run("aggcn-1")
    app.settle()
    assert len(pane.view.soft) == 8 and all(word.kept for word in pane.view.words)
    pane.view.grab()
    app.session.choose_run("pcnn-att-1")
    app.settle()
    assert (pane.distance.currentText(), pane.source.text()) == ("K = 1", "from the imported file")


def test_review_shows_three_entities_and_the_arc_between_sentences(start, folder, tmp_path):
    api.import_files(folder, write_json(tmp_path / "fold.json", triples(30)))
    trained_as(folder, "gs-lstm-pa")
    app = start(folder, view="all")
    view = app.review.tree_pane.view
    assert [word.entity for word in view.words if word.entity is not None] == [1, 2, 0]
    assert [arc.joins_sentences for arc in view.arcs].count(True) == 1
    assert app.review.bag_pane.legend.text().endswith("tints: position-aware attention")
    app.window.grab()
    sentence = app.reviewer.sentence
    app.press("N")
    assert app.choice_of(sentence).relations == ()


def test_review_shows_a_documents_mentions_and_evidence(start, folder, tmp_path):
    api.import_files(folder, write_json(tmp_path / "train.json", documents(60)))
    trained_as(folder, "doc-bilstm")
    app = start(folder, view="all")
    app.reviewer.open(2, 2)
    app.review.refresh()
    rows = app.review.document_pane.rows
    assert rows.isVisible() and [roles for _, roles in rows.lines] == [[0], [0, 1]]
    assert (rows.given, next(iter(rows.probabilities))) == ({1}, 1)
    rows.grab()


def test_trying_a_sentence_and_defining_a_relation(start, folder):
    import_records(folder, noisy(90, 0))
    trained_as(folder, "pcnn-att")
    app = start(folder, view="all")
    app.press("Ctrl+T")
    box = app.window.findChild(TryDialog)
    box.text.setPlainText("<e1>P1</e1> died in <e2>C4</e2> .")
    app.wait(lambda: box.extractions)
    assert box.table.cells.rows[0][:3] == ("P1", "C4", "died_in") and max(box.sentence.saliency) == 1
    box.text.setPlainText("P1 died in C4 .")
    app.wait(lambda: not box.extractions)
    assert "Mark the entities" in box.table.empty
    box.close()
    app.wait(lambda: not app.session.jobs)

    app.window.trigger("new_relation")
    dialog = app.window.findChild(NewRelationDialog)
    dialog.name.setText("perished")
    dialog.accept()
    assert "Give an example" in dialog.error.text()
    dialog.examples.setPlainText("[P1] died in [C4] .")
    dialog.accept()
    app.finish_jobs()
    first = app.reviewer.sentence
    app.window.trigger("accept")
    assert app.choice_of(first).relations == ("died_in", "perished")
    assert app.reviewer.sentence != first and app.reviewer.sentence.labels == ("died_in",)


def test_compare_judge_and_train_say_what_they_leave_out(start, folder):
    import_records(folder, births(30))
    api.train(folder, "pcnn-att", "run", epochs=1, dev_share=0, device="cpu")
    import_records(folder, births(40, 20), "test")
    api.evaluate(folder, "run")
    app = start(folder)
    for key in ("Ctrl+6", "Ctrl+3", "Q", "Ctrl+4"):
        app.press(key)
        app.settle()
    said = "10 of the 40 test bags. Those were left out."
    assert said in app.train.details.toPlainText() and said in app.judge.results_pane.statement.text()
    assert "held-out on test, less 10 bags" in app.compare.protocol.text()
    app.compare.include_seen.click()
    app.settle()
    assert "40 bags" in app.compare.protocol.text() and "held-out" not in app.compare.protocol.text()
