"""The one tokenisation that models, parses and word tints all share."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import NamedTuple
from unicodedata import normalize

from msgspec.structs import replace

from core.domain.records import Mention, Row, Sentence

Span = tuple[int, int]

UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
"""Scripts written without spaces, where each character is a token."""

LETTER = rf"[^\W_{UNSPACED}]"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff"  # combining signs, which \w leaves out
_WORD = rf"{LETTER}+(?:[-.&{_MARKS}]+{LETTER}+|(?<=\d),\d+)*[{_MARKS}]*"
# A full stop stays on its word in initials, and when the sentence goes on ("mr. smith").
# Underscores separate like spaces.
_TOKEN = re.compile(rf"{_WORD}(?:\.(?=_| [a-z,.])|(?<=\b[A-Z])\.(?= ))?|-[lrLR][rscRSC][bB]-|['’]s\b|``|''|--|[^\s_]")

_ESCAPES = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}", "``": '"', "''": '"'}


class Tokens(NamedTuple):
    words: list[str]
    entities: list[Span]
    """The half-open token range of each mention; never empty."""

    @property
    def ends(self) -> list[Span]:
        """The first and the last entity, for what can follow only two."""
        return self.entities[:: len(self.entities) - 1]


def tokenize(sentence: Sentence | Row) -> Tokens:
    """The file's own tokens if it gave any; else words and punctuation, cut at the entities' edges."""
    text = sentence.text
    mentions = sentence.mentions
    if sentence.original:  # a correction changes no token, so that parses and word evidence still fit
        as_imported = replace(sentence, mentions=sentence.original, original=None)
        spans = token_spans(as_imported)
        return Tokens(tokenize(as_imported).words, [tokens_at(spans, (m.start, m.end)) for m in mentions])
    if sentence.token_lengths is not None:
        words = text.split(" ")
        if len(words) == len(sentence.token_lengths):  # no token holds a space
            return Tokens(words, [(text.count(" ", 0, m.start), text.count(" ", 0, m.end) + 1) for m in mentions])
        spans = spans_of_lengths(sentence.token_lengths)
        return Tokens([text[start:end] for start, end in spans], [tokens_at(spans, (m.start, m.end)) for m in mentions])
    words = []
    token_at = {0: 0}
    for start, end in pairwise(sorted({0, len(text), *[edge for m in mentions for edge in (m.start, m.end)]})):
        words += _TOKEN.findall(text, start, end)
        token_at[end] = len(words)
    return Tokens(words, [(token_at[m.start], token_at[m.end]) for m in mentions])


def tokens_at(tokens: list[Span], span: Span) -> Span:
    """The range of the tokens that a span of characters touches."""
    return bisect_right(tokens, span[0], key=itemgetter(1)), bisect_left(tokens, span[1], key=itemgetter(0))


def bare(text: str) -> str:
    """What stays of a text when only its spacing, letter case or Unicode form changes."""
    if not text.isascii():
        text = normalize("NFD", text)
    return "".join(text.replace("_", " ").split()).casefold()


def has_token(text: str) -> bool:
    return _TOKEN.search(text) is not None


def spans_of_lengths(lengths: tuple[int, ...]) -> list[Span]:
    """The character spans of tokens that were joined by single spaces."""
    return [(end - n - 1, end - 1) for n, end in zip(lengths, accumulate(n + 1 for n in lengths))]


def token_spans(sentence: Sentence | Row) -> list[Span]:
    """The character span of each token."""
    if sentence.token_lengths is not None:
        return spans_of_lengths(sentence.token_lengths)
    spans = []
    end = 0
    for word in tokenize(sentence).words:
        start = sentence.text.index(word, end)
        end = start + len(word)
        spans.append((start, end))
    return spans


def as_read(sentence: Sentence | Row) -> Tokens:
    """Tokens for a pretrained model, which escaped brackets and lower-cased names would mislead."""
    words, entities = tokenize(sentence)
    words = [readable(word) or " " for word in words]
    for start, end in entities if sentence.text.islower() else ():
        words[start:end] = [word.capitalize() for word in words[start:end]]
    return Tokens(words, entities)


def marked(sentence: Sentence) -> str:
    return bracketed(sentence.text, sentence.mentions)


def bracketed(text: str, mentions: Sequence[Mention]) -> str:
    """The text on one line, with the entities in brackets."""
    edges = sorted(
        [(m.start, "[") for m in mentions] + [(m.end, "]") for m in mentions],
        key=lambda e: (e[0], e[1] == "["),
    )
    for place, sign in reversed(edges):
        text = text[:place] + sign + text[place:]
    return " ".join(text.split())


def readable(word: str) -> str:
    """A token with its Penn Treebank escape undone."""
    return _ESCAPES.get(word.lower(), word)
