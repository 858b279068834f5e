"""Corpora in JSON: one record a line, one list of records, or a list for each relation."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import msgspec

from core.errors import BadRow, FileError
from core.formats.lines import Line, TextFile, json_value
from core.formats.opennre import Remark, fields_of
from core.formats.reading import Found, Reader, parsed
from core.records import NA

MAX_WHOLE = 1_000_000_000
_LIST = re.compile(r"\s*\[\s*\{")
_BY_RELATION = re.compile(r'\s*\{\s*"[^"]+"\s*:\s*\[\s*\{\s*"(tokens|h|t)"\s*:\s*\[')

Shape = TypeVar("Shape")


class Layout(NamedTuple):
    """One tool's way to write a record."""

    name: str
    matches: Callable[[dict[str, Any]], bool]
    convert: Callable[[dict[str, Any], Remark], Iterable[Found]]


def having(*names: str) -> Callable[[dict[str, Any]], bool]:
    return lambda record: all(name in record for name in names)


def shaped(value: Any, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise BadRow(str(error).replace("`", "").replace("$.", "")) from None


def _elements(file: TextFile, by_relation: bool) -> Iterator[Line]:
    """Each record of a file that is one JSON value, as if it stood on a line of its own."""
    if len(text := file.read(MAX_WHOLE + 1)) > MAX_WHOLE:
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
    at, line, number = 0, 1, 0
    for relation, records in lists.items():
        for record in map(bytes, records):
            start, number = data.index(record, at), number + 1
            line, at = line + data.count(b"\n", max(at - 1, 0), start), start + 1
            file.fraction_read = at / len(data)
            if by_relation:
                record = b'{"relation":%b,%b' % (msgspec.json.encode(relation), record[1:])
            yield Line(line, record.decode("utf-8", "surrogateescape"), True, number)


def _record(line: Line) -> dict[str, Any]:
    record = fields_of(json_value(line.text), "the line")
    if "\\u0000" in line.text:
        raise BadRow("the line holds a NUL character")
    return record


def recognise(file: TextFile, layouts: Iterable[Layout], unlabelled: bool) -> Reader | None:
    start = file.read(4000)
    by_relation = bool(_BY_RELATION.match(start))
    is_whole = by_relation or _LIST.match(start)

    def lines() -> Iterable[Line]:
        return _elements(file, by_relation) if is_whole else file

    for _, line in zip(range(100), lines()):
        try:
            record = _record(line)
        except BadRow:
            continue
        if layout := next((each for each in layouts if each.matches(record)), None):
            break
    else:
        if is_whole:
            raise FileError(file.path, "this JSON list holds no records of a corpus that Bagwise reads", 1)
        return None

    def parse(line: Line, remark: Remark) -> Iterable[Found]:
        return layout.convert({"relation": NA, **_record(line)} if unlabelled else _record(line), remark)

    return Reader(layout.name, lambda: parsed(file.path, lines(), parse))
