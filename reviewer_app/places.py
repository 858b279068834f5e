"""Where the user left off in each workspace. It is a convenience, so losing it loses no work."""

from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError, Struct, json

from core.api.workbench.project import cache_folder


def _file_of(project: Path, workspace: str) -> Path:
    return cache_folder(project) / f"{workspace}.json"


def load_place[Place: Struct](project: Path, workspace: str, kind: type[Place]) -> Place:
    try:
        return json.decode(_file_of(project, workspace).read_bytes(), type=kind)
    except OSError, DecodeError:
        return kind()


def save_place(project: Path, workspace: str, place: Struct) -> None:
    with suppress(OSError):
        cache_folder(project).mkdir(exist_ok=True)
        _file_of(project, workspace).write_bytes(json.encode(place))
