"""A packet: one gzipped JSON file with some sentences, the guidelines, and whatever was decided on them."""

import gzip
import zlib
from pathlib import Path

from msgspec import MsgspecError, Struct, json
from msgspec.structs import replace

from core.domain.errors import BadRow, FileError
from core.domain.files import replacing
from core.domain.records import SPLITS, Document, Row, sentence_key
from core.domain.text import Span, has_token
from core.formats.mentions import check_text
from core.store import released
from core.store.brief import Brief
from core.store.entries import Entry, check_value

SUFFIX = ".bagwise"
FORMAT = 2
MOST_BYTES = 1_000_000_000


class Packet(Struct, frozen=True):
    format: int
    brief: Brief
    guidelines: dict[str, str]
    """Every relation has one, if only an empty one."""
    rows: list[Row]
    documents: list[Document] = []
    entries: list[Entry] = []


class _Format1(Struct):
    history: list[released.DecisionRow] = []
    marks: list[released.MarkRow] = []


class _Format(Struct):
    format: int


def write_packet(path: Path, packet: Packet) -> None:
    with replacing(path) as stream:
        stream.write(gzip.compress(json.encode(packet), 5, mtime=0))


def read_packet(path: Path) -> Packet:
    """It came from someone else, so all of it is checked before any is stored."""
    try:
        with gzip.open(path) as stream:
            content = stream.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise FileError(path, "a packet may not exceed 1 GB")
        if not content:
            raise FileError(path, "the file is empty")
        version = json.decode(content, type=_Format).format
        if version > FORMAT:
            raise FileError(path, "a newer version of Bagwise wrote this; upgrade to open it")
        packet = json.decode(content, type=Packet)
        if version == 1:
            work = json.decode(content, type=_Format1)
            packet = replace(packet, format=FORMAT, entries=released.work_entries(work.history, work.marks))
        _check(packet)
    except EOFError, zlib.error:
        raise FileError(path, "the packet is damaged or cut short; ask for it again") from None
    except (gzip.BadGzipFile, MsgspecError, UnicodeError, RecursionError, BadRow) as error:
        cause = "" if isinstance(error, gzip.BadGzipFile) else f", or it is damaged ({error})"
        raise FileError(path, f"this is not a Bagwise packet{cause}") from None
    return packet


def _check(packet: Packet) -> None:
    for row in packet.rows:
        check_text(row.text)
        fits = all(0 <= m.start < m.end <= len(row.text) and has_token(row.text[m.start : m.end]) for m in row.mentions)
        if not fits or len(row.mentions) not in (2, 3) or row.split not in SPLITS:
            raise BadRow("a sentence is malformed")
    rows = {sentence_key(row.text, row.mentions): row for row in packet.rows}
    uids = {entry.uid for entry in packet.entries}
    for entry in packet.entries:
        check_value(entry)
        if entry.step not in uids:
            raise BadRow("an entry does not fit its history")
        if entry.kind == "span" and entry.subject in rows and not span_fits(entry, rows[entry.subject].text):
            raise BadRow("a corrected span lies outside its sentence")


def span_fits(entry: Entry, text: str) -> bool:
    start, end = json.decode(entry.value or "", type=Span)
    return end <= len(text) and has_token(text[start:end])
