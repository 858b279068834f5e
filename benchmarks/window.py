"""The window's part of the scale benchmark: one scene in a fresh process, so that opening includes starting Python.

xvfb-run python -m benchmarks.window PROJECT SCENE [PATH…]
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil
from PySide6.QtCore import QEvent, QEventLoop, QObject, QTimer
from PySide6.QtTest import QTest

from core.jobs.specs import ExportJob, ImportJob, RankJob
from reviewer_app.app import start
from reviewer_app.widgets.basic import choose

KEYS = "nknnkanzkn"
PRESSES = 600
SEARCHES = ("the", "born in", "president", "new yo", "")


def pause(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


class Scene(QObject):
    def __init__(self, project: Path) -> None:
        self.app, self.window = start(project)
        super().__init__()
        self.window.confirm_discarding = lambda running: True
        self.window.activateWindow()
        self.session = self.window.session
        self.review = self.window.workspaces["Review"]
        self.review.ranking.is_paused = True
        self.painted = None
        self.peak = 0
        self.review.bag_pane.sentences.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            self.painted = self.review.reviewer.sentence
        return False

    def until(self, condition: Callable[[], object], act: Callable[[], object] = bool) -> float:
        """Seconds from the act until the condition holds."""
        began = time.perf_counter()
        act()
        while not condition():
            assert not self.window.strip.error.text(), self.window.strip.error.text()
            pause(1)
        self.peak = max(self.peak, psutil.Process().memory_info().rss)
        return time.perf_counter() - began

    def settled(self, act: Callable[[], object]) -> float:
        return self.until(lambda: not self.session.has_busy_tasks, act)

    def job(self, kind: type, act: Callable[[], object]) -> float:
        """Alone: the queue, which starts by itself, is stopped first."""
        if ranking := self.session.running(RankJob):
            ranking.cancel(wait=True)
        return self.until(lambda: not self.session.running(kind) and not self.session.has_busy_tasks, act)

    def press(self, widget: Any, keys: str, count: int) -> list[float]:
        """The clock starts when the key is due, so a window that is busy with something else pays for it."""
        seconds = []
        for number in range(count):
            due = time.perf_counter() + 0.03
            pause(30)
            QTest.keyClicks(widget, keys[number % len(keys)])
            self.app.processEvents()
            while self.review.isVisible() and self.painted != self.review.reviewer.sentence:
                self.app.processEvents()
            seconds.append(time.perf_counter() - due)
            self.until(lambda: True)
        return seconds

    def keys(self) -> list[float]:
        before = self.session.project.history.last()
        self.review.setFocus()
        seconds = self.press(self.review.bag_pane.sentences, KEYS, PRESSES)
        assert self.session.project.history.last() - before >= 0.8 * PRESSES, "the keys did not decide"
        return seconds

    def filters(self) -> dict[str, list[float]]:
        pane = self.review.queue_pane
        reviewer = self.review.reviewer
        seconds: dict[str, list[float]] = {"searches": [], "filters": []}

        def applied() -> bool:
            return reviewer.filter == pane.filter()

        for view in ("all", "decided", "flagged", "unsure", "suspects"):
            changes = [(pane.view, view), (pane.relation, "NA"), (pane.split, "train")]
            for box, value in [*changes, (pane.relation, None), (pane.split, None)]:
                choose(box, value)
                seconds["filters"].append(self.until(applied, pane.filter_changed.emit))
            if view not in ("all", "suspects"):
                continue
            for query in SEARCHES:
                pane.search.setFocus()
                pane.search.setText(query)
                seconds["searches"].append(self.until(applied, lambda: QTest.keyClicks(pane.search, "\r")))
        return seconds

    def play(self, scene: str, paths: list[Path]) -> dict[str, Any]:
        window = self.window
        spaces = window.workspaces
        if scene == "import":
            self.settled(lambda: spaces["Data"].import_box.add(paths))
            return {"seconds": self.job(ImportJob, spaces["Data"].import_box.start)}
        self.until(lambda: self.painted)
        result: dict[str, Any] = {"opened_at": time.time()}
        if scene == "workspaces":
            for name in ("Data", "Train", "Team", "Compare", "Judge"):
                result[name] = self.settled(lambda name=name: window.show_workspace(name))
            if spaces["Judge"].judge:
                result["verdicts"] = self.press(spaces["Judge"].fact_pane.sentences, "rwu", 150)
            export = ExportJob(str(paths[0]), None, "corrected")
            result["Export"] = self.job(ExportJob, lambda: self.session.start(export, "Export"))
        elif scene == "training":
            spaces["Train"].form.more.setText("patience=9999 epochs=9999")
            self.until(lambda: spaces["Train"].curves.batches, spaces["Train"].start)
        elif scene == "ranking":
            self.review.ranking.start(RankJob())
        elif scene == "exporting":
            self.session.start(ExportJob(str(paths[0]), None, "corrected"), "Export")
        if scene in ("training", "ranking", "exporting"):
            result |= {"keys": self.keys(), **self.filters()}
            assert window.strip.rows, "the job ended before the keys did"
        return result | {"megabytes": self.peak / 2**20}


if __name__ == "__main__":
    played = Scene(Path(sys.argv[1]))
    print(json.dumps(played.play(sys.argv[2], list(map(Path, sys.argv[3:])))))
    played.review.bag_pane.sentences.viewport().removeEventFilter(played)
    played.window.close()
