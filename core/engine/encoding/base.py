"""What every sentence encoder provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from torch import Tensor, nn

from core.config.settings import Settings
from core.domain.records import Sentence
from core.engine.device import Hardware
from core.events import Reporter

VOCABULARY = "vocabulary.json"


class Inputs(Protocol):
    """A corpus, prepared for one encoder."""

    lengths: np.ndarray
    """Tokens in each sentence, as `core.domain.text.tokenize` counts them."""
    entities: np.ndarray
    """[sentence, entity, start or end], in those tokens."""
    sizes: np.ndarray
    """What each sentence costs in a batch."""
    groups: np.ndarray | None
    """If set, sentences with the same number share their work, and belong in one batch."""

    def batch(self, sentences: np.ndarray) -> Any: ...


class Start(NamedTuple):
    """What an untrained encoder may depend on."""

    training: np.ndarray
    """The sentences that it will learn from."""
    relations: Sequence[str]
    settings: Settings
    hardware: Hardware
    reporter: Reporter


class Explanation(NamedTuple):
    """A batch's vectors, and the evidence behind them for the tokens that the encoder read."""

    vectors: Tensor
    owner: np.ndarray
    """Each token's sentence in the batch, ascending."""
    place: np.ndarray
    """Each token's place in that sentence."""
    amounts: Callable[[Tensor], Tensor]
    """From [sentence, k, size] directions, each token's [token, k] part; or [token, 1], whatever the direction."""
    syntax: np.ndarray | None = None
    """`core.store.outputs.SYNTAX` for each token."""
    support: np.ndarray | None = None
    """`core.store.outputs.SUPPORT` for each sentence."""


class Encoder[Text](nn.Module, ABC):
    """Turns a batch into [sentence, `size`] vectors, which never depend on a sentence's batch companions."""

    size: int
    evidence_method: str
    evidence_by_relation = False
    pads = True
    """Whether a batch costs as much as if all its sentences were as long as the longest."""
    tokens_per_batch = 4000
    """On a CPU, when not training. A batch's features should stay in the cache."""
    uses_tags = False
    """Whether it was trained on parts of speech, and so needs them in any text that it reads."""
    pretrained: str | None = None

    @staticmethod
    @abstractmethod
    def read(sentences: Iterable[Sentence], settings: Settings) -> Text:
        """The one pass over the corpus's text, before it is known which sentences are for training."""

    @classmethod
    @abstractmethod
    def create(cls, text: Text, start: Start) -> Self: ...

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write what `load` needs besides the weights."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, weights: dict[str, Tensor], settings: Settings, hardware: Hardware) -> Self:
        """An encoder of the right shape to load these saved weights."""

    @abstractmethod
    def prepare(self, text: Text) -> Inputs: ...

    @abstractmethod
    def explain(self, batch: Any) -> Explanation: ...

    def learn(self, batch: Any) -> tuple[Tensor, Tensor | float]:
        """The vectors in training, and the encoder's own term of the loss."""
        return self(batch), 0.0

    def rate(self, name: str, settings: Settings) -> float:
        """The learning rate of one of its parameters."""
        part = name.removeprefix("encoder.").partition(".")[0]
        return settings.learning_rate * settings.word_rate if part == "words" else settings.learning_rate
