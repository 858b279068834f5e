"""Reading a user's text file line by line, and splitting lines into cells or JSON."""

import ast
import csv
import gzip
import io
import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import msgspec
from msgspec import Struct

from core.domain.errors import BadRow, FileError
from core.formats.charset import as_text, encoding_of

MAX_LINE = 1_000_000
MAX_NESTING = 50
SNIFFED_LINES = 100
SEPARATORS = "\t,;|"

_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))


class Line(Struct, frozen=True, gc=False):
    number: int
    text: str
    ended: bool
    """False for a last line with no line break, which may have been cut short."""
    record: int = 0
    """Its place in a JSON list, where many may share one line."""

    def check(self) -> None:
        if ("\x00" in self.text or not self.text.isascii()) and _NOT_TEXT.search(self.text):
            raise BadRow("it holds bytes that are not text in the file's encoding; mend it, or save the file as UTF-8")


class TextFile:
    """The non-blank lines of a text file, gzipped if its name ends in `.gz`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.fraction_read = 0.0
        self._encoding: str | None = None

    def __iter__(self) -> Iterator[Line]:
        return self.lines()

    def lines(self, with_blank: bool = False) -> Iterator[Line]:
        with self._open() as (raw, stream):
            size = self.path.stat().st_size or 1
            for number, text in enumerate(iter(lambda: stream.readline(MAX_LINE + 1), ""), 1):
                if len(text) > MAX_LINE:
                    raise FileError(self.path, f"the line has over {MAX_LINE:,} characters", number)
                if number % 500 == 0:
                    self.fraction_read = raw.tell() / size
                if with_blank or text.strip(' \n"\xa0' + SEPARATORS):
                    yield Line(number, text.rstrip("\n"), text.endswith("\n"))

    @cached_property
    def head(self) -> list[Line]:
        """The lines from which a format is recognised."""
        return list(islice(self, SNIFFED_LINES))

    def read(self, most: int, newline: str | None = None) -> str:
        """Up to so many characters, blank lines and all."""
        with self._open(newline) as (_, stream):
            return stream.read(most)

    def read_checked(self, most: int, newline: str | None = None) -> str:
        """The same, but a line that is not text refuses the file."""
        text = self.read(most, newline)
        fault = _NOT_TEXT.search(text)
        if fault:
            self.require_text(Line(text.count("\n", 0, fault.start()) + 1, fault[0], True))
        return text

    @contextmanager
    def _open(self, newline: str | None = None) -> Iterator[tuple[BinaryIO, TextIO]]:
        try:
            with self.path.open("rb") as file:
                raw: Any = file if file.seekable() else io.BufferedReader(io.BytesIO(file.read()))  # a pipe
                source = gzip.GzipFile(fileobj=raw) if self.path.suffix.lower() == ".gz" else raw
                if self._encoding is None:
                    self._encoding = encoding_of(source)
                    source.seek(0)
                with as_text(source, self._encoding, newline) as stream:
                    yield raw, stream
        except EOFError, zlib.error, gzip.BadGzipFile:
            raise FileError(self.path, "the gzip file is damaged or cut short") from None
        except OSError as error:
            raise FileError(self.path, f"cannot be read ({error.strerror})") from None

    def require_text(self, line: Line) -> None:
        """Refuse the whole file if this line is not text."""
        try:
            line.check()
        except BadRow as cause:
            raise FileError(self.path, str(cause), line.number) from None


def cells(text: str, separator: str) -> list[str]:
    """The stripped cells of one line, without empty ones at the end.

    Tab-separated corpora hold bare quotation marks, so quoting applies only where the line obeys it.
    """
    row = None
    if '"' in text:
        try:
            row = next(csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            row = None
    row = [cell.strip() for cell in row or text.split(separator)]
    while row and not row[-1]:
        row.pop()
    return row


def json_value(text: str) -> Any:
    """A line of JSON, or a Python literal as OpenNRE's own files may hold. Nothing is executed."""
    try:
        value = _decode(text)
    except RecursionError, MemoryError:
        raise BadRow(f"values are nested over {MAX_NESTING} deep") from None
    if text.count("{") + text.count("[") > MAX_NESTING and _too_deep(value):
        raise BadRow(f"values are nested over {MAX_NESTING} deep")
    return value


def _decode(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeError) as error:
        try:
            with warnings.catch_warnings(action="ignore"):  # about escapes that Python does not know
                return msgspec.json.decode(msgspec.json.encode(ast.literal_eval(text.strip())))
        except SyntaxError, ValueError, TypeError, OverflowError, msgspec.MsgspecError:
            if number := re.search(r"[:,\[]\s*(-?(?:NaN|Infinity))\s*[,}\]]", text):
                raise BadRow(f"{number[1]} is not a finite number") from None
            raise BadRow(f"not valid JSON ({str(error).removeprefix('JSON is malformed: ')})") from None


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        containers = [item for item in level if isinstance(item, dict | list)]
        level = [child for item in containers for child in (item.values() if type(item) is dict else item)]
    return bool(level)
