"""The results that commands put together themselves. The others are records of the layers below."""

from msgspec import Struct

from core.domain.records import Choice, Tally
from core.evaluation.scoring import BeforeAndAfter
from core.events import Epoch
from core.store.corpus import Leak, SplitSize


class Info(Struct, frozen=True):
    sentences: int
    bags: int
    relations: int
    decisions: int
    runs: int
    splits: dict[str, SplitSize]
    relation_counts: dict[str, dict[str, int]]
    outcomes: Tally
    run_status: dict[str, str]
    rejected: int
    leaks: int
    leaked_pairs: list[Leak]


class Spans(Struct, frozen=True):
    text: str
    spans: list[tuple[int, int]]


class CheckResult(Struct, frozen=True):
    ok: bool
    faults: list[str]


class TrainResult(Struct, frozen=True):
    run: str
    epochs: tuple[Epoch, ...]
    status: str
    best_epoch: int
    device: str
    precision: str
    relations: tuple[str, ...]
    decisions: int
    before_and_after: BeforeAndAfter | None
    notices: tuple[str, ...]
    pretrained: str | None


class Unlabelled(Struct, frozen=True):
    id: str
    head: str
    tail: str
    text: str
    """With the entities in brackets."""


class Candidate(Unlabelled, frozen=True):
    likeness: float


class BulkResult(Struct, frozen=True):
    group: str
    applied: int
    sentences: list[Unlabelled]
    notices: list[str]


class Dispute(Struct, frozen=True):
    id: str
    text: str
    distant: tuple[str, ...]
    choices: dict[str, Choice]
