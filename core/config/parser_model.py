"""Which spaCy model parses, and whether it is there. Needs no spaCy, so the window can ask."""

import os
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path

from core.config.fingerprint import fingerprint
from core.config.preferences import load_preferences

DEFAULT_PARSER = "en_core_web_sm"


def parser_model() -> str:
    """A package name or a folder."""
    model = os.environ.get("BAGWISE_SPACY_MODEL") or load_preferences().parser or DEFAULT_PARSER
    return os.path.expanduser(model)  # noqa: PTH111 - a Path would turn "./name" into a package's name


def _folder_of(model: str) -> Path | None:
    if (Path(model) / "config.cfg").is_file():
        return Path(model)
    package = find_spec(model) if model.isidentifier() else None
    if package and package.origin and package.submodule_search_locations:
        return Path(package.origin).parent
    return None


def is_installed(model: str) -> bool:
    invalidate_caches()
    return _folder_of(model) is not None


def parser_fingerprint(model: str | None = None) -> str | None:
    """That of this model, or of the one in use. None if it is not installed."""
    folder = _folder_of(model or parser_model())
    return fingerprint(folder) if folder else None


def missing_parser_message(model: str) -> str:
    return (
        f"The spaCy model {model} is not installed. Run `bagwise parse PROJECT --fetch`, "
        "or set BAGWISE_SPACY_MODEL to a model's name or folder."
    )
