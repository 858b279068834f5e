"""What is known of each distant label before any decision. It is a cache, mapped from disk."""

import shutil
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from time import time_ns

import numpy as np
from msgspec import MsgspecError, Struct, json

from core.domain.files import publish_folder
from core.domain.records import SPLITS
from core.metrics.noise import MIN_EXAMPLES
from core.store.mapped import mapped
from core.store.project import CACHE, Project

RIVALS = 3
SENTENCE = np.dtype(
    [
        ("id", "<i8"),
        ("bag", "<i8"),  # its id
        ("split", "u1"),
        ("first_item", "<i8"),
        ("items", "<i2"),
        ("first_word", "<i8"),  # into `words`
        ("words", "<i4"),
        ("distance", "<i4"),  # tokens between the entities
        ("path", "<i2"),  # edges between them in the dependency tree, or -1 without a tree
        ("listed", "?"),  # the path has a conjunction, as between two members of a list
        ("by_words", "<u8"),  # a hash of its labels and the words between the entities
        ("by_path", "<u8"),  # likewise of the path; 0 without a tree
        ("vector", "<i4"),  # row of `sentence_vectors`, or -1
        ("rivals", "<i2", RIVALS),  # the likeliest relations that it lacks, or -1
        ("rival_logs", "<f4", RIVALS),  # their out-of-fold log probabilities
        ("negative_log", "<f4"),  # that of no relation
        ("rival_entailed", "<f4"),  # log odds that it entails the first rival; NaN if not read
    ]
)
ITEM = np.dtype(
    [
        ("sentence", "<i4"),
        ("label", "<i2"),
        ("context", "<f4"),  # out-of-fold log odds against the label, from the words round the entities
        ("full", "<f4"),  # the same with the entities themselves
        ("entailed", "<f4"),  # log odds that it entails the label's hypothesis; for NA, the first rival's
        ("turned", "<f4"),  # the same from tail to head
        ("vector", "<i4"),  # row of `item_vectors`; -1 if not read, when `entailed` is distilled or NaN
    ]
)
FINDING = np.dtype(
    [
        ("score", "<f4"),  # a plug-in's, against the item's label
        ("reason_start", "<i8"),  # into `reason_bytes`
        ("reason_end", "<i8"),
    ]
)
ARRAYS = "sentences", "items", "words", "sentence_vectors", "item_vectors"
PLUGIN_ARRAYS = "findings", "reason_bytes"
FOLDER = "signals-1"
"""Its number goes up when the arrays change their meaning."""


class About(Struct):
    revision: int
    relations: list[str]
    examples: list[int]
    """Sentences with each relation."""
    by_pair: bool
    """Whether the labels were given to entity pairs, as a knowledge base gives them, and not to sentences."""
    parses: int = 0
    parser: str = ""
    """The fingerprint of the parser that was installed."""
    spans: str = ""
    """From `spans_digest`."""
    offered: dict[str, list[str]] = {}
    """The wordings from which `hypotheses` were chosen."""
    hypotheses: dict[str, str] = {}
    model: str = ""
    """The identity under which the entailment model's answers are cached."""
    model_name: str = ""
    model_fingerprint: str = ""
    budget: int = 0
    """How many sentences the entailment model may read. Set once it has finished."""
    read: int = 0
    agreement: float | None = None
    """The correlation of distilled with real entailment, on sentences held out from distilling."""
    missing: list[str] = []
    """What the queue lacks, for the user."""
    failed: bool = False
    """Whether the entailment model was wanted and could not be had."""
    plugins_installed: list[str] = []
    """From `registry.installed`, so with those that failed."""
    plugin_weights: dict[str, float] = {}
    """The plug-ins that gave their scores, in the order of the columns of `findings`."""
    plugin_faults: list[str] = []
    """For the user."""

    @property
    def arrays(self) -> tuple[str, ...]:
        """The names of those that are stored."""
        return ARRAYS + PLUGIN_ARRAYS if self.plugin_weights else ARRAYS


@dataclass(frozen=True)
class Signals:
    """An item is one sentence with one distant label. Sentences ascend by id."""

    about: About
    sentences: np.ndarray
    items: np.ndarray
    words: np.ndarray
    """Each sentence's hashed features, end to end."""
    sentence_vectors: np.ndarray
    item_vectors: np.ndarray
    findings: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), FINDING))
    """[item, plug-in]"""
    reason_bytes: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint8))
    """The plug-ins' reasons in UTF-8, end to end."""
    folder: Path = Path()

    @cached_property
    def checked(self) -> np.ndarray:
        """For each relation, whether it has enough sentences for its labels to be checked."""
        return np.array(self.about.examples) >= MIN_EXAMPLES

    @cached_property
    def word_patterns(self) -> np.ndarray:
        """Copied out of the mapped table, since Review searches it at every key."""
        return self.sentences["by_words"].copy()

    @cached_property
    def ids(self) -> np.ndarray:
        return self.sentences["id"].copy()

    def open_rows(self, undecided: np.ndarray, split: str | None) -> np.ndarray:
        """From a mask by sentence id, one by row, within a split."""
        is_open = np.append(undecided, False).take(self.ids, mode="clip")
        return is_open & (self.sentences["split"] == SPLITS.index(split)) if split else is_open

    def items_of(self, row: int) -> range:
        first = int(self.sentences["first_item"][row])
        return range(first, first + int(self.sentences["items"][row]))

    def reason_of(self, finding: np.void) -> str:
        return self.reason_bytes[finding["reason_start"] : finding["reason_end"]].tobytes().decode()

    def publish(self, project: Project, staging: Path) -> None:
        """Readers may have the last generation mapped, so each gets a new folder and two are kept."""
        staging.mkdir(parents=True)
        for name in self.about.arrays:
            np.save(staging / f"{name}.npy", getattr(self, name), allow_pickle=False)
        (staging / "about.json").write_bytes(json.encode(self.about))
        older = _generations(project)
        number = max(time_ns(), int(older[-1].name) + 1 if older else 0)
        publish_folder(staging, project.folder / CACHE / FOLDER / str(number))
        for folder in older[:-1]:
            shutil.rmtree(folder, ignore_errors=True)


def spans_digest(project: Project) -> str:
    """Stands for all the corrected spans."""
    spans = sorted(project.spans.all().items())
    return blake2b(json.encode(spans), digest_size=10).hexdigest() if spans else ""


def _generations(project: Project) -> list[Path]:
    folders = [path for path in (project.folder / CACHE / FOLDER).glob("*") if path.name.isdecimal()]
    return sorted(folders, key=lambda path: int(path.name))


def load_signals(project: Project, known: Signals | None = None) -> Signals | None:
    """The newest signals, unless they are damaged or older than the corpus. `known` is kept if it is those."""
    generations = _generations(project)
    if not generations:
        return None
    newest = generations[-1]
    try:
        signals = known if known and known.folder == newest else _read(newest)
    except OSError, ValueError, EOFError, MsgspecError:
        return None
    return signals if signals.about.revision == project.corpus.summary().revision else None


def _read(folder: Path) -> Signals:
    about = json.decode((folder / "about.json").read_bytes(), type=About)
    arrays = {name: mapped(folder / f"{name}.npy") for name in about.arrays}
    return Signals(about, folder=folder, **arrays)
