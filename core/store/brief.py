"""What an opened packet remembers of itself."""

from pathlib import Path

from msgspec import DecodeError, Struct, json

from core.store.marks import Key

BRIEF = "packet.json"


class Brief(Struct, frozen=True):
    id: str
    annotator: str
    project: str
    facts: list[Key] = []
    """To judge. If there are any, that is the packet's whole task, and its sentences carry no labels."""
    file: str = ""


def brief_of(folder: Path) -> Brief | None:
    """Set if this project is an opened packet."""
    try:
        return json.decode((folder / BRIEF).read_bytes(), type=Brief)
    except OSError, DecodeError:
        return None
