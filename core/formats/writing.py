"""What every corpus writer shares."""

from abc import ABC, abstractmethod
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar

from msgspec import json

from core.config import plugins
from core.domain.records import Row
from core.formats import opennre
from core.formats.columns import plain
from core.formats.delivery import Delivery
from core.formats.format import formats

UNTYPED = "Entity"
ONE_LINE = str.maketrans(dict.fromkeys("\n\r\x0b\x0c\x1c\x1d\x1e\x85\u2028\u2029", " "))
"""Line breaks become spaces, which moves no offset."""


def carried(row: Row) -> dict[str, Any]:
    """What a format has no place of its own for, under the names by which an import takes it back."""
    fields = row.extra | {"split": row.split}
    return fields if row.gold is None else fields | {opennre.TRAINING_GOLD: row.gold}


class Writer(ABC):
    """Writes one file, which is whole when `stack` closes without an error, and which `delivery` puts in place."""

    suffix: ClassVar[str]
    lacks: ClassVar[str] = ""
    """What the format never holds."""
    most_entities = 2
    negative: ClassVar[str | None] = None
    """Its spelling of no relation, if it has one."""
    wants_trees = False

    def __init__(self, path: Path, stack: ExitStack, delivery: Delivery) -> None:
        self.path = path
        self.stack = stack
        self.delivery = delivery
        self.changes = Counter[str]()
        """How many rows had to be changed or left out, for each reason."""
        self.begin()

    def begin(self) -> None:
        self.stream = self.stack.enter_context(self.delivery.open(self.path))

    @abstractmethod
    def write(self, row: Row) -> None: ...

    def finish(self) -> list[Path]:
        return [self.path]

    def on_one_line(self, text: str) -> str:
        if text.isprintable():
            return text
        joined = text.translate(ONE_LINE)
        if joined != text:
            self.changes["had line breaks, which became spaces"] += 1
        return joined


class ListWriter(Writer):
    """One JSON list, with a record on each line."""

    suffix = ".json"

    def begin(self) -> None:
        super().begin()
        self._before = b"[\n"

    @abstractmethod
    def record(self, row: Row) -> dict[str, Any]: ...

    def write(self, row: Row) -> None:
        self.stream.write(self._before + json.encode(self.record(row)))
        self._before = b",\n"

    def finish(self) -> list[Path]:
        self.stream.write(b"\n]\n")
        return [self.path]


def writers() -> dict[str, type[Writer]]:
    """Every format's, by name. A name means the same in any case and punctuation, and the first to take it keeps it."""
    by_name: dict[str, type[Writer]] = {}
    for format_name, each in formats().items():
        for name, writer in each.writers.items():
            if plain(name) in map(plain, by_name):
                plugins.reject(plugins.FORMATS, format_name, f"another format already has a writer named {name!r}")
            else:
                by_name[name] = writer
    return by_name
