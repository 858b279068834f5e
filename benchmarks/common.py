"""What the benchmarks share: the real corpora, measured subprocesses and tables."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from core import api
from core.jobs.running import worker_environment

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("BAGWISE_DATA", ROOT.parent / "shared" / "data"))
GLOVE = DATA / "glove.6B.50d.trimmed.txt.gz"
CORPORA = {
    "NYT cut": (["nyt10/train.txt", "nyt10/test.txt"], "nyt10/relation2id.txt"),
    "GIDS": (["gids/train.tsv", "gids/test.tsv"], None),
}


def require_data() -> None:
    if not DATA.is_dir():
        print(f"Skipped: the corpora are not in {DATA}. Set BAGWISE_DATA; see docs/benchmarks.md.")
        sys.exit(0)


def import_corpus(name: str, folder: Path) -> Path:
    require_data()
    files, relations = CORPORA[name]
    api.import_files(folder, [DATA / file for file in files], relations=relations and DATA / relations)
    return folder


class Measured(NamedTuple):
    result: Any
    """The last line of standard output, as JSON."""
    began: float
    seconds: float
    megabytes: float
    """The peak of the resident memory of the process and its children together."""


def measure(*command: Any, as_worker: bool = True) -> Measured:
    """Run a command, by default with the allocator settings that our worker gets."""
    environment = worker_environment() if as_worker else None
    began, peak = time.time(), 0
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as log:
        process = psutil.Popen(list(map(str, command)), stdout=out, stderr=log, cwd=ROOT, env=environment)
        while process.poll() is None:
            try:
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
                process.wait(0.1)
            except psutil.NoSuchProcess, psutil.TimeoutExpired:
                continue
        seconds = time.time() - began
        out.seek(0), log.seek(0)
        if process.returncode:
            raise subprocess.SubprocessError(log.read().decode()[-3000:])
        return Measured(json.loads(out.read().splitlines()[-1]), began, seconds, peak / 2**20)


def bagwise(*arguments: Any) -> Measured:
    return measure(sys.executable, ROOT / "main.py", *arguments, "--json", as_worker=False)


def table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    for cells in chain((headers, ["---"] * len(headers)), rows):
        print(f"| {' | '.join(map(str, cells))} |")
    print(flush=True)
