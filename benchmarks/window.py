"""How soon the window opens, and how soon a decision key reaches the next painted sentence.

xvfb-run python -m benchmarks.window [SENTENCES]

It uses the NYT cut; or, given a number, a corpus of that size made from the cut's sentences.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

KEYS = 600


def drive(project: Path, scene: str) -> dict:
    """Runs in a fresh process, so that opening includes starting Python and loading Qt."""
    from PySide6.QtCore import QEvent, QEventLoop, QObject, QTimer
    from PySide6.QtTest import QTest

    from core.jobs import RankJob
    from reviewer_app.app import start

    app, window = start(project)
    review, painted = window.workspaces["Review"], [None]

    class Watcher(QObject):
        def eventFilter(self, watched: QObject, event: QEvent) -> bool:
            if event.type() == QEvent.Type.Paint:
                painted[0] = review.reviewer.sentence
            return False

    def pause(milliseconds: int) -> None:
        loop = QEventLoop()
        QTimer.singleShot(milliseconds, loop.quit)
        loop.exec()

    review.bag_pane.sentences.viewport().installEventFilter(watcher := Watcher())
    while painted[0] is None:
        pause(1)
    result = {"opened_at": time.time(), "keys": [], "searches": [], "refits": []}
    while not review.reviewer.queue.beliefs:
        pause(10)
    if scene != "refining":
        review.ranking.is_paused = True
        for job in filter(None, [window.session.running(RankJob)]):
            job.cancel(wait=True)
    window.activateWindow()
    window.confirm_discarding = lambda running: True
    if scene == "training":
        form = window.workspaces["Train"].form
        form.epochs.setValue(9999)
        form.more.setText("patience=9999")
        window.workspaces["Train"].start()
        while not window.workspaces["Train"].curves.batches:
            pause(50)
    for number in range(0 if scene == "open" else KEYS):
        # The clock starts when the key is due, so a window that is busy with something else pays for it.
        before, due = review.reviewer.sentence, time.perf_counter() + 0.03
        pause(30)
        QTest.keyClicks(review.bag_pane.sentences, "nk"[number % 2])
        assert review.reviewer.sentence != before, "the key did not advance"
        while painted[0] != review.reviewer.sentence:
            app.processEvents()
        result["keys"].append(time.perf_counter() - due)
    for _ in range(20 if scene != "open" else 0):
        QTest.keyClicks(review.bag_pane.sentences, "n")
        began, count = time.perf_counter(), window.session.project.standing.tally().total
        while review.reviewer.queue.beliefs.notes.progress["all"].undecided > window.session.summary.sentences - count:
            pause(5)
        result["refits"].append(time.perf_counter() - began)
    for query in ("the", "born in", "president", "new yo", "") if scene == "idle" else ():
        review.queue_pane.search.setFocus()
        review.queue_pane.search.setText(query)
        began = time.perf_counter()
        QTest.keyClicks(review.queue_pane.search, "\r")
        while review.reviewer.filter.search != query:
            pause(1)
        result["searches"].append(time.perf_counter() - began)
    assert scene in ("open", "idle") or window.strip.rows, "the job ended before the keys did"
    review.bag_pane.sentences.viewport().removeEventFilter(watcher)
    window.close()
    return result


def main(size: int | None) -> None:
    import numpy as np

    from benchmarks.common import bagwise, import_corpus, measure, table
    from benchmarks.synthetic import write_corpus

    rows = []
    with tempfile.TemporaryDirectory() as name:
        project, steps = Path(name) / "project", {}
        if size:
            steps["Import"] = bagwise("import", project, *write_corpus(Path(name), size))
        else:
            import_corpus("NYT cut", project)
        steps["Train DCRE, 4 epochs"] = bagwise("train", project, "--epochs", 4)
        steps["First queue"] = bagwise("suspects", project, "--top", 1, "--quick")
        steps["Export"] = bagwise("export", project, Path(name) / "out")
        rows += [(title, f"{step.seconds:.1f} s, {step.megabytes:.0f} MB") for title, step in steps.items()]
        rows.append(
            ("Its epochs", ", ".join(f"{e['seconds']:.1f} s" for e in steps["Train DCRE, 4 epochs"].result["epochs"]))
        )

        def scene(title: str) -> tuple:
            return measure(sys.executable, "-m", "benchmarks.window", "--drive", project, title)

        opens = [scene("open") for _ in range(5)]
        seconds = [each.result["opened_at"] - each.began for each in opens]
        rows.append(
            (
                "Open to the first painted sentence",
                f"median {np.median(seconds):.2f} s, worst {max(seconds):.2f} s of 5",
            )
        )
        for title in ("idle", "training", "refining"):
            result = scene(title).result
            middle, high = np.percentile(result["keys"], [50, 99]) * 1000
            rows.append(
                (f"Key to next painted sentence, {title}", f"median {middle:.0f} ms, 99th percentile {high:.0f} ms")
            )
            refits = result["refits"]
            rows.append(
                (f"Key to new order, {title}", f"median {np.median(refits):.2f} s, worst {max(refits):.2f} s of 20")
            )
            if searches := result["searches"]:
                rows.append(
                    ("Search", f"median {np.median(searches) * 1000:.0f} ms, worst {max(searches) * 1000:.0f} ms of 5")
                )
    table(("Step", f"{size:,} sentences" if size else "NYT cut"), rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--drive"]:
        print(json.dumps(drive(Path(sys.argv[2]), sys.argv[3])))
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else None)
