"""Entities that are marked inside the text, as in `<e1>Curie</e1> was born in <e2>Warsaw</e2>`."""

import re

from core.errors import BadRow
from core.text import Span

_NUMBER = {"e1": 0, "e2": 1, "e3": 2, "h": 0, "t": 1, "head": 0, "tail": 1, "subj": 0, "obj": 1}
TAG = re.compile(rf"[<\[](/?)({'|'.join(_NUMBER)})[>\]]", re.IGNORECASE)


def has_marks(text: str) -> bool:
    return any(tag[1] for tag in TAG.finditer(text))


def unmark(marked: str) -> tuple[str, list[Span]]:
    """The text without its marks, and the entities' spans in the order of their roles."""
    text, at, edges = "", 0, dict[tuple[int, bool], int]()
    for tag in TAG.finditer(marked):
        text += marked[at : tag.start()]
        at, edge = tag.end(), (_NUMBER[tag[2].lower()], bool(tag[1]))
        if edge in edges:
            raise BadRow(f"the mark {tag[0]} occurs twice")
        if marked[at : at + 1] == " " and marked[: tag.start()][-1:] in ("", " "):  # a mark that is a token of its own
            at += 1
        edges[edge] = len(text.rstrip()) if tag[1] else len(text)
    text = text + marked[at:] if marked[at:] else text.rstrip()
    spans = [(edges.get((n, False), -1), edges.get((n, True), -1)) for n in range(max(2, (len(edges) + 1) // 2))]
    if any(not 0 <= start < end for start, end in spans):
        raise BadRow("each entity must be marked once, as in <e1>Curie</e1> and <e2>Warsaw</e2>")
    return text, [(end - len(text[start:end].lstrip()), end) for start, end in spans]


def mark(text: str, spans: list[Span]) -> str:
    edges = [(start, 1, -end, f"<e{n}>") for n, (start, end) in enumerate(spans, 1)]
    edges += [(end, 0, -start, f"</e{n}>") for n, (start, end) in enumerate(spans, 1)]
    for place, _, _, tag in sorted(edges, reverse=True):
        text = text[:place] + tag + text[place:]
    return text
