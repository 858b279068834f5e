"""What annotation tools share: a text, spans in it, and labelled links between those."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from core.domain.accents import composed
from core.domain.errors import BadRow
from core.formats.corpora.named_pairs import NO_RELATION_GIVEN
from core.formats.mentions import MAX_TEXT, from_utf16
from core.formats.opennre import ROLES, Remark, in_own_text
from core.formats.readers import Parsed

LONG = 1000
_SENTENCE_END = re.compile(r"\n+|[。!?]+|[.!?][\"”’')]*\s+(?=[^a-z])")
_LINE_END = re.compile(r"\r?\n")


class Marked(NamedTuple):
    start: int
    end: int
    type: str = ""
    text: str | None = None
    """What the file says that the span marks."""
    id: str | None = None
    name: str | None = None


class Link(NamedTuple):
    entities: Sequence[Any]
    label: Any
    fields: Mapping[str, Any] | None = None


def _words(text: str) -> list[str]:
    return composed(text).split()


def checked(text: str, marked: Marked) -> Marked:
    """Offsets are taken as code points, or else as UTF-16 units if only those mark what the file says."""
    if marked.text is None or _words(text[marked.start : marked.end]) == _words(marked.text):
        return marked
    start = from_utf16(text, marked.start)
    end = from_utf16(text, marked.end)
    if _words(text[start:end]) != _words(marked.text.replace("\\n", "\n")):
        raise BadRow(
            f"the entity {marked.text!r:.60} is not at its offsets, which mark {text[marked.start : marked.end]!r:.60}"
        )
    return marked._replace(start=start, end=end)


def _passage(text: str, start: int, end: int, ends: re.Pattern[str]) -> tuple[int, int]:
    before = [match.end() for match in ends.finditer(text, max(start - MAX_TEXT, 0), start + 1) if match.end() <= start]
    after = ends.search(text, end - 1 if ends is _SENTENCE_END else end)  # an entity may end with the full stop
    last = len(text) if not after else max(after.start() + len(after[0].rstrip()), end)
    return before[-1] if before else max(start - MAX_TEXT, 0), last


def rows_of_links(
    text: str,
    spans: Mapping[Any, Marked],
    links: Sequence[Link],
    fields: Mapping[str, Any],
    remark: Remark,
    by_line: bool = False,
) -> Iterator[Parsed]:
    """A row for each link. Pairs that nobody linked are not taken as NA.

    In a long text with several pairs, each gets the sentences that span it; `by_line` always cuts at line ends.
    """
    if not links:
        remark(NO_RELATION_GIVEN)
    is_long = len(text) > (LONG if len(spans) > len(links[0].entities if links else ()) else MAX_TEXT)
    for link in links:
        try:
            if any(each not in spans for each in link.entities):
                raise BadRow(f"the relation {link.label!r} names a span that is not there")
            marked = [checked(text, spans[each]) for each in link.entities]
            first = min(each.start for each in marked)
            last = max(each.end for each in marked)
            if first < 0 or last > len(text):
                raise BadRow(f"a span of the relation {link.label!r} lies outside the text")
        except BadRow as cause:
            yield cause
            continue
        if by_line:
            start, end = _passage(text, first, last, _LINE_END)
        elif is_long:
            start, end = _passage(text, first, last, _SENTENCE_END)
        else:
            start = 0
            end = len(text)
        row = {**fields, **(link.fields or {}), "text": text[start:end], "relation": link.label}
        for role, each in zip(ROLES, marked):
            row[role] = {
                "pos": [each.start - start, each.end - start],
                "type": each.type,
                "id": each.id,
                "name": each.name,
            }
        if is_long and not by_line:
            row["offset_in_document"] = start
        yield in_own_text(row)
