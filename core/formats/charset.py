"""Bytes into text, for every reader of users' files."""

import codecs
import re
from collections.abc import Iterator
from gzip import GzipFile
from io import BufferedReader, TextIOWrapper
from itertools import islice

lazy from charset_normalizer import from_bytes

CODE_PAGES = ["cp1252", "gb18030"]
"""What Excel calls CSV, in the West and in China."""

Source = BufferedReader | GzipFile

_BLOCK = 1 << 18
_SAMPLED_PASSAGES = 100
_SHORTEST_SAMPLE = 200
_PASSAGE = re.compile(rb"[^\r\n]{1,200}[0-\xff]*")  # ends before a space or a sign, and so never inside a character
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]+")

# Like "surrogateescape", which fails on the ASCII bytes of damaged UTF-16.
codecs.register_error("surrogatemark", lambda error: ("\udcff", error.end))


def as_text(source: Source, encoding: str, newline: str | None) -> TextIOWrapper:
    """Bytes that the encoding lacks become a lone surrogate, so that a reader can name their line."""
    return TextIOWrapper(source, encoding, "surrogatemark", newline)


def encoding_of(source: Source) -> str:
    """The encoding of a whole file, in constant memory. One that fits none is UTF-8 with unreadable lines."""
    if source.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    sample = b"\n".join(islice(_passages_beyond_ascii(source), _SAMPLED_PASSAGES)) + b"\n"
    if _is_mostly_utf8(sample):
        return "utf-8-sig"
    # The library does not weigh the letters of only a few words, and would take "São" for Chinese.
    sample *= max(_SHORTEST_SAMPLE // len(sample), 1)
    match = from_bytes(sample, cp_isolation=CODE_PAGES, threshold=0.5).best()
    return match.encoding if match else "utf-8-sig"


def _passages_beyond_ascii(source: Source) -> Iterator[bytes]:
    """Only these tell encodings apart, and the first of them may be on the last line."""
    for block in iter(lambda: source.read(_BLOCK) + source.readline(_BLOCK), b""):
        if not block.isascii():
            passages = (match[0] for match in _PASSAGE.finditer(block))
            yield from (passage for passage in passages if not passage.isascii())


def _is_mostly_utf8(sample: bytes) -> bool:
    """One damaged byte rules UTF-8 out for the library, which would then garble every other accent of the file."""
    runs = _BEYOND_ASCII.findall(sample)
    whole_runs = sum(run.decode("utf-8", "ignore").encode() == run for run in runs)
    readable = b" ".join(runs).decode("utf-8", "ignore").replace(" ", "")
    lost_bytes = sum(map(len, runs)) - len(readable.encode())
    return 2 * whole_runs >= len(runs) or len(readable) > lost_bytes
