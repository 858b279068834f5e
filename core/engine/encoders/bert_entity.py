"""Any pretrained encoder, read at its first token or at the entity markers (Baldini Soares et al. 2019)."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from core.engine.encoding.pretrained import Pretrained
from core.engine.encoding.subwords import Sequence, with_markers


class BertEntity(Pretrained):
    def build(self, arity: int) -> int:
        self.top = nn.Linear(arity * self.width, arity * self.width)
        nn.init.eye_(self.top.weight)
        return self.top.out_features

    @cached_property
    def frame(self) -> tuple[list[int], list[int]]:
        """The special tokens that the tokenizer puts before a text, and after it."""
        encoded = self.tokenizer("a", return_special_tokens_mask=True)
        plain = np.flatnonzero(np.logical_not(encoded["special_tokens_mask"]))
        return encoded["input_ids"][: plain[0]], encoded["input_ids"][plain[-1] + 1 :]

    def arrange(self, sequence: Sequence, entities: np.ndarray) -> Sequence:
        return with_markers(sequence, entities, self.limit, self.frame)

    def places(self, ids: Tensor) -> Tensor:
        openers = -1 - torch.arange(0, len(self.markers), 2, device=ids.device)
        return (ids[..., None] == openers).byte().argmax(1)

    def finish(self, states: Tensor) -> Tensor:
        return self.top(states)


class BertCLS(BertEntity):
    def build(self, arity: int) -> int:
        pooler = getattr(getattr(self.network, "pooler", None), "dense", None)
        self.top = pooler or nn.Linear(self.width, self.width)
        return self.width

    def places(self, ids: Tensor) -> Tensor:
        return torch.zeros_like(ids[:, :1])

    def finish(self, states: Tensor) -> Tensor:
        return self.top(states).tanh()
