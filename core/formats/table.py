"""Any table of sentences, whose entities are given by name, by offsets or by marks in the text."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from core.errors import BadRow, FileError
from core.formats import cells
from core.formats.columns import ENTITIES, PARTS, ROLES, UNITS, chosen_columns, plain
from core.formats.grid import unguarded
from core.formats.line_table import END
from core.formats.lines import TextFile
from core.formats.marks import has_marks, unmark
from core.formats.mentions import same_name
from core.formats.opennre import ROLES as KEYS
from core.formats.opennre import Remark, in_own_text
from core.formats.reading import Entry, Found, Reader, parsed
from core.formats.relation_list import split_relations
from core.records import SPLIT_WORDS
from core.text import LETTER, Span

TITLE_ROWS, SAMPLE, SHEET = 20, 30, "Sheet "
_INSIDE_WORD = re.compile(LETTER * 2)
_SEVERAL = ("relations", "labels", "seedrelation")


class Sample(NamedTuple):
    """What a person needs in order to name a table's columns."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    sheet: str


class NeedsColumns(FileError):
    sample: Sample


class Table(NamedTuple):
    name: str
    first: list[Entry]
    """Enough rows to find the header in."""
    after: Callable[[int, int], Iterable[Entry]]
    """The rows after a line, given the header's width."""


def _whole(text: str) -> int:
    try:
        if (number := float(text)).is_integer():
            return int(number)
    except ValueError:
        pass
    raise BadRow(f"the offset {text!r:.20} is not a whole number")


def _span(text: str, unit: str, start: int, end: int | None, name: str) -> Span:
    if unit.startswith("characters"):
        return start, start + len(name) if end is None else end + (unit != "characters")
    tokens = [found.span() for found in re.finditer(r"[^ \t\n]+", text)]
    last = start + len(name.split()) - 1 if end is None else end - (unit == "tokens")
    return (tokens[start][0], tokens[last][1]) if 0 <= start <= last < len(tokens) else (0, 0)


class RowParser:
    """Turns a row's cells into OpenNRE's fields. Offsets with names are read in whichever unit marks those names."""

    def __init__(self, header: Sequence[str], columns: Mapping[str, int], unit: str | None) -> None:
        self.header, self.columns, self.units = header, columns, [unit] if unit else list(UNITS)
        self.others = [(at, name.strip()) for at, name in enumerate(header) if at not in columns.values()]
        self.entities: list[Any] = [
            (key, *(columns.get(entity + part, -1) for part in PARTS))
            for key, entity in zip(KEYS, ENTITIES)
            if entity != "third" or {"third_start"} <= columns.keys()
        ]
        self.has_several = plain(header[columns["relation"]]) in _SEVERAL
        self.needed, self.labels = max(columns.values()) + 1, set[str]()

    def _place(self, text: str, name: str, start: str, end: str) -> Span:
        offsets = _whole(start), _whole(end) if end.strip() else None
        if not name:
            if offsets[1] is None:
                raise BadRow("an entity has a start, but neither an end nor a name")
            return _span(text, self.units[0], *offsets, name)
        spans = []
        for unit in self.units:
            spans.append(span := _span(text, unit, *offsets, name))
            if text[slice(*span)] == name and span[0] >= 0:
                self.units.insert(0, self.units.pop(self.units.index(unit)))
                return span
        return next((span for span in spans if same_name(text[slice(*span)].strip(), name)), spans[0])

    def __call__(self, entry: Entry, remark: Remark) -> Iterator[Found]:
        row, columns = entry.value, self.columns
        if len(row) != len(self.header):
            if any(map(str.strip, row[len(self.header) :])) and END not in row[len(self.header)]:
                raise BadRow("there are more cells than columns; put a cell that holds the separator in quotes")
            if len(row) < len(self.header) and not entry.ended:
                raise BadRow(f"the last row has {len(row)} of {len(self.header)} cells")
            row = (row + [""] * len(self.header))[: len(self.header)]
        if row[columns["sentence"]] == self.header[columns["sentence"]] and row == self.header:
            return
        row = [*(unguarded(cell) if cell[:1] == "'" else cell for cell in row), ""]
        text, label, marked = row[columns["sentence"]], row[columns["relation"]].strip(), list[Span]()
        if not entry.ended and label not in self.labels and any(each.startswith(label) for each in self.labels):
            raise BadRow(f"the last row's relation {label!r} is only the start of one")
        self.labels.add(label)
        if "head_start" not in columns:
            text = text.strip().removesuffix(END).rstrip()
            text, marked = unmark(text) if has_marks(text) or "head" not in columns else (text, marked)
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
        fields = fields if fields["h"]["name"] or not marked else in_own_text(fields)
        if not self.has_several:
            fields["relation"] = label
            yield fields
        for each in split_relations(label) or [""] if self.has_several else ():
            yield fields | {key: dict(fields[key]) for key in KEYS if key in fields} | {"relation": each}


def _is_enough(columns: Mapping[str, int], rows: Sequence[Sequence[str]]) -> bool:
    if not {"sentence", "relation"} <= columns.keys():
        return False
    given = all(name in columns or {f"{name}_start", f"{name}_end"} <= columns.keys() for name in ENTITIES[:2])
    return given or any(has_marks(row[columns["sentence"]]) for row in rows if len(row) > columns["sentence"])


def _cuts_words(parser: RowParser, rows: list[Entry]) -> bool:
    """Whether most offsets, read as characters, start or end inside a word or on a space."""
    verdicts = []
    for entry in rows:
        try:
            found: Any = next(parser(entry, lambda remark: None), {})
        except BadRow:
            continue
        text = found.get("text", "")
        for start, end in (found[key]["pos"] for key in "ht" if "pos" in found.get(key, {})):
            inside = any(edge and _INSIDE_WORD.match(text, edge - 1) for edge in (start, end))
            verdicts.append(inside or text[start:end] != text[start:end].strip() or start == end)
    return 2 * sum(verdicts) > len(verdicts)


