"""CSV and Parquet, with the same flat columns. Offsets count characters, and their ends are exclusive."""

import csv
import io
from pathlib import Path
from string import ascii_letters, digits
from typing import Any

from msgspec import json
lazy import pyarrow
lazy from pyarrow import parquet

from core.domain.records import Row
from core.formats.columns import ENTITIES, PARTS
from core.formats.format import Format
from core.formats.grid import guarded
from core.formats.opennre import PACKED
from core.formats.writing import Writer, carried

BATCH = 10_000
_TEXT_COLUMN = 1
_PLAIN = {"", "{", "/", *ascii_letters, *digits}
"""Starts that need no guard."""


def _header(row: Row) -> list[str]:
    entities = [entity + part for entity in ENTITIES[: len(row.mentions)] for part in PARTS]
    return ["id", "text", "relation", *entities, "split", PACKED]


def _cells(row: Row) -> list[Any]:
    fields = carried(row)
    cells: list[Any] = [str(fields.pop("id")), row.text, row.label]
    for mention in row.mentions:
        cells += mention.name, mention.start, mention.end, mention.id, mention.type
    return [*cells, fields.pop("split"), json.encode(fields).decode()]


class CsvWriter(Writer):
    """pandas, and so Hugging Face's `datasets`, would read the label NA as a missing value."""

    suffix = ".csv"
    most_entities = 3
    negative = "no_relation"
    lacks = "the files' own tokens"

    def begin(self) -> None:
        super().begin()
        self._text = io.TextIOWrapper(self.stream, "utf-8-sig", newline="")
        self._write = csv.writer(self._text, quoting=csv.QUOTE_NONNUMERIC).writerow
        self._is_new = True

    def write(self, row: Row) -> None:
        if self._is_new:
            self._write(_header(row))
            self._is_new = False
        cells = _cells(row)
        if "\r" in row.text:
            cells[_TEXT_COLUMN] = self.on_one_line(row.text)
        safe = [guarded(cell) if type(cell) is str and cell[:1] not in _PLAIN else cell for cell in cells]
        if safe != cells:
            self.changes["have a cell that a spreadsheet would run, and so starts with an added apostrophe"] += 1
        self._write(safe)

    def finish(self) -> list[Path]:
        self._text.detach()
        return [self.path]


class ParquetWriter(Writer):
    suffix = ".parquet"
    most_entities = 3
    lacks = "the files' own tokens"

    def begin(self) -> None:
        super().begin()
        self._rows: list[Row] = []
        self._writer: Any = None

    def write(self, row: Row) -> None:
        self._rows.append(row)
        if len(self._rows) == BATCH:
            self._flush()

    def _flush(self) -> None:
        table = pyarrow.table(dict(zip(_header(self._rows[0]), zip(*map(_cells, self._rows)))))
        if self._writer is None:
            self._writer = self.stack.enter_context(parquet.ParquetWriter(self.stream, table.schema))
        self._writer.write_table(table)
        self._rows = []

    def finish(self) -> list[Path]:
        if self._rows:
            self._flush()
        return [self.path]


FORMAT = Format(writers={"csv": CsvWriter, "parquet": ParquetWriter})
