"""Kills the window, the command line and their workers with SIGKILL at random moments, and checks what is left.

python -m benchmarks.kills [KILLS] [SEED]
"""

import json
import multiprocessing
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks import victims
from benchmarks.common import ROOT, table
from core import api
from core.config.bundled import SAMPLE
from core.domain.errors import BagwiseError
from core.domain.records import Choice
from core.review.queue import Filter
from core.store.project import DECISIONS, Project
from reviewer_app.places import save_place
from reviewer_app.review.workspace import Place

ACTIVITIES = ("decide", "import", "train", "merge", "migrate")
OLD = ROOT / "tests" / "fixtures" / "project-0.1.0.zip"
COPIES, OUTLIVING = 25, 3.0


class Scene(NamedTuple):
    program: str
    activity: str
    kills_worker: bool = False

    def __str__(self) -> str:
        return f"{self.program}{'’s worker' * self.kills_worker}, {self.activity}"


SCENES = [Scene(program, activity) for program in ("window", "command") for activity in ACTIVITIES]
SCENES += [Scene("window", "import", True), Scene("window", "train", True), Scene("command", "train", True)]


class State(NamedTuple):
    rows: int
    others: frozenset[tuple[str, str, Choice]]
    """Every decision that is not the victim's."""
    own: dict[str, list[str]]


def state_of(project: Path) -> State:
    with Project(project) as opened:
        said = [each for everyone in opened.decisions.everyone().values() for each in everyone]
        return State(
            opened.corpus.summary().rows,
            frozenset((d.key, d.annotator, d.choice) for d in said if d.annotator != victims.ANNOTATOR),
            {d.key: list(d.choice.relations) for d in said if d.annotator == victims.ANNOTATOR},
        )


def faults_of(project: Path, acknowledged: dict[str, list[str]], ends: list[State]) -> list[str]:
    """`ends` are the states before and after the activity: it must be done wholly or not at all."""
    if faults := api.check(project).faults:
        return faults
    state = state_of(project)
    faults += ["the activity was left half done"] * all(state[:2] != end[:2] for end in ends)
    faults += ["an acknowledged decision was lost"] * (not acknowledged.items() <= state.own.items())
    if acknowledged:
        for file in project.glob(f"{DECISIONS}*"):
            file.unlink()
        api.restore(project)
        faults += ["the backup lacked a decision"] * (not acknowledged.items() <= state_of(project).own.items())
    return faults