def reader_of(file: TextFile, tables: Iterable[Table], choices: Mapping[str, str]) -> Reader | None:
    """The first row that names enough columns is the header. Columns that are all chosen by number need none."""
    for table in tables:
        first = [entry for entry in table.first if isinstance(entry.value, list)]
        widths = [len(entry.value) for entry in first]
        by_number = bool(chosen := [name for role, name in choices.items() if role in ROLES and name]) and all(
            map(str.isdecimal, chosen)
        )
        for place, entry in enumerate(first[:TITLE_ROWS]):
            header, rows = entry.value, first[place + 1 :]
            columns = chosen_columns(header, choices)
            if not columns or not _is_enough(columns, [each.value for each in rows]):
                continue
            if by_number and (sum(map(bool, header)) < 2 or widths.count(len(header)) < len(widths) / 2):
                continue
            after = entry.number
            if by_number and len(header[columns["sentence"]].split()) > 3:  # a sentence, and no column's name
                header, after = [f"column {n + 1}" for n in range(len(header))], after - 1
            unit, names = choices.get("offsets"), [plain(name) for name in header]
            for role in ("sentence", "relation", "head", "tail"):
                if role in columns and role not in choices and names.count(names[columns[role]]) > 1:
                    raise _needs(
                        file,
                        _sample(table, header, rows),
                        f"two columns are named {header[columns[role]]!r}",
                        entry.number,
                    )
            if not unit and "head" not in columns and _cuts_words(RowParser(header, columns, None), rows):
                cause = f"the offsets do not count characters. Say what they count, as offsets={UNITS[2]}"
                raise _needs(file, _sample(table, header, rows), cause, entry.number)
            return Reader(
                table.name,
                lambda: parsed(file.path, table.after(after, len(header)), RowParser(header, columns, unit)),  # noqa: B023
                _sample(table, header, rows),
            )
    return None


def _sample(table: Table, header: Sequence[str], rows: list[Entry]) -> Sample:
    return Sample(
        header, [entry.value for entry in rows], table.name.removeprefix(SHEET) * table.name.startswith(SHEET)
    )


def _needs(file: TextFile, sample: Sample, cause: str, line: int) -> NeedsColumns:
    error = NeedsColumns(file.path, cause, line)
    error.sample = sample
    return error


def unnamed(file: TextFile, table: Table, choices: Mapping[str, str]) -> NeedsColumns | None:
    """The refusal for a table whose columns were not understood; None if it is no table."""
    first = [entry for entry in table.first if isinstance(entry.value, list) and sum(map(bool, entry.value)) > 1]
    widths = [len(entry.value) for entry in first]
    width = max(widths, key=widths.count, default=0)
    if width < 2 or (len(first) < 2 and width < 4) or widths.count(width) < 0.8 * len(table.first) - 2:
        return None
    header, *rows = first[widths.index(width) :]
    known = chosen_columns(header.value, choices)
    if known is None:
        lacking = "a column that was chosen is not there"
    else:
        lacking = "no column is known as the " + " or ".join(
            r for r in ("sentence", "head", "tail", "relation") if r not in known
        )
    listed = ", ".join(f"{n} {name[:20]!r}" for n, name in enumerate(header.value[:30], 1))
    cause = f"{lacking}. The columns are {listed}. Name them, as in --columns sentence=1 head=2 tail=3 relation=4"
    return _needs(file, _sample(table, header.value, rows), cause, header.number)


def text_tables(file: TextFile) -> Iterator[Table]:
    for separator in cells.separators_by_fit(file):

        def after(line: int, width: int, separator: str = separator) -> Iterator[Entry]:
            return cells.delimited(file, separator, line, width)

        yield Table("Table", list(islice(after(0, 0), TITLE_ROWS + SAMPLE)), after)


def sheet_tables(file: TextFile, choices: Mapping[str, str]) -> list[Table]:
    found = cells.sheets(file)
    if (wanted := choices.get("sheet")) and wanted not in found:
        raise FileError(file.path, f"it has no sheet {wanted!r}, only {', '.join(map(repr, found))}")

    def table(name: str, rows: list[Entry]) -> Table:
        return Table(SHEET + name, rows[: TITLE_ROWS + SAMPLE], lambda line, _: (e for e in rows if e.number > line))

    tables = [table(name, rows) for name, rows in found.items() if rows and wanted in (None, "", name)]
    if len(usable := [each for each in tables if reader_of(file, [each], choices)]) > 1:
        names = " and ".join(each.name for each in usable)
        raise FileError(
            file.path, f"{names} each hold sentences. Choose one, as in --columns sheet={next(iter(found))}"
        )
    return usable or tables


def record_table(name: str, records: Callable[[], Iterable[Entry]]) -> Table:
    """Flat records, as in Parquet or JSON lines. Its header is line 0."""
    first = list(islice(records(), SAMPLE))
    header = list(dict.fromkeys(key for entry in first if isinstance(entry.value, dict) for key in entry.value))

    def as_cells(entry: Entry) -> Entry:
        if not isinstance(entry.value, dict):
            return entry
        values = (entry.value.get(key) for key in header)
        row = [
            v if type(v) is str else "" if v is None else "|".join(map(str, v)) if type(v) is list else str(v)
            for v in values
        ]
        return Entry(entry.number, row, True, entry.record)

    return Table(name, [Entry(0, header), *map(as_cells, first)], lambda *_: map(as_cells, records()))
