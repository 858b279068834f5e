"""Documents, and the short passage that stands for each ordered pair of a document's entities."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, chain, permutations, product
from typing import NamedTuple

from core.domain.errors import BadRow
from core.domain.records import Document, Entity, Mention, Sentence, local_id, locality, scope_of
from core.domain.text import Span, spans_of_lengths

MAX_ENTITIES = 200
MAX_MENTIONS = 1000
MAX_WORDS = 10_000


class Pair(NamedTuple):
    entities: tuple[int, int]
    text: str
    token_lengths: tuple[int, ...]
    mentions: tuple[Mention, ...]


def make_document(
    title: str, sentences: Sequence[Sequence[str]], entities: Sequence[Entity], evidence: Sequence[tuple[int, int, int]]
) -> Document:
    words = tuple(chain(*sentences))
    mentions = sum(len(entity.mentions) for entity in entities)
    if len(entities) > MAX_ENTITIES or mentions > MAX_MENTIONS or len(words) > MAX_WORDS:
        raise BadRow(f"a document may have {MAX_WORDS:,} words, {MAX_ENTITIES} entities and {MAX_MENTIONS:,} mentions")
    key = scope_of(repr((words, [entity.mentions for entity in entities])))
    starts = tuple(accumulate(map(len, sentences[:-1]), initial=0))
    return Document(key, title, words, starts, tuple(entities), tuple(evidence))


def sentence_at(document: Document, token: int) -> int:
    return bisect_right(document.starts, token) - 1


def sentence_spans(document: Document) -> list[Span]:
    return list(zip(document.starts, [*document.starts[1:], len(document.words)]))


def pairs_of(document: Document) -> Iterator[Pair]:
    """A pair's passage is the one or two sentences that hold its closest mentions. Labels play no part in it."""
    spans = sentence_spans(document)
    placed = [[(sentence_at(document, span[0]), span) for span in each.mentions] for each in document.entities]

    @cache
    def passage(first: int, last: int) -> tuple[str, tuple[int, ...], dict[int, Span]]:
        tokens = [token for number in sorted({first, last}) for token in range(*spans[number])]
        lengths = tuple(len(document.words[token]) for token in tokens)
        return (
            " ".join(document.words[token] for token in tokens),
            lengths,
            dict(zip(tokens, spans_of_lengths(lengths))),
        )

    for head, tail in permutations(range(len(placed)), 2):
        closest = min(
            product(placed[head], placed[tail]), key=lambda p: (abs(p[0][0] - p[1][0]), abs(p[0][1][0] - p[1][1][0]))
        )
        text, lengths, at = passage(*sorted(number for number, _ in closest))
        mentions = tuple(
            Mention(at[start][0], at[end - 1][1], local_id(entity.name, document.key, number), entity.name, entity.type)
            for number, (_, (start, end)) in zip((head, tail), closest)
            for entity in [document.entities[number]]
        )
        yield Pair((head, tail), text, lengths, mentions)


def key_of(sentence: Sentence) -> str | None:
    """The key of the document that a sentence may come from."""
    place = locality(sentence.mentions[0].id)
    return place[0] if place else None


def entities_of(sentence: Sentence) -> list[int]:
    """The numbers of its entities in its document."""
    places = (locality(mention.id) for mention in sentence.mentions)
    return [place[1] for place in places if place]