class Harness:
    def __init__(self, scratch: Path) -> None:
        self.files, self.start = scratch, scratch / "start"
        self._timed: dict[Scene, tuple[float, list[State]]] = {}
        self._processes = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
        self._processes.set_forkserver_preload(
            [
                "benchmarks.victims",
                "core.api",
                "alembic.command",
                "core.cli.console",
                "core.cli.parsing",
                "core.jobs.running",
                "core.api.data",
                "core.api.reviewing",
                "core.api.team",
            ]
        )
        lines = list(map(json.loads, (SAMPLE / "train.jsonl").read_bytes().splitlines()))
        for name, copies in (("first", range(3)), ("more", range(3, 3 + COPIES))):
            varied = (line | {"text": f"{line['text']} {n}", "id": ""} for n in copies for line in lines)
            (scratch / f"{name}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in varied), "utf-8")
        api.import_files(self.start, scratch / "first.jsonl")
        save_place(self.start, "review", Place(Filter("all")))
        shutil.copytree(self.start, scratch / "copy")
        for folder, names, count in ((self.start, ["earlier"], 20), (scratch / "copy", "ABCDE", 1000)):
            for name in names:
                with Project(folder, annotator=name) as project:
                    project.decide((each, Choice()) for each in project.corpus.all_sentences(count))

    def _fresh(self, scene: Scene) -> Path:
        shutil.rmtree(project := self.files / "trial" / "project", ignore_errors=True)
        shutil.unpack_archive(OLD, project) if scene.activity == "migrate" else shutil.copytree(self.start, project)
        save_place(project, "review", Place(Filter("all")))
        return project

    def _play(self, scene: Scene, project: Path, seed: int, delay: float) -> tuple[float, list, bool, list[str]]:
        """The seconds that it ran, all that it said, whether a kill landed, and any faults."""
        hearing, saying = self._processes.Pipe(duplex=False)
        process = self._processes.Process(target=victims.main, args=(*scene[:2], project, self.files, seed, saying))
        process.start()
        saying.close()
        said, victim, faults = [hearing.recv()], psutil.Process(process.pid), []
        began, targets, workers = time.perf_counter(), [], []
        with suppress(EOFError, OSError, psutil.NoSuchProcess):
            while said[-1] != victims.DONE and hearing.poll(max(delay - (time.perf_counter() - began), 0)):
                said.append(hearing.recv())
            if said[-1] != victims.DONE:
                workers = victim.children(recursive=True)
                for each in workers if scene.kills_worker else [victim]:
                    each.kill()
                    targets.append(each)
            while said[-1] != victims.DONE and hearing.poll(120):
                said.append(hearing.recv())
        seconds = time.perf_counter() - began
        process.join(30)
        if said[-1] != victims.DONE and victim not in targets and not (scene.program == "command" and targets):
            faults.append(f"it failed by itself: {project.with_name('log.txt').read_text('utf-8')[-500:]}")
        if scene.program == "window" and not targets and (errors := [e for e in said[1:-1] if e and type(e) is str]):
            faults.append(f"it complained: {errors[0]}")
        deadline = time.perf_counter() + OUTLIVING
        while (alive := list(filter(_is_alive, workers))) and time.perf_counter() < deadline:
            time.sleep(0.02)
        return seconds, said, bool(targets), faults + ["a worker outlived its caller"] * bool(alive)

    def trial(self, scene: Scene, seed: int) -> tuple[bool, int, list[str]]:
        """Whether a kill landed before the end, how many decisions were acknowledged, and the faults."""
        if (whole := scene._replace(kills_worker=False)) not in self._timed:
            before = state_of(self._fresh(scene))
            seconds, _, _, faults = self._play(whole, project := self._fresh(scene), seed, 600)
            assert not faults, faults
            self._timed[whole] = seconds, [before, state_of(project)]
        (seconds, ends), project = self._timed[whole], self._fresh(scene)
        # A worker spends its first half on loading libraries, so later moments are drawn more often.
        share = random.Random(seed).random() ** (0.4 if scene.activity == "train" else 1)
        _, said, landed, faults = self._play(scene, project, seed, seconds * share)
        acknowledged = dict(pair for each in said if isinstance(each, list) for pair in each)
        try:
            faults += faults_of(project, acknowledged, ends)
        except BagwiseError as error:
            faults.append(str(error))
        return landed, len(acknowledged), faults

    def kills(self, scenes: list[Scene], seed: int) -> Iterator[tuple[Scene, int, list[str]]]:
        """One kill that lands for each. A moment that came after the end is checked too, and drawn again."""
        rng = random.Random(seed)
        for scene in scenes:
            landed, faults = False, []
            while not landed and not faults:
                landed, acknowledged, faults = self.trial(scene, rng.randrange(2**32))
            yield scene, acknowledged, faults


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def main(count: int = 1000, seed: int = 0) -> int:
    """Training is slow to start, so each of its scenes gets a quarter as many kills."""
    cycle = [scene for turn in range(4) for scene in SCENES if scene.activity != "train" or not turn]
    kills, decisions, failed = Counter[Scene](), Counter[Scene](), Counter[Scene]()
    with tempfile.TemporaryDirectory() as name:
        for scene, acknowledged, faults in Harness(Path(name)).kills((cycle * count)[:count], seed):
            kills[scene] += 1
            decisions[scene] += acknowledged
            failed[scene] += bool(faults)
            for fault in faults:
                print(f"Kill {kills.total()} ({scene}): {fault}", file=sys.stderr, flush=True)
    rows = [(scene, kills[scene], f"{decisions[scene]:,}", failed[scene]) for scene in kills]
    rows.append(("All", f"{kills.total():,}", f"{decisions.total():,}", failed.total()))
    table(("Killed", "Kills", "Acknowledged decisions", "Faults"), rows)
    return int(failed.total() > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
