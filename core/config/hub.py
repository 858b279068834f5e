"""Pretrained models, from a folder or from Hugging Face. Needs no torch."""

from pathlib import Path

lazy import huggingface_hub

from core.domain.errors import BagwiseError

_FILES = ["*.json", "model*.safetensors", "*.txt", "spm.model"]
"""Never a pickle, and never code."""


class ModelUnavailable(BagwiseError):
    """A pretrained model is missing or will not load. No other failure may be reported as that."""


def local_folder(model: str) -> Path | None:
    """Makes no network call."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        try:
            config = huggingface_hub.try_to_load_from_cache(model, "config.json")
        except ValueError:  # a path that is gone
            return None
        if not isinstance(config, str):
            return None
        folder = Path(config).parent
    has_weights = any(folder.glob("*.safetensors"))
    has_tokenizer = any(folder.glob("tokenizer*.json"))
    return folder if has_weights and has_tokenizer else None


def download(model: str) -> Path:
    try:
        huggingface_hub.snapshot_download(model, allow_patterns=_FILES, ignore_patterns="*/*")
    except Exception as error:  # the hub's and its HTTP library's errors have no common base
        cause = str(error).strip().splitlines()[0][:120]
        raise ModelUnavailable(f"it could not be downloaded ({cause})") from None
    folder = local_folder(model)
    if not folder:
        raise ModelUnavailable("it has no safetensors weights")
    return folder
