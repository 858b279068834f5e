"""Where the reviewer left off. It is a convenience, so losing it loses no work."""

from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError, Struct, json

from core.project import CACHE
from core.queue import Filter


class Place(Struct, frozen=True):
    filter: Filter = Filter()
    run: str | None = None
    sentence: int | None = None


def load_place(project: Path) -> Place:
    try:
        return json.decode((project / CACHE / "place.json").read_bytes(), type=Place)
    except (OSError, DecodeError):
        return Place()


def save_place(project: Path, place: Place) -> None:
    with suppress(OSError):
        (project / CACHE).mkdir(exist_ok=True)
        (project / CACHE / "place.json").write_bytes(json.encode(place))
