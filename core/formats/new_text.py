"""Text that is in no corpus: its marked entities, and what a run extracts from it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from core.domain.errors import BadRow, FileError
from core.domain.records import Mention, Problem, Row, Sentence, sentence_key
from core.domain.text import Span, has_token
from core.formats.corpora.semeval import NUMBERED
from core.formats.corpus_file import CorpusFile
from core.formats.lines import TextFile
from core.formats.marks import has_marks, unmark
from core.formats.mentions import check_text
from core.formats.record_file import at_line

MOST_ENTITIES = 20
"""In one sentence. Every ordered pair is read, so the work grows with the square."""
_BRACKETED = re.compile(r"\[([^\[\]]*[^\W\d][^\[\]]*)\]")


class Passage(NamedTuple):
    line: int
    text: str
    entities: Sequence[Mention] = ()
    """None marked means that they are to be found."""
    is_ordered: bool = False
    """Whether the marks say which entity has which role."""
    token_lengths: tuple[int, ...] | None = None


class Extraction(Struct, frozen=True, omit_defaults=True):
    line: int
    head: str
    tail: str
    relation: str
    score: float
    text: str
    spans: list[Span]
    """Of the head, the tail and any third entity, in characters of `text`."""
    scores: dict[str, float]
    """The most probable relations, best first."""
    marked: bool
    third: str | None = None
    saliency: list[float] = []
    """For the window: each token's share of the evidence."""


def mention_at(text: str, span: Span, kind: str = "") -> Mention:
    return Mention(*span, text[slice(*span)], text[slice(*span)], kind)


def sentence_of(passage: Passage, mentions: Sequence[Mention]) -> Sentence:
    entities = tuple(mentions)
    return Sentence(
        id=0,
        key=sentence_key(passage.text, entities),
        bag=0,
        split="",
        text=passage.text,
        mentions=entities,
        token_lengths=passage.token_lengths,
        labels=(),
    )


def passage_of(text: str, line: int = 1) -> Passage:
    """`<e1>…</e1>` and `<e2>…</e2>` fix the roles. Two or more `[names]` in brackets are tried in every order."""
    text = text.strip()
    check_text(text)
    spans: list[Span] = []
    is_ordered = has_marks(text)
    if is_ordered:
        numbered = NUMBERED.fullmatch(text)
        text, spans = unmark(numbered[2] if numbered else text)
    else:
        names = list(_BRACKETED.finditer(text))
        if len(names) > 1:
            spans = [(name.start() - 2 * n, name.end() - 2 * n - 2) for n, name in enumerate(names)]
            text = _BRACKETED.sub(r"\1", text)
    if len(spans) > MOST_ENTITIES or not all(has_token(text[start:end]) for start, end in spans):
        raise BadRow(f"mark at most {MOST_ENTITIES} entities, each of at least one word")
    return Passage(line, text, [mention_at(text, span) for span in spans], is_ordered)


def read_passages(path: Path) -> Iterator[Passage]:
    """The rows of a corpus in any format that can be imported, or else a passage for each line of text."""
    try:
        corpus = CorpusFile(path, unlabelled=True)
    except FileError:
        file = TextFile(path)
        if file.read(200).lstrip().startswith(("{", "[{")) or not file.head:
            raise
        for line in file:
            with at_line(path, line.number):
                line.check()
                passage = passage_of(line.text, line.number)
            yield passage
        return
    for record in corpus:
        if isinstance(record, Row):
            yield Passage(record.line, record.text, record.mentions, True, record.token_lengths)
        elif isinstance(record, Problem) and not record.kept:
            raise FileError(path, record.cause, record.line)
