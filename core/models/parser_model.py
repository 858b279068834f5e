"""Which spaCy model parses, and whether it is there. Needs no spaCy, so the window can ask."""

import os
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path

from core.preferences import load_preferences

DEFAULT_PARSER = "en_core_web_sm"


def parser_model() -> str:
    """A package name or a folder."""
    return os.environ.get("BAGWISE_SPACY_MODEL") or load_preferences().parser or DEFAULT_PARSER


def is_installed(model: str) -> bool:
    invalidate_caches()
    return (Path(model) / "config.cfg").is_file() or (model.isidentifier() and find_spec(model) is not None)


def missing_parser_message(model: str) -> str:
    return (
        f"The spaCy model {model} is not installed. Run `bagwise parse PROJECT --fetch`, "
        "or set BAGWISE_SPACY_MODEL to a model's name or folder."
    )
