"""Entities that are marked inside the text, as in `<e1>Curie</e1> was born in <e2>Warsaw</e2>`."""

import re

from core.domain.errors import BadRow
from core.domain.text import Span

_NUMBER = {"e1": 0, "e2": 1, "e3": 2, "h": 0, "t": 1, "head": 0, "tail": 1, "subj": 0, "obj": 1}
TAG = re.compile(rf"[<\[](/?)({'|'.join(_NUMBER)})[>\]]", re.IGNORECASE)
_CLOSING = re.compile(TAG.pattern.replace("(/?)", "/"), re.IGNORECASE)


def has_marks(text: str) -> bool:
    return _CLOSING.search(text) is not None


def unmark(marked: str) -> tuple[str, list[Span]]:
    """The text without its marks, and the entities' spans in the order of their roles."""
    parts = iter(TAG.split(marked))
    edges = [-1, -1, -1, -1, -1, -1]  # the start and end of the head, the tail and the third entity
    text = rest = next(parts)
    follows_space = text[-1:] in ("", " ")
    for closes, role, rest in zip(parts, parts, parts):
        edge = 2 * _NUMBER[role.lower()] + len(closes)
        if edges[edge] >= 0:
            raise BadRow(f"the mark <{closes}{role}> occurs twice")
        edges[edge] = len(text.rstrip() if closes else text)
        is_token = follows_space and rest[:1] == " "
        follows_space = rest[-1:] == " "
        if is_token:  # a mark between two spaces leaves just one
            rest = rest[1:]
        text += rest
    if not rest:
        text = text.rstrip()
    has_third = edges[-2] >= 0 or edges[-1] >= 0
    spans = []
    for edge in (0, 2, 4) if has_third else (0, 2):
        start = edges[edge]
        end = edges[edge + 1]
        if not 0 <= start < end:
            raise BadRow("each entity must be marked once, as in <e1>Curie</e1> and <e2>Warsaw</e2>")
        spans.append((end - len(text[start:end].lstrip()), end))
    return text, spans


def mark(text: str, spans: list[Span]) -> str:
    edges = [(start, 1, -end, f"<e{n}>") for n, (start, end) in enumerate(spans, 1)]
    edges += [(end, 0, -start, f"</e{n}>") for n, (start, end) in enumerate(spans, 1)]
    for place, _, _, tag in sorted(edges, reverse=True):
        text = text[:place] + tag + text[place:]
    return text
