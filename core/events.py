"""What a job tells its caller. A worker process sends each as one JSON line."""

from collections.abc import Callable
from time import monotonic
from typing import Any

from msgspec import Struct

from core.domain.errors import Stopped


class Progress(Struct, frozen=True, tag=True):
    stage: str
    fraction: float | None = None
    seconds_left: float | None = None


class BatchLoss(Struct, frozen=True, tag=True):
    epoch: float
    """Epochs done so far, with the current one as a fraction."""
    loss: float


class Epoch(Struct, frozen=True, tag=True):
    epoch: int
    stage: str
    seconds: float
    """The whole epoch, with scoring the dev split."""
    train_seconds: float
    sentences: int
    loss: float
    dev_auc: float | None
    counts: dict[str, int] = {}
    """The objective's own counts, such as DCRE's valid, noisy and relabelled sentences."""
    dev_accuracy: float | None = None
    """A few-shot model's, on episodes, in place of `dev_auc`."""

    @property
    def dev_score(self) -> float | None:
        return self.dev_accuracy if self.dev_auc is None else self.dev_auc


class Notice(Struct, frozen=True, tag=True):
    message: str


class Parsed(Struct, frozen=True, tag=True):
    """These sentences now have a stored tree."""

    sentences: list[int]


class Ranked(Struct, frozen=True, tag=True):
    """The queue has new signals, or the learner new beliefs."""


class Extracted(Struct, frozen=True, tag=True):
    """The answer to a text that was tried: its extractions, or why there are none."""

    text: str
    found: list[Any]
    refusal: str = ""


class Done(Struct, frozen=True, tag=True):
    result: Any = None


class Failed(Struct, frozen=True, tag=True):
    message: str
    stopped: bool = False
    crashed: bool = False
    """Whether it was no refusal, and so belongs in the log."""
    lacks_model: bool = False
    """Whether a pretrained model is missing or would not load."""
    question: str = ""
    """What to ask, if the job would have replaced files that only `force` may."""


Event = Progress | BatchLoss | Epoch | Notice | Parsed | Ranked | Extracted | Done | Failed
Listener = Callable[[Event], None]


class Reporter:
    """A job's link to its caller: it sends events, paces progress and knows when to stop."""

    INTERVAL = 0.1

    def __init__(self, listener: Listener | None = None, stopping: Callable[[], bool] = bool) -> None:
        self.send: Listener = listener or (lambda event: None)
        self.stopping = stopping
        self._stage = ""
        self._began = self._last = 0.0

    def due(self) -> bool:
        """Whether enough time has passed to report again."""
        return monotonic() - self._last >= self.INTERVAL

    def progress(self, stage: str, fraction: float | None = None, seconds_left: float | None = None) -> None:
        """Report progress. Time left comes from the stage's pace so far, unless it is given."""
        now = monotonic()
        if stage != self._stage:
            self._stage = stage
            self._began = now
        elif not self.due():
            return
        self._last = now
        if seconds_left is None and fraction and now - self._began > 0.5:
            seconds_left = (now - self._began) * (1 - fraction) / fraction
        self.send(Progress(stage, fraction, seconds_left))

    def check(self) -> None:
        """Raise if the user asked to stop."""
        if self.stopping():
            raise Stopped("Stopped; nothing was changed.")
