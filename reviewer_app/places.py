"""Where the user left off in each workspace. It is a convenience, so losing it loses no work."""

from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError, Struct, json

from core.store.project import CACHE


def load_place[Place: Struct](project: Path, workspace: str, kind: type[Place]) -> Place:
    try:
        return json.decode((project / CACHE / f"{workspace}.json").read_bytes(), type=kind)
    except OSError, DecodeError:
        return kind()


def save_place(project: Path, workspace: str, place: Struct) -> None:
    with suppress(OSError):
        (project / CACHE).mkdir(exist_ok=True)
        (project / CACHE / f"{workspace}.json").write_bytes(json.encode(place))
