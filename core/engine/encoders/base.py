"""What every sentence encoder provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
from torch import Tensor, nn

from core.config import Settings
from core.engine.device import Hardware
from core.events import Reporter
from core.records import Sentence

Text = TypeVar("Text")


class Inputs(Protocol):
    """A corpus, prepared for one encoder."""

    lengths: np.ndarray
    """Tokens in each sentence, as `core.text.tokenize` counts them."""
    entities: np.ndarray
    """[sentence, entity, start or end], in those tokens."""
    sizes: np.ndarray
    """What each sentence costs in a batch."""

    def batch(self, sentences: np.ndarray) -> Any: ...


class Encoder(nn.Module, ABC, Generic[Text]):
    """Turns a batch into [sentence, `size`] vectors, which never depend on a sentence's batch companions."""

    size: int
    evidence_method: str
    vocabulary: list[str]

    @staticmethod
    @abstractmethod
    def read(sentences: Iterable[Sentence]) -> Text:
        """The one pass over the corpus's text, before it is known which sentences are for training."""

    @classmethod
    @abstractmethod
    def create(
        cls, text: Text, training: np.ndarray, settings: Settings, hardware: Hardware, reporter: Reporter
    ) -> Self:
        """An untrained encoder, whose vocabulary may depend on the `training` sentences."""

    @classmethod
    @abstractmethod
    def blank(cls, vocabulary: list[str], weights: dict[str, Tensor], settings: Settings, hardware: Hardware) -> Self:
        """An encoder of the right shape to load these saved weights."""

    @abstractmethod
    def prepare(self, text: Text) -> Inputs: ...

    @abstractmethod
    def evidence(self, batch: Any, directions: Tensor) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """How much each token moves its sentence's vector along each of [sentence, k, `size`] directions.

        Returns each token's sentence in the batch, its place in that sentence, and [token, k] amounts.
        """
