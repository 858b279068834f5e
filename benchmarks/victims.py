"""What the processes of the kill harness do until they are killed. Each says what it has acknowledged as saved."""

import json
import os
import random
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer

from core.cli import main as cli
from core.store.project import Project
from reviewer_app.app import start

BEGUN, DONE = "begun", "done"
ANNOTATOR = "victim"


def _arguments(activity: str, files: Path) -> list[str]:
    return {
        "import": ["import", str(files / "more.jsonl")],
        "merge": ["merge", str(files / "copy")],
        "train": ["train", "--model", "pcnn-att", "--epochs", "4", "--labels", "corrected", "--set", "soft_weight=0"],
        "migrate": ["info"],
    }[activity]


def command(activity: str, project: Path, files: Path, seed: int, say: Callable[[object], None]) -> None:
    """A decision is acknowledged by the command's exit status."""

    def run(name: str, *rest: str) -> None:
        assert cli.main([name, str(project), *rest]) == 0

    if activity != "decide":
        say(BEGUN)
        run(*_arguments(activity, files))
        return
    with Project(project) as opened:
        keys = opened.corpus.some_keys(400)
    random.Random(seed).shuffle(keys)
    say(BEGUN)
    for number in range(8):
        said = [(key, f"r{number}") for key in keys[number::8]]
        lines = (json.dumps({"id": key, "relations": [name]}) + "\n" for key, name in said)
        file = project.with_name("said.jsonl")
        file.write_text("".join(lines), "utf-8")
        run("decide", str(file))
        say([(key, [name]) for key, name in said])


def window(activity: str, project: Path, files: Path, seed: int, say: Callable[[object], None]) -> None:
    """It decides all the while. A decision is acknowledged when the strip says "Saved"."""
    if activity == "migrate":
        say(BEGUN)
    _, shown = start(project)
    review = shown.workspaces["Review"]
    review.ranking.is_paused = True
    session = shown.session
    loop = QEventLoop()
    rng = random.Random(seed)
    steps = 0

    def wait(condition: Callable[[], object]) -> None:
        while not condition():
            QTimer.singleShot(2, loop.quit)
            loop.exec()

    def step() -> bool:
        """Whether the activity is over."""
        nonlocal steps
        steps += 1
        bag = review.reviewer.bag
        sentence = review.reviewer.sentence
        if sentence and not bag.decision(review.reviewer.cursor):
            shown.trigger(rng.choice(["keep", "no_relation", "unsure"]))
            saved = bag.decisions.get(sentence.key)
            if saved and shown.strip.message.text().startswith("Saved"):
                say([(saved.key, list(saved.choice.relations))])
        return steps > 12 and not shown.strip.rows and not shown.workspaces["Team"].is_writing

    wait(lambda: not session.has_busy_tasks)
    if activity != "migrate":
        say(BEGUN)
    if activity == "import":
        box = shown.workspaces["Data"].import_box
        box.add([files / "more.jsonl"])
        wait(lambda: box.staged)
        box.start()
    elif activity == "train":
        shown.workspaces["Train"].form.more.setText("epochs=4 map_sample=0")
        shown.workspaces["Train"].start()
    elif activity == "merge":
        shown.workspaces["Team"].merge([files / "copy"])
    wait(step)
    say(shown.strip.error.text())
    shown.close()


def main(program: str, activity: str, project: Path, files: Path, seed: int, pipe: Connection) -> None:
    os.environ |= {"QT_QPA_PLATFORM": "offscreen", "BAGWISE_HOME": str(project.with_name("home"))}
    os.environ |= {"BAGWISE_ANNOTATOR": ANNOTATOR, "BAGWISE_SPACY_MODEL": "none", "BAGWISE_ENTAILMENT_MODEL": "none"}
    sys.stdout = sys.stderr = project.with_name("log.txt").open("w", encoding="utf-8", buffering=1)
    {"command": command, "window": window}[program](activity, project, files, seed, pipe.send)
    pipe.send(DONE)
