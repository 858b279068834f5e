"""Questions to the entailment model, answered from the project's cache where they can be."""

from collections.abc import Callable, Sequence
from hashlib import blake2b
from typing import Any, Protocol

import numpy as np

from core.domain.records import Sentence
from core.store.project import Project
from core.suspects.features import Premise, premise
from core.suspects.hypotheses import filled

Question = tuple[Sentence, str]
"""A sentence and a hypothesis."""


class Model(Protocol):
    def entail(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """For each premise and hypothesis, the log odds of entailment followed by a vector."""

    def embed(self, premises: Sequence[Premise]) -> np.ndarray:
        """Vectors made without a hypothesis, so that they know no label."""


class Reader:
    """Answers from the cache, and else from the model. Without one, what is not cached is None."""

    def __init__(self, project: Project, identity: str, model: Model | None) -> None:
        """`identity` comes from `reader_identity`."""
        self.project = project
        self.identity = identity
        self.model = model

    def entail(self, questions: Sequence[Question]) -> list[np.ndarray | None]:
        distinct = {sentence for sentence, _ in questions}
        premises = {sentence.id: premise(sentence) for sentence in distinct}
        pairs = []
        for sentence, hypothesis in questions:
            about = premises[sentence.id]
            pairs.append((about.text, filled(hypothesis, *about.names)))
        return self._cached(pairs, self.model.entail if self.model else None)

    def odds(self, questions: Sequence[Question]) -> np.ndarray:
        answers = self.entail(questions)
        return np.array([np.nan if answer is None else answer[0] for answer in answers], dtype=np.float32)

    def embed(self, sentences: Sequence[Sentence]) -> list[np.ndarray | None]:
        return self._cached(list(map(premise, sentences)), self.model.embed if self.model else None)

    def _cached(self, inputs: list[Any], ask: Callable[[list[Any]], np.ndarray] | None) -> list[np.ndarray | None]:
        keys = [blake2b(repr((self.identity, *each)).encode(), digest_size=10).hexdigest() for each in inputs]
        answers = self.project.readings.get(keys)
        unanswered = {key: each for key, each in zip(keys, inputs) if key not in answers}
        if ask and unanswered:
            new = dict(zip(unanswered, ask(list(unanswered.values())).astype(np.float16)))
            self.project.readings.add(new)
            answers |= new
        return [answers.get(key) for key in keys]
