"""A packet: one gzipped JSON file with some sentences, the guidelines, and whatever was decided on them."""

import gzip
import zlib
from pathlib import Path

from msgspec import MsgspecError, Struct, json

from core.errors import BadRow, FileError
from core.formats.mentions import check_text
from core.records import SPLITS, Decision, Document, Row
from core.store.files import replacing
from core.store.journal import HistoryEntry, MarkEntry
from core.store.marks import RIGHT, UNSURE, WRONG
from core.team.brief import Brief
from core.text import Span, has_token

SUFFIX, FORMAT, MOST_BYTES = ".bagwise", 1, 1_000_000_000


class Packet(Struct, frozen=True):
    format: int
    brief: Brief
    guidelines: dict[str, str]
    """Every relation has one, if only an empty one."""
    rows: list[Row]
    documents: list[Document] = []
    history: list[HistoryEntry] = []
    marks: list[MarkEntry] = []


class _Format(Struct):
    format: int


def write_packet(path: Path, packet: Packet) -> None:
    with replacing(path) as stream:
        stream.write(gzip.compress(json.encode(packet), 5, mtime=0))


def read_packet(path: Path) -> Packet:
    """It came from someone else, so all of it is checked before any is stored."""
    try:
        with gzip.open(path) as stream:
            if len(content := stream.read(MOST_BYTES + 1)) > MOST_BYTES:
                raise FileError(path, "a packet may not exceed 1 GB")
        if not content:
            raise FileError(path, "the file is empty")
        if json.decode(content, type=_Format).format > FORMAT:
            raise FileError(path, "a newer version of Bagwise wrote this; upgrade to open it")
        _check(packet := json.decode(content, type=Packet))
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
    decode, uids = (
        json.Decoder(Decision).decode,
        {None, *(each[0] for each in packet.history), *(each[0] for each in packet.marks)},
    )
    decisions = {None, *(each[0] for each in packet.history if each[2] == "decide")}
    for _, _, action, key, _, annotator, _, stored, step, replaces, restores in packet.history:
        said = decode(stored or "") if action == "decide" else None
        if (
            (said and (said.key, said.annotator) != (key, annotator))
            or step not in uids
            or not {replaces, restores} <= decisions
        ):
            raise BadRow("a decision does not fit its history")
    for _, _, kind, _, _, value, _, _, step, undoes in packet.marks:
        if kind == "span" and value:
            json.decode(value, type=list[Span])
        if not {step, undoes} <= uids or (kind == "verdict" and value not in (None, RIGHT, WRONG, UNSURE)):
            raise BadRow("a verdict does not fit its history")
