"""Make the manual's pictures by going through the tutorial. Run it under a display of at least 1366x768."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer

from core.config.bundled import SAMPLE
from core.domain.records import Choice
from core.jobs.specs import RankJob
from reviewer_app import theme
from reviewer_app.app import start

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"


def main(home: Path, images: Path) -> None:
    os.environ |= {"BAGWISE_HOME": str(home), "BAGWISE_ANNOTATOR": "you"}
    _, window = start(home / "my-project")
    window.showNormal()
    window.resize(1366, 740)
    theme.choose(colours="light")

    def wait(condition: Callable[[], object] = lambda: True) -> None:
        loop = QEventLoop()
        calm = 0
        while calm < 4:
            QTimer.singleShot(100, loop.quit)
            loop.exec()
            is_idle = not window.session.has_busy_tasks and not window.strip.rows
            calm = calm + 1 if condition() and is_idle else 0

    def shoot(name: str) -> None:
        window.show_workspace(name)
        wait()
        assert not window.strip.error.text(), window.strip.error.text()
        window.grab().save(str(images / f"{name.lower()}.png"))

    window.workspaces["Data"].import_box.add([SAMPLE / "train.jsonl", SAMPLE / "test.jsonl"])
    shoot("Data")
    window.open_sample()
    review = window.workspaces["Review"]
    wait(lambda: review.reviewer.queue.beliefs and window.session.run and not window.session.running(RankJob))
    wait(lambda: review.tree_pane.view.words or review.tree_pane.offer.isVisible())
    shoot("Review")
    for _ in range(30):
        advice = review.reviewer.advice
        review.reviewer.decide(advice.proposal.choice if advice else Choice())
    window.trigger("retrain")
    for name in ("Train", "Judge", "Compare"):
        shoot(name)
    window.close()


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else IMAGES
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), folder)
