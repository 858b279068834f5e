"""How the command line prints progress and results."""

import sys
from time import monotonic
from typing import Any, Self

from msgspec import json

from core.api import wording
from core.cli.results import LISTED, lines_of
from core.events import Epoch, Event, Notice, Progress

COUNTS = {"parse": "parsed", "facts": "facts", "pack": "packet", "unpack": "project"}


def _note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Console:
    """Shows a live bar on a terminal, and a line every few seconds anywhere else."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._last_line = monotonic()
        self._said: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def listen(self, event: Event) -> None:
        if isinstance(event, Notice):
            self._notice(event.message)
        elif isinstance(event, Epoch):
            _note(wording.epoch_line(event))
            self._last_line = monotonic()
        elif isinstance(event, Progress):
            self._progress(event)

    def _notice(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            _note(message)

    def _progress(self, event: Progress) -> None:
        left = "" if event.seconds_left is None else f"{wording.duration(event.seconds_left)} left"
        if sys.stderr.isatty():
            if not self._bar:
                from rich import console, progress

                columns = "{task.description}", progress.BarColumn(), "{task.fields[left]}"
                self._bar = progress.Progress(*columns, console=console.Console(stderr=True), transient=True)
                self._bar.add_task("", total=1, left="")
                self._bar.start()
            self._bar.update(0, description=event.stage, completed=event.fraction or 0, left=left)
        elif monotonic() - self._last_line > 2:
            self._last_line = monotonic()
            _note(", ".join(filter(None, [event.stage, f"{event.fraction:.0%}" if event.fraction else "", left])))

    def show(self, command: str, result: Any, as_json: bool) -> None:
        if command == "import":
            rejected = [problem for problem in result.problems if not problem.kept]
            remarks = [f"{problem} (not rejected)" for problem in result.problems if problem.kept]
            for line in (*map(str, rejected), *remarks[:LISTED]):
                _note(line)
            if result.rejected > len(rejected) or len(remarks) > LISTED:
                _note("There are more such lines; the Data workspace lists them.")
        if command == "predictions":
            for title, found in (("Unmatched", result.unmatched_entries), ("No score", result.missing_pairs)):
                for line in [*found[:LISTED], *["and more; --json lists up to 1,000"] * (len(found) > LISTED)]:
                    _note(f"{title}: {line}")
        for notice in getattr(result, "notices", ()):
            self._notice(notice)
        if as_json:
            result = result.result() if command == "compare" else result
            result = {COUNTS[command]: result} if command in COUNTS else result
            if command == "undo":
                result = {"sentences": int(result), "message": result.message}
            records = result if isinstance(result, list) else [result]
            sys.stdout.buffer.write(json.Encoder().encode_lines(records))
        else:
            encoding = sys.stdout.encoding
            sys.stdout.buffer.write(
                "".join(f"{line}\n" for line in lines_of(command, result)).encode(encoding, "replace")
            )
        sys.stdout.flush()
