"""How the command line prints progress and results."""

import sys
from time import monotonic
from typing import Any, Self

from msgspec import json
lazy import rich.console
lazy import rich.progress

from core.api import wording
from core.api.commands import Command
from core.events import Epoch, Event, Notice, Progress

SECONDS_BETWEEN_LINES = 2


def _note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Console:
    """Shows a live bar on a terminal, and a line every few seconds anywhere else."""

    def __init__(self) -> None:
        self._bar: rich.progress.Progress | None = None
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
            if self._bar is None:
                self._bar = _started_bar()
            (task,) = self._bar.task_ids
            self._bar.update(task, description=event.stage, completed=event.fraction or 0, left=left)
        elif monotonic() - self._last_line > SECONDS_BETWEEN_LINES:
            self._last_line = monotonic()
            done = f"{event.fraction:.0%}" if event.fraction else ""
            _note(", ".join(part for part in (event.stage, done, left) if part))

    def show(self, command: Command, result: Any, as_json: bool) -> None:
        if command.remarks:
            for remark in command.remarks(result):
                _note(remark)
        for notice in getattr(result, "notices", ()):
            self._notice(notice)
        if as_json:
            printed = command.json(result) if command.json else result
            records = printed if isinstance(printed, list) else [printed]
            sys.stdout.buffer.write(json.Encoder().encode_lines(records))
        else:
            text = "".join(f"{line}\n" for line in command.lines(result))
            sys.stdout.buffer.write(text.encode(sys.stdout.encoding, "replace"))
        sys.stdout.flush()


def _started_bar() -> rich.progress.Progress:
    columns = ("{task.description}", rich.progress.BarColumn(), "{task.fields[left]}")
    bar = rich.progress.Progress(*columns, console=rich.console.Console(stderr=True), transient=True)
    bar.add_task("", total=1, left="")
    bar.start()
    return bar
