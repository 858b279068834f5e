"""Any table of sentences: finding its header and its columns."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from core.domain.accents import Spellings
from core.domain.errors import BadRow, FileError
from core.domain.text import LETTER
from core.formats import cells
from core.formats.columns import ENTITIES, ROLES, UNITS, chosen_columns, plain
from core.formats.lines import TextFile
from core.formats.marks import has_marks
from core.formats.readers import Entry, Reader, parsed
from core.formats.table_row import RowParser

TITLE_ROWS = 20
SAMPLE = 30
SHEET = "Sheet "
_INSIDE_WORD = re.compile(LETTER * 2)


class Sample(NamedTuple):
    """What a person needs in order to name a table's columns."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    sheet: str


class NeedsColumns(FileError):
    sample: Sample


class SourceTable(NamedTuple):
    name: str
    first: list[Entry]
    """Enough rows to find the header in."""
    after: Callable[[int, int], Iterable[Entry]]
    """The rows after a line, given the header's width."""
    is_exact: bool = False
    """Whether it is of a kind that no spreadsheet opens."""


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
            fields: Any = next(parser(entry, lambda remark: None), {})
        except BadRow:
            continue
        text = fields.get("text", "")
        for start, end in (fields[key]["pos"] for key in "ht" if "pos" in fields.get(key, {})):
            inside = any(edge and _INSIDE_WORD.match(text, edge - 1) for edge in (start, end))
            verdicts.append(inside or text[start:end] != text[start:end].strip() or start == end)
    return 2 * sum(verdicts) > len(verdicts)


def reader_of(file: TextFile, tables: Iterable[SourceTable], choices: Mapping[str, str]) -> Reader | None:
    """The first row that names enough columns is the header. Columns that are all chosen by number need none."""
    for table in tables:
        first = [entry for entry in table.first if isinstance(entry.value, list)]
        widths = [len(entry.value) for entry in first]
        chosen = [name for role, name in choices.items() if role in ROLES and name]
        by_number = bool(chosen) and all(map(str.isdecimal, chosen))
        for place, entry in enumerate(first[:TITLE_ROWS]):
            header = entry.value
            rows = first[place + 1 :]
            columns = chosen_columns(header, choices)
            if not columns or not _is_enough(columns, [each.value for each in rows]):
                continue
            if by_number and (sum(map(bool, header)) < 2 or widths.count(len(header)) < len(widths) / 2):
                continue
            after = entry.number
            if by_number and len(header[columns["sentence"]].split()) > 3:  # a sentence, and no column's name
                header = [f"column {n + 1}" for n in range(len(header))]
                after -= 1
            unit = choices.get("offsets")
            names = [plain(name) for name in header]
            for role in ("sentence", "relation", "head", "tail"):
                if role in columns and role not in choices and names.count(names[columns[role]]) > 1:
                    raise _needs(
                        file,
                        _sample(table, header, rows),
                        f"two columns are named {header[columns[role]]!r}",
                        entry.number,
                    )
            parser = partial(RowParser, header, columns, unit, table.is_exact)
            if not unit and "head" not in columns and _cuts_words(parser(), rows):
                cause = f"the offsets do not count characters. Say what they count, as offsets={UNITS[2]}"
                raise _needs(file, _sample(table, header, rows), cause, entry.number)
            return Reader(
                table.name,
                lambda: parsed(file.path, table.after(after, len(header)), parser()),  # noqa: B023
                _sample(table, header, rows),
            )
    return None


def _sample(table: SourceTable, header: Sequence[str], rows: list[Entry]) -> Sample:
    sheet = table.name.removeprefix(SHEET) if table.name.startswith(SHEET) else ""
    return Sample(header, [entry.value for entry in rows], sheet)


def _needs(file: TextFile, sample: Sample, cause: str, line: int) -> NeedsColumns:
    error = NeedsColumns(file.path, cause, line)
    error.sample = sample
    return error


def unnamed(file: TextFile, table: SourceTable, choices: Mapping[str, str]) -> NeedsColumns | None:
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


def text_tables(file: TextFile) -> Iterator[SourceTable]:
    for separator in cells.separators_by_fit(file):

        def after(line: int, width: int, separator: str = separator) -> Iterator[Entry]:
            return cells.delimited(file, separator, line, width)

        yield SourceTable("Table", list(islice(after(0, 0), TITLE_ROWS + SAMPLE)), after)


def sheet_tables(file: TextFile, choices: Mapping[str, str]) -> list[SourceTable]:
    sheets = cells.sheets(file)
    wanted = Spellings(sheets).of(choices.get("sheet") or "")
    if wanted and wanted not in sheets:
        raise FileError(file.path, f"it has no sheet {wanted!r}, only {', '.join(map(repr, sheets))}")

    def table(name: str, rows: list[Entry]) -> SourceTable:
        return SourceTable(
            SHEET + name, rows[: TITLE_ROWS + SAMPLE], lambda line, _: (e for e in rows if e.number > line)
        )

    tables = [table(name, rows) for name, rows in sheets.items() if rows and wanted in ("", name)]
    usable = [each for each in tables if reader_of(file, [each], choices)]
    if len(usable) > 1:
        names = " and ".join(each.name for each in usable)
        raise FileError(
            file.path, f"{names} each hold sentences. Choose one, as in --columns sheet={next(iter(sheets))}"
        )
    return usable or tables


def record_table(name: str, records: Callable[[], Iterable[Entry]]) -> SourceTable:
    """Flat records, as in Parquet or JSON lines. Its header is line 0."""
    first = list(islice(records(), SAMPLE))
    header = list(dict.fromkeys(key for entry in first if isinstance(entry.value, dict) for key in entry.value))

    def as_cells(entry: Entry) -> Entry:
        if not isinstance(entry.value, dict):
            return entry
        row = []
        for value in map(entry.value.get, header):
            if type(value) is str:
                row.append(value)
            elif value is None:
                row.append("")
            elif type(value) is list:
                row.append("|".join(map(str, value)))
            else:
                row.append(str(value))
        return Entry(entry.number, row, True, entry.record)

    return SourceTable(name, [Entry(0, header), *map(as_cells, first)], lambda *_: map(as_cells, records()), True)
