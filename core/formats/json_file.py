"""Corpora in JSON: one record a line, one list of records, or a list for each relation."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from core.domain.errors import BadRow, FileError
from core.domain.records import NA
from core.formats.format import Layout
from core.formats.lines import Line, TextFile, json_value
from core.formats.opennre import Remark, fields_of
from core.formats.readers import Entry, Parsed, Reader, parsed

MAX_WHOLE = 1_000_000_000
_LIST = re.compile(r"\s*\[\s*\{")
_PRINTED = re.compile(r"\s*\{[ \t]*\n")
_BY_RELATION = re.compile(r'\s*\{\s*"[^"]+"\s*:\s*\[\s*\{\s*"(tokens|h|t)"\s*:\s*\[')


def shaped[Shape](value: Any, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise BadRow(str(error).replace("`", "").replace("$.", "")) from None


def _elements(file: TextFile, by_relation: bool) -> Iterator[Line]:
    """Each record of a file that is one JSON value, as if it stood on a line of its own."""
    text = file.read(MAX_WHOLE + 1)
    if len(text) > MAX_WHOLE:
        raise FileError(file.path, "a single JSON list may not exceed 1 GB; write one record a line instead")
    data = text.encode("utf-8", "surrogateescape")
    del text
    try:
        lists = (
            msgspec.json.decode(data, type=dict[str, list[msgspec.Raw]])
            if by_relation
            else {"": msgspec.json.decode(data, type=list[msgspec.Raw])}
        )
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        byte = re.search(r"byte (\d+)", str(error))
        cause = "the JSON is cut short" if "truncated" in str(error) else f"this is not valid JSON ({error})"
        raise FileError(file.path, cause, data.count(b"\n", 0, int(byte[1]) if byte else None) + 1) from None
    at = 0
    line = 1
    number = 0
    for relation, records in lists.items():
        for record in map(bytes, records):
            number += 1
            start = data.index(record, at)
            line += data.count(b"\n", max(at - 1, 0), start)
            at = start + 1
            file.fraction_read = at / len(data)
            if by_relation:
                record = b'{"relation":%b,%b' % (msgspec.json.encode(relation), record[1:])
            yield Line(line, record.decode("utf-8", "surrogateescape"), True, number)


def _record(line: Line) -> Entry:
    try:
        line.check()
        record: Any = fields_of(json_value(line.text), "the line")
        if "\\u0000" in line.text:
            raise BadRow("the line holds a NUL character")
    except BadRow as cause:
        record = cause
    return Entry(line.number, record, line.ended, line.record)


def _printed(file: TextFile) -> Iterator[Line]:
    """Records that are each spread over lines, the last of which starts with the closing brace."""
    lines: list[Line] = []
    for line in file:
        lines.append(line)
        if line.text.startswith("}"):
            yield Line(lines[0].number, "\n".join(each.text for each in lines).rstrip(", "), True)
            lines = []
    if lines:
        yield Line(lines[0].number, "\n".join(each.text for each in lines), ended=False)


def json_records(file: TextFile) -> Callable[[], Iterator[Entry]] | None:
    """Each record, or why it is none. None if the file is not JSON."""
    start = file.read(4000)
    by_relation = bool(_BY_RELATION.match(start))
    if by_relation or _LIST.match(start):
        return lambda: map(_record, _elements(file, by_relation))
    if _PRINTED.match(start):
        return lambda: map(_record, _printed(file))
    entries = [_record(line) for line in file.head if line.text.lstrip().startswith("{")]
    is_json = any(isinstance(entry.value, dict) for entry in entries)
    if not is_json and entries and file.head[0].text.startswith('{"') and file.head[0].text.rstrip().endswith("}"):
        raise FileError(file.path, str(entries[0].value), entries[0].number)
    return (lambda: map(_record, file)) if is_json else None


def reader_of(path: Path, records: Callable[[], Iterable[Entry]], layout: Layout, unlabelled: bool) -> Reader:
    """`unlabelled` lets records lack their relation."""

    def parse(entry: Entry, remark: Remark) -> Iterable[Parsed]:
        return layout.convert({"relation": NA, **entry.value} if unlabelled else entry.value, remark)

    return Reader(layout.name, lambda: parsed(path, records(), parse))
