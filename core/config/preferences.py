"""What one user keeps across projects."""

import os
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import DecodeError, Meta, Struct, json, structs
from platformdirs import user_data_path

from core.domain.files import replacing


class Preferences(Struct):
    recent: list[str] = []
    parser: str = ""
    annotator: str = ""
    backup_folder: str = ""
    """Where every project keeps a second backup."""
    keys: dict[str, list[str]] = {}
    """The commands whose keys were changed."""
    text_size: Annotated[int, Meta(ge=80, le=200)] = 100
    """In per cent."""
    colours: Literal["system", "light", "dark"] = "system"


def home() -> Path:
    """The folder for preferences and the sample project."""
    return Path(os.environ.get("BAGWISE_HOME") or user_data_path("bagwise", appauthor=False))


def load_preferences() -> Preferences:
    try:
        return json.decode((home() / "preferences.json").read_bytes(), type=Preferences)
    except OSError, DecodeError, UnicodeError:
        return Preferences()


def change_preferences(**changes: Any) -> None:
    """Another window may have changed the others, so they are read again."""
    preferences = structs.replace(load_preferences(), **changes)
    home().mkdir(parents=True, exist_ok=True)
    with replacing(home() / "preferences.json") as stream:
        stream.write(json.encode(preferences))


def second_backup_of(project: Path) -> Path | None:
    """The project's own folder inside the user's backup folder. A project that is moved or copied gets a new one.

    It is the user's setting and not the project's, so that someone else's project cannot say where to write.
    """
    folder = load_preferences().backup_folder
    if not folder:
        return None
    return Path(folder) / f"{project.name[:40]}-{blake2b(bytes(project), digest_size=4).hexdigest()}"
