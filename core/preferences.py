"""What one user keeps across projects."""

import os
from pathlib import Path

from msgspec import DecodeError, Struct, json
from platformdirs import user_data_path

from core.store.files import replacing


class Preferences(Struct):
    recent: list[str] = []
    parser: str = ""
    annotator: str = ""


def home() -> Path:
    """The folder for preferences and the sample project."""
    return Path(os.environ.get("BAGWISE_HOME") or user_data_path("bagwise", appauthor=False))


def load_preferences() -> Preferences:
    try:
        return json.decode((home() / "preferences.json").read_bytes(), type=Preferences)
    except (OSError, DecodeError):
        return Preferences()


def save_preferences(preferences: Preferences) -> None:
    home().mkdir(parents=True, exist_ok=True)
    with replacing(home() / "preferences.json") as stream:
        stream.write(json.encode(preferences))
