import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tests.helpers import add_run, facts_project


def go(driver, key):
    driver.press(key)
    driver.settle()


def click_cell(table, row, column):
    QTest.mouseClick(
        table.viewport(), Qt.MouseButton.LeftButton, pos=table.visualRect(table.cells.index(row, column)).center()
    )


def test_scenario_17_one_key_a_verdict_with_undo_and_a_restart(start, folder):
    add_run(facts_project(folder, 1, 4), "a", [0.9, 0.8, 0.7, 0.6, 0.5])
    driver = start(folder)
    go(driver, "Ctrl+3")
    first = driver.judge.judge.fact
    driver.press("U", "Z")
    assert driver.judge.judge.fact == first and not driver.session.project.verdicts.all()
    for turn in range(5):
        if turn == 2:
            waiting = driver.judge.judge.fact
            driver.window.close()
            go(driver := start(folder), "Ctrl+3")
            assert driver.judge.judge.fact == waiting
        driver.press("RWRRW"[int(driver.judge.fact_pane.title.text()[1])])
    driver.press("Q")
    shown = {row[1]: row[2] for row in driver.judge.results_pane.tables["manual-precision"].cells.rows}
    assert (shown[2], shown[4]) == (0.5, 0.75)


def test_a_fact_looks_the_same_whatever_the_run_and_the_knowledge_base(start, tmp_path):
    pictures = []
    for name, true, scores in (("a", 2, [0.9, 0.1]), ("b", 1, [0.2, 0.7])):
        add_run(facts_project(tmp_path / name, true, 2 - true), name, scores)
        go(driver := start(tmp_path / name), "Ctrl+3")
        pane = driver.judge.fact_pane
        for _ in scores:
            pictures.append((pane.grab().toImage(), pane.sentences.describe(0)))
            driver.press("Right")
        driver.window.close()
    assert pictures[:2] == pictures[2:] and "was born in" in pictures[0][1]


def test_every_mark_opens_its_bags_and_errors_are_tagged(start, trained):
    go(driver := start(trained), "Ctrl+4")
    compare, evidence = driver.compare, driver.compare.evidence
    comparison = evidence.comparison
    assert comparison.names == ("att", "dcre")
    compare.curves.pick(0.5, 1.0)
    assert evidence.columns is not None and all(side.sentences.count for side in evidence.sides)

    compare.tabs.setCurrentWidget(compare.slices)
    click_cell(compare.slices.table, 0, 2)
    assert len(evidence.rows) == compare.slices.table.cells.rows[0][1]

    compare.tabs.setCurrentWidget(compare.confusion)
    counts = comparison.confusion(0).counts
    row, column = map(int, np.unravel_index(counts[:4].argmax(), counts.shape))
    click_cell(compare.confusion.table, row, column + 1)
    assert len(evidence.rows) == counts[row, column]

    evidence.setFocus()
    driver.press("T")
    driver.type("sarcasm")
    driver.press("Return")
    compare.tabs.setCurrentWidget(compare.errors)
    assert compare.errors.table.cells.rows == [["sarcasm", 1, 0]]
    bags = evidence.bags.ids.tolist()
    evidence.setFocus()
    go(driver, "O")
    assert driver.window.current == "Review" and sorted(driver.reviewer.queue.bags.tolist()) == sorted(bags)


def test_a_lasso_opens_its_sentences_in_review(start, trained):
    go(driver := start(trained), "Ctrl+5")
    driver.finish_jobs()
    canvas, before = driver.map.canvas, driver.map.epoch.text()
    driver.press("Left")
    assert driver.map.map.is_complete and driver.map.epoch.text() != before
    edge, bottom = canvas.width() // 2, canvas.height() - 1
    inside = driver.map.map.sentences[canvas.pixels()[:, 0] < edge]
    QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=QPoint(1, 1))
    for corner in (QPoint(edge, 1), QPoint(edge, bottom), QPoint(1, bottom)):
        QTest.mouseMove(canvas, corner)
    QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=QPoint(1, bottom))
    driver.settle()
    assert driver.window.current == "Review" and driver.reviewer.queue.targets.tolist() == inside.tolist() != []
