"""One row of a table, whose entities are given by name, by offsets or by marks in the text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from core.domain.accents import composed, decomposed
from core.domain.errors import BadRow
from core.domain.records import SPLIT_WORDS
from core.domain.text import Span
from core.formats.columns import ENTITIES, PARTS, UNITS, plain
from core.formats.corpora.line_table import END
from core.formats.grid import unguarded
from core.formats.marks import has_marks, unmark
from core.formats.mentions import recounted, same_name
from core.formats.opennre import PACKED, Remark, in_own_text
from core.formats.opennre import ROLES as KEYS
from core.formats.readers import Entry, Parsed
from core.formats.relation_list import split_relations

_SEVERAL = ("relations", "labels", "seedrelation")


def _whole(text: str) -> int:
    if len(text) < 9 and text.isdecimal():
        return int(text)
    try:
        number = float(text)
        if number.is_integer() and abs(number) < 2**31:
            return int(number)
    except ValueError:
        pass
    raise BadRow(f"the offset {text!r:.20} is not a whole number")


def _span(text: str, unit: str, start: int, end: int | None, name: str) -> Span:
    if unit.startswith("characters"):
        if end is not None:
            return start, end if unit == "characters" else end + 1
        forms = (form for form in (name, composed(name), decomposed(name)) if text.startswith(form, start))
        return start, start + len(next(forms, name))
    tokens = [token.span() for token in re.finditer(r"[^ \t\n]+", text)]
    if end is None:
        last = start + len(name.split()) - 1
    elif unit == "tokens":
        last = end - 1
    else:
        last = end
    return (tokens[start][0], tokens[last][1]) if 0 <= start <= last < len(tokens) else (0, 0)


class RowParser:
    """Turns a row's cells into OpenNRE's fields. Offsets with names are read in whichever unit marks those names."""

    def __init__(self, header: Sequence[str], columns: Mapping[str, int], unit: str | None, is_exact: bool) -> None:
        self.is_guarded = PACKED in header and not is_exact  # only our own CSV is known to guard its cells
        self.header = header
        self.columns = columns
        self.units = [unit] if unit else list(UNITS)
        self.others = [(at, name.strip()) for at, name in enumerate(header) if at not in columns.values()]
        if "id" not in header:
            self.others = [(at, "id" if name.lower() == "id" else name) for at, name in self.others]
        self.entities: list[Any] = [
            (key, *(columns.get(entity + part, -1) for part in PARTS))
            for key, entity in zip(KEYS, ENTITIES)
            if entity != "third" or {"third_start"} <= columns.keys()
        ]
        self.has_several = plain(header[columns["relation"]]) in _SEVERAL
        self.needed = max(columns.values()) + 1
        self.labels = set[str]()

    def _place(self, text: str, name: str, start: str, end: str) -> Span:
        offsets = _whole(start), _whole(end) if end.strip() else None
        if not name:
            if offsets[1] is None:
                raise BadRow("an entity has a start, but neither an end nor a name")
            return _span(text, self.units[0], *offsets, name)
        spans = []
        for unit in self.units:
            span = _span(text, unit, *offsets, name)
            spans.append(span)
            if text[slice(*span)] == name and span[0] >= 0:
                if len(spans) > 1:
                    self.units.insert(0, self.units.pop(len(spans) - 1))
                return span
        fitting = (span for span in spans if same_name(text[slice(*span)].strip(), name))
        return recounted(text, spans[0], name) or next(fitting, spans[0])

    def __call__(self, entry: Entry, remark: Remark) -> Iterator[Parsed]:
        row = entry.value
        columns = self.columns
        if len(row) != len(self.header):
            if any(map(str.strip, row[len(self.header) :])) and END not in row[len(self.header)]:
                raise BadRow("there are more cells than columns; put a cell that holds the separator in quotes")
            if len(row) < len(self.header) and not entry.ended:
                raise BadRow(f"the last row has {len(row)} of {len(self.header)} cells")
            row = (row + [""] * len(self.header))[: len(self.header)]
        if row[columns["sentence"]] == self.header[columns["sentence"]] and row == self.header:
            return
        row = [*row, ""]  # a column that the table lacks is numbered -1, and so is empty
        if self.is_guarded and "\0'" in "\0".join(["", *row]):
            row = list(map(unguarded, row))
        text = row[columns["sentence"]]
        label = row[columns["relation"]].strip()
        marked = list[Span]()
        if not entry.ended and label not in self.labels and any(each.startswith(label) for each in self.labels):
            raise BadRow(f"the last row's relation {label!r} is only the start of one")
        self.labels.add(label)
        if "head_start" not in columns:
            text = text.strip().removesuffix(END).rstrip()
            if has_marks(text) or "head" not in columns:
                text, marked = unmark(text)
        fields: dict[str, Any] = {name: row[at] for at, name in self.others if name and row[at]} | {"text": text}
        for key, name, start, end, id_, kind in self.entities:
            fields[key] = entity = {"name": row[name].strip(), "id": row[id_].strip(), "type": row[kind].strip()}
            if row[start].strip():
                entity["pos"] = self._place(text, entity["name"], row[start], row[end])
        for key, span in zip(KEYS, marked):
            fields[key] = fields.get(key, {}) | {"pos": span}
        if "id" in columns:
            fields["id"] = row[columns["id"]].strip()
        if split := row[columns.get("split", -1)].strip():
            fields["split"] = SPLIT_WORDS.get(split.lower(), split)
        if marked and not fields["h"]["name"]:
            fields = in_own_text(fields)
        if not self.has_several:
            fields["relation"] = label
            yield fields
            return
        for each in split_relations(label) or [""]:
            yield fields | {key: dict(fields[key]) for key in KEYS if key in fields} | {"relation": each}
