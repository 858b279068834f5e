"""Which entailment model reads the sentences."""

import os

DEFAULT_MODEL, DEFAULT_SIZE = "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33", "150 MB"


def entailment_model() -> str:
    """A Hugging Face name or a folder."""
    return os.environ.get("BAGWISE_ENTAILMENT_MODEL") or DEFAULT_MODEL
