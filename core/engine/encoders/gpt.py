"""DISTRE's encoder (Alt et al. 2019): a GPT that goes on learning to predict the next subword."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from core.engine.encoding.pretrained import Pretrained
from core.engine.encoding.subwords import Padded, Sequence, names_first


class GPT(Pretrained):
    def build(self, arity: int) -> int:
        architectures = self.network.config.architectures
        if architectures and not any("LMHead" in name or "CausalLM" in name for name in architectures):
            raise ValueError("it is no causal language model, such as GPT-2")
        self.network.config.use_cache = False
        return self.width

    def arrange(self, sequence: Sequence, entities: np.ndarray) -> Sequence:
        return names_first(sequence, entities, self.limit)

    def places(self, ids: Tensor) -> Tensor:
        return (ids == -1).byte().argmax(1, keepdim=True)

    def finish(self, states: Tensor) -> Tensor:
        """A few of GPT-2's features are hundreds of times the size of the rest, and would swamp the classifier."""
        return states.tanh()

    @cached_property
    def outputs(self) -> tuple[Tensor, Tensor]:
        """The subword vectors less their mean, and that mean. Softmax ignores it, and bfloat16 could not bear it."""
        table = self.network.get_input_embeddings().weight
        return (table - table.mean(0)).to(self.hardware.dtype), table.mean(0)

    def learn(self, batch: Padded) -> tuple[Tensor, Tensor | float]:
        vectors, read, _ = self.run(batch)
        inputs, states, ids, sizes = read
        if not self.settings.language_weight:
            return vectors, 0.0
        table, mean = self.outputs
        sentence, place = (torch.arange(1, ids.shape[1], device=ids.device) < sizes[:, None]).nonzero().t()
        states = states[sentence, place]
        following = inputs[sentence, place + 1] - mean
        subwords = (states.to(table.dtype) @ table.t()).logsumexp(1).float()
        losses = subwords.logaddexp((states @ (self.markers - mean).t()).logsumexp(1)) - (states * following).sum(1)
        return vectors, self.settings.language_weight * (losses / (sizes - 1)[sentence]).sum() / len(ids)
