"""The base of the encoders that fine-tune a model from transformers."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from safetensors import SafetensorError
from torch import Tensor, nn
lazy import transformers

from core.config import hub
from core.config.settings import Settings
from core.config.traits import ENCODER_TRAITS
from core.domain.errors import BagwiseError
from core.engine.device import Hardware, limit_kernel_caches
from core.engine.encoding.base import Encoder, Explanation, Start
from core.engine.encoding.features import Words
from core.engine.encoding.subwords import MARKERS, NOWHERE, Padded, Sequence, SubwordInputs, read_cased
from core.engine.ops import Dropout
from core.events import Notice

FOLDER = "pretrained"
USUAL_WIDTH = 768
LOCAL: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
PLAIN: dict[str, Any] = {"dtype": torch.float32, "attn_implementation": "eager", "experts_implementation": "eager"}
"""A model's own configuration could name kernels to fetch and run."""


class Read(NamedTuple):
    inputs: Tensor
    states: Tensor
    """[sentence, place, width], from the last layer."""
    ids: Tensor
    sizes: Tensor


@contextmanager
def _loading(name: object) -> Iterator[None]:
    limit_kernel_caches()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (BagwiseError, OSError, ValueError, KeyError, SafetensorError) as error:
        raise BagwiseError(
            f"The pretrained model {name} cannot be used: {str(error).strip().splitlines()[0][:200].rstrip('.')}. "
            "Check the name and the connection, or give a folder that holds a model: pretrained=FOLDER."
        ) from None


class Pretrained(Encoder[Words]):
    """The subword vectors stay frozen, and the markers have vectors of their own, so any tokenizer will do."""

    evidence_method = "last-layer attention"
    tokens_per_batch = 2000
    read = staticmethod(read_cased)

    def __init__(self, network: Any, tokenizer: Any, arity: int, settings: Settings, hardware: Hardware) -> None:
        super().__init__()
        self.network = network
        self.tokenizer = tokenizer
        self.settings = settings
        self.hardware = hardware
        table = network.get_input_embeddings().requires_grad_(False)
        signs = [tokenizer(f" {sign}", add_special_tokens=False)["input_ids"][-1] for sign in MARKERS]
        self.markers = nn.Parameter(table(torch.tensor(signs[: 2 * arity])))
        self.dropout = Dropout(settings.dropout)
        self.width = network.config.hidden_size
        self.limit = min(settings.max_length, getattr(network.config, "max_position_embeddings", 1026) - 2)
        for parent in list(network.modules()):
            for name, child in parent.named_children():
                if type(child) is nn.Dropout:
                    setattr(parent, name, Dropout(child.p))
        self.size = self.build(arity)
        if getattr(network, "pooler", None):
            network.pooler = None

    @abstractmethod
    def build(self, arity: int) -> int:
        """Add layers, and return the size of a sentence's vector."""

    @abstractmethod
    def arrange(self, sequence: Sequence, entities: np.ndarray) -> Sequence: ...

    @abstractmethod
    def places(self, ids: Tensor) -> Tensor:
        """[sentence, k]: where the vector is read."""

    @abstractmethod
    def finish(self, states: Tensor) -> Tensor:
        """From the states at those places, end to end, to the vector."""

    @classmethod
    def create(cls, text: Words, start: Start) -> Self:
        settings = start.settings
        defaults = ENCODER_TRAITS[start.settings.encoder].pretrained
        assert defaults
        name = settings.pretrained or defaults[start.hardware.device.type == "cuda"]
        with _loading(name):
            folder = hub.local_folder(name)
            if not folder:
                start.reporter.send(Notice(f"Downloading the pretrained model {name} from huggingface.co."))
                start.reporter.progress("Downloading the pretrained model")
                folder = hub.download(name)
            network: Any = transformers.AutoModel.from_pretrained(folder, use_safetensors=True, **LOCAL, **PLAIN)
            network = network.get_encoder() if network.config.is_encoder_decoder else network
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **LOCAL)
            encoder = cls(network, tokenizer, text.entities.shape[1], settings, start.hardware)
        encoder.pretrained = name
        return encoder

    def save(self, folder: Path) -> None:
        for part in (self.network.config, self.tokenizer):
            part.save_pretrained(folder / FOLDER)

    @classmethod
    def load(cls, folder: Path, weights: dict[str, Tensor], settings: Settings, hardware: Hardware) -> Self:
        with _loading(folder / FOLDER):
            config = transformers.AutoConfig.from_pretrained(folder / FOLDER, **LOCAL)
            network: Any = transformers.AutoModel.from_config(config, trust_remote_code=False, **PLAIN)
            network = network.get_encoder() if config.is_encoder_decoder else network
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder / FOLDER, **LOCAL)
            return cls(network, tokenizer, len(weights["markers"]) // 2, settings, hardware)

    def prepare(self, text: Words) -> SubwordInputs:
        return SubwordInputs(text, self.tokenizer, self.arrange)

    def rate(self, name: str, settings: Settings) -> float:
        """A narrower model bears, and needs, a higher rate."""
        return settings.pretrained_rate * USUAL_WIDTH / self.width

    def run(self, batch: Padded, explaining: bool = False) -> tuple[Tensor, Read, Tensor | None]:
        """The vectors, what they were made from, and when explaining the [sentence, place] attention."""
        ids = self.hardware.tensor(batch.ids)
        sizes = self.hardware.tensor(batch.sizes)
        words = self.network.get_input_embeddings()(ids.clamp(min=0))
        is_marker = ids[..., None] == -1 - torch.arange(len(self.markers), device=ids.device)
        inputs = words * (ids >= 0)[..., None] + is_marker.float() @ self.markers
        real = torch.arange(ids.shape[1], device=ids.device) < sizes[:, None]
        with self.hardware.autocast():
            output = self.network(inputs_embeds=inputs, attention_mask=real.long(), output_attentions=explaining)
        states = output.last_hidden_state.float()
        at = torch.arange(len(ids), device=ids.device)[:, None], self.places(ids)
        attention = output.attentions[-1].float().mean(1)[at].mean(1) if explaining else None
        return self.dropout(self.finish(states[at].flatten(1))), Read(inputs, states, ids, sizes), attention

    def forward(self, batch: Padded) -> Tensor:
        return self.run(batch)[0]

    def explain(self, batch: Padded) -> Explanation:
        """A word gets the attention paid to its subwords from where the vector is read."""
        vectors, _, attention = self.run(batch, explaining=True)
        assert attention is not None
        owner, place = np.nonzero(batch.words != NOWHERE)
        words, slots = np.unique(np.c_[owner, batch.words[owner, place]], axis=0, return_inverse=True)
        amounts = torch.from_numpy(np.bincount(slots, attention.cpu().numpy()[owner, place]))[:, None]
        sentences, places = words.T
        return Explanation(vectors, sentences, places, lambda _: amounts)
