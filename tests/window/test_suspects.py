from core import api
from core.domain.records import Choice
from reviewer_app.review.bulk import BulkDialog
from tests.helpers import import_records, noisy, record


def ranked(start, folder):
    api.suspects(folder, top=0)
    app = start(folder, view=None)
    app.wait(lambda: app.reviewer.queue.beliefs)
    app.settle()
    return app


def test_a_new_project_is_ranked_in_the_background_and_offers_the_model(start, folder):
    import_records(folder, noisy(150))
    app = start(folder, view=None)
    on_screen = app.reviewer.sentence
    app.wait(lambda: "lacks the entailment model" in app.review.banner.text.text())
    assert app.reviewer.sentence == on_screen and app.review.banner.button.text() == "Download (G)"
    app.press("Right")
    assert app.reviewer.advice.wrong > 0.5
    app.click(app.review.banner.button)
    app.wait(lambda: "could not be downloaded" in app.review.banner.text.text())
    assert app.error == ""


def test_decisions_reorder_what_lies_ahead_and_never_what_is_on_screen(start, folder):
    verbs = ["was born in", "flew to", "is a native of"]
    import_records(folder, [record(f"P{n} {verbs[n % 3]} C{n} .", f"P{n}", f"C{n}", "born_in") for n in range(300)])
    app, hits = ranked(start, folder), []
    for count in range(1, 51):
        hits.append("flew" in app.reviewer.sentence.text)
        app.press("N" if hits[-1] else "K")
        shown = app.reviewer.sentence, app.reviewer.advice, app.reviewer.position
        app.wait(lambda count=count: len(app.reviewer.queue.beliefs.judged) == count)
        assert (app.reviewer.sentence, app.reviewer.advice, app.reviewer.position) == shown
    decisions = list(app.session.project.decisions.all().values())
    assert [n for n, decision in enumerate(decisions) if decision.audit == "all"] == [9, 29, 49]
    assert all(hit or decision.audit for hit, decision in zip(hits[-15:], decisions[-15:]))
    assert "% hit" in app.review.queue_pane.tally_line.text() and "3 so far" in app.review.queue_pane.estimate.text()
    assert "✕ wrong" in app.review.detail_pane.sections["alike"][1].text()
    app.press("A")
    last = list(app.session.project.decisions.all().values())[-1]
    assert (last.choice, last.outcome, last.accepted) == (Choice(), "accepted", "queue")


def test_the_top_suspect_comes_next_after_a_restart_or_a_jump_down_the_list(start, folder):
    import_records(folder, noisy(300))
    for restart in (False, True):
        app = ranked(start, folder)
        app.review.queue_pane.bags.picked.emit(250)
        shown = app.reviewer.sentence
        if restart:
            app.window.close()
            app = ranked(start, folder)
        app.review.ranking.learn()
        app.wait(lambda app=app: app.reviewer.position < 2)
        assert app.reviewer.sentence == shown and app.reviewer.advice.wrong < 0.5
        app.press("K")
        assert app.reviewer.advice.wrong > 0.5
        app.window.close()


def test_an_unsure_suggestion_is_not_on_the_accept_key(start, folder):
    import_records(folder, [*noisy(9, share=0), record("A wed B", "A", "B", "rare")])
    app = ranked(start, folder)
    while app.reviewer.sentence.labels != ("rare",):
        app.press("Right")
    app.press("A")
    assert not app.review.detail_pane.accept.isEnabled() and not app.session.project.decisions.all()


def test_one_key_drops_the_most_suspect_of_several_labels(start, folder):
    import_records(
        folder, [*noisy(90, share=0), *(record("A died in B .", "A", "B", r) for r in ("born_in", "died_in"))]
    )
    app = ranked(start, folder)
    assert app.review.detail_pane.drop.caption == "Drop born_in"
    sentence = app.reviewer.sentence
    app.press("X")
    assert app.choice_of(sentence) == Choice(relations=("died_in",))


def test_bulk_with_an_exception_and_one_undo(start, folder):
    import_records(folder, noisy(300))
    app = ranked(start, folder)
    app.press("Right", "B")
    app.settle()
    dialog = app.window.findChild(BulkDialog)
    ids = dialog.preview.ids.tolist()
    assert app.review.detail_pane.bulk.caption == f"{len(ids) - 1} more…" and len(ids) > 3
    dialog.preview.picked.emit(2)
    app.click(dialog.apply_button)
    app.settle()
    project = app.session.project
    assert set(project.decisions.all()) == {s.key for s in project.corpus.sentences(ids[:2] + ids[3:]).values()}
    assert {decision.mode for decision in project.decisions.all().values()} == {"bulk"}
    app.window.activateWindow()
    app.wait(app.window.isActiveWindow)
    app.press("Z")
    assert not project.decisions.all()


def test_blind_mode_looks_the_same_whatever_the_distant_labels(start, tmp_path):
    pictures = []
    for name, labels in (("a", ["x", "y", "NA"]), ("b", ["NA", "x", "y"])):
        lines = [record(f"P{n} met C{n // 3} {n} .", f"P{n}", f"C{n // 3}", labels[n % 3]) for n in range(9)]
        import_records(tmp_path / name, lines, "test")
        app = start(tmp_path / name)
        app.press("N")
        app.window.trigger("blind")
        app.settle()
        app.press("K", "A", "D", "B", "1", "N", "Left")
        app.settle()
        pictures.append((app.review.grab().toImage(), app.window.strip.message.text()))
        made = [(d.choice.relations, d.shown) for d in app.session.project.decisions.blind().values()]
        assert made == [(("x",), None), ((), None)]
        app.press("Z", "Z", "Z")
        assert [d.mode for d in app.session.project.decisions.all().values()] == ["single"], "undo stays blind"
        app.window.close()
    assert pictures[0] == pictures[1]


def test_blind_mode_shows_nothing_of_the_run(start, trained):
    app = ranked(start, trained)
    app.window.trigger("blind")
    app.settle()
    assert (app.reviewer.opinion, app.reviewer.advice, len(app.reviewer.bag)) == (None, None, 1)
    assert app.reviewer.sentence.split == "test" and not app.review.bag_pane.heatmap.isVisible()


def test_a_hypothesis_is_edited_beside_its_guideline(start, sample):
    app = start(sample)
    app.press("Ctrl+1")
    app.data.relations.table.selectRow(app.data.relations.names.index("born_in"))
    assert app.data.relations.hypothesis.placeholderText() == "{head} was born in {tail}."
    app.data.relations.hypothesis.setFocus()
    app.type("{tail} is where {head} began.")
    app.press("Ctrl+2")
    assert api.hypotheses(sample, "born_in") == {"born_in": "{tail} is where {head} began."}
