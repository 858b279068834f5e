"""A natural-language inference model from transformers, batched by length."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from core.config.entailment_model import MAX_TOKENS
from core.config.hub import ModelUnavailable
from core.engine.device import Hardware, limit_kernel_caches
from core.metrics.segments import chunks
from core.suspects.features import Premise

TOKENS_PER_BATCH = {"cpu": 1500, "cuda": 30_000}


class _FarEnough(Exception):
    """Ends a forward pass at the layer that was wanted."""


class Entailment:
    def __init__(self, folder: Path, hardware: Hardware) -> None:
        limit_kernel_caches()
        transformers.logging.disable_progress_bar()  # nobody sees it, and its lock starts a helper process
        self.device = hardware.device
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            self.model = AutoModelForSequenceClassification.from_pretrained(
                folder, dtype=hardware.dtype, use_safetensors=True, trust_remote_code=False
            )
        except (OSError, ValueError, SafetensorError) as error:
            raise ModelUnavailable(f"it cannot be loaded ({str(error).splitlines()[0][:120]})") from None
        self.model.to(self.device).eval()
        config = self.model.config
        classes = [config.id2label[number] for number in range(config.num_labels)]
        self.entails = torch.tensor([name.lower().startswith("entail") for name in classes])
        if self.entails.sum() != 1:
            raise ModelUnavailable("none of its classes is named entailment")
        self.layers = next(
            part
            for part in self.model.modules()
            if isinstance(part, nn.ModuleList) and len(part) == config.num_hidden_layers
        )

    def _batched(self, encoded: Any, compute: Callable[[Any, np.ndarray], Tensor]) -> np.ndarray:
        """`compute` gets a padded batch of texts of like length, and their numbers."""
        sizes = np.array(list(map(len, encoded["input_ids"])))
        order = np.argsort(sizes)
        parts: list[np.ndarray] = []
        for part in chunks(sizes[order], TOKENS_PER_BATCH[self.device.type]):
            rows = {name: [encoded[name][n] for n in order[part]] for name in self.tokenizer.model_input_names}
            with torch.inference_mode():
                batch = self.tokenizer.pad(rows, padding_side="right", return_tensors="pt")
                parts.append(compute(batch.to(self.device), order[part]).cpu().numpy())
        return np.concatenate(parts)[np.argsort(order)]

    def entail(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        def compute(batch: Any, _: np.ndarray) -> Tensor:
            output = self.model(**batch, output_hidden_states=True)
            logits = output.logits.float()
            odds = logits[:, self.entails] - logits[:, ~self.entails].logsumexp(1, keepdim=True)
            first_token = output.hidden_states[-1][:, 0].float()
            mean = _pooled(batch.attention_mask[:, None], output.hidden_states[len(self.layers) * 3 // 4])
            return torch.cat([odds, first_token, mean], 1)

        premises = [premise for premise, _ in pairs]
        hypotheses = [hypothesis for _, hypothesis in pairs]
        return self._batched(self.tokenizer(premises, hypotheses, truncation=True, max_length=MAX_TOKENS), compute)

    def embed(self, premises: Sequence[Premise]) -> np.ndarray:
        """The middle layer's mean over the head, the tail and the words between. Later layers know less of them."""
        texts = [each.text for each in premises]
        encoded = self.tokenizer(texts, truncation=True, max_length=MAX_TOKENS, return_offsets_mapping=True)
        states: list[Tensor] = []

        def stop(layer: nn.Module, inputs: Any, output: Any) -> None:
            states.append(output[0] if isinstance(output, tuple) else output)
            raise _FarEnough

        def compute(batch: Any, rows: np.ndarray) -> Tensor:
            with suppress(_FarEnough):
                self.model(**batch)
            token_ends = np.zeros(batch.input_ids.shape)
            for line, row in zip(token_ends, rows):
                offsets = encoded["offset_mapping"][row]
                line[: len(offsets)] = [end for _, end in offsets]
            inside = _parts(np.array([premises[row].entities for row in rows]), token_ends)
            return _pooled(torch.from_numpy(inside).to(self.device), states.pop())

        with self.layers[(len(self.layers) - 1) // 2].register_forward_hook(stop):
            return self._batched(encoded, compute)


def _parts(entities: np.ndarray, token_ends: np.ndarray) -> np.ndarray:
    """[text, part, token] masks of the head, the tail and what lies between, from [text, entity] character spans."""
    starts, ends = np.unstack(entities, axis=-1)
    part_starts = np.column_stack([starts, ends.min(1)])
    part_ends = np.column_stack([ends, starts.max(1)])
    return (token_ends[:, None] > part_starts[..., None]) & (token_ends[:, None] <= part_ends[..., None])


def _pooled(masks: Tensor, states: Tensor) -> Tensor:
    """[text, part, token] masks give each text's mean states, end to end."""
    return (masks.float() @ states.float() / masks.sum(2, keepdim=True).clamp(min=1)).flatten(1)
