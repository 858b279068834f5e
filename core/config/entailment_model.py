"""Which entailment model reads the sentences."""

import os

from core.config.fingerprint import fingerprint
from core.config.hub import local_folder

DEFAULT_MODEL = "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33"
DEFAULT_SIZE = "150 MB"
MAX_TOKENS = 160


def entailment_model() -> str:
    """A Hugging Face name or a folder."""
    return os.environ.get("BAGWISE_ENTAILMENT_MODEL") or DEFAULT_MODEL


def entailment_fingerprint() -> str | None:
    """None if the model is not on this machine."""
    folder = local_folder(entailment_model())
    return fingerprint(folder) if folder else None


def reader_identity(fingerprint: str, precision: str) -> str:
    """All that an answer depends on, apart from the question."""
    return f"{fingerprint} {precision} {MAX_TOKENS}"
