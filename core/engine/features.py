"""Text turned into arrays once, and batches cut from them with no padding."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

import numpy as np

from core.analysis.segments import chunks, offsets_of, ranges
from core.records import Sentence
from core.text import tokenize

PAD, UNKNOWN = 0, 1
RESERVED = ("<pad>", "<unknown>")
PIECES = 3


class Words(NamedTuple):
    """Whole sentences as indices into their own list of lower-cased words."""

    vocabulary: list[str]
    ids: np.ndarray
    offsets: np.ndarray
    entities: np.ndarray
    """[sentence, entity, start or end], in tokens."""

    def of(self, sentences: np.ndarray) -> np.ndarray:
        starts = self.offsets[sentences]
        return self.ids[ranges(starts, self.offsets[sentences + 1] - starts)]


def read_words(sentences: Iterable[Sentence]) -> Words:
    spellings: dict[str, int] = defaultdict(count().__next__)
    ids, sizes, entities = array("i"), array("i"), array("i")
    for sentence in sentences:
        words, (head, tail) = tokenize(sentence)
        ids.extend(map(spellings.__getitem__, words))
        sizes.append(len(words))
        entities.extend(head + tail)
    vocabulary: dict[str, int] = defaultdict(count().__next__)
    lower = np.array([vocabulary[spelling.lower()] for spelling in spellings], dtype=np.int32)
    return Words(
        list(vocabulary), lower[np.asarray(ids)], offsets_of(np.asarray(sizes)), np.reshape(entities, (-1, 2, 2))
    )


def kept_tokens(length: int, entities: np.ndarray, limit: int) -> np.ndarray:
    """The `limit` tokens of a long sentence that lie closest to its entities.

    A window over both entities widens evenly. If they are too far apart, the middle of the gap goes.
    """
    position = np.arange(length)
    starts, ends = entities[:, :1], entities[:, 1:]
    outside = np.maximum(starts - position, position - ends + 1).clip(min=0).min(0)
    between = (position >= starts.min()) & (position < ends.max())
    return np.sort(np.lexsort((np.abs(position - starts).min(0), outside, ~between))[:limit])


class Batch(NamedTuple):
    """Sentences end to end, each followed by enough padding that no window reaches the next."""

    words: np.ndarray
    head: np.ndarray
    """Distance to the head entity, shifted to be positive; 0 is padding. Likewise `tail`."""
    tail: np.ndarray
    piece: np.ndarray
    source: np.ndarray
    """Each token's place in its whole sentence."""
    sizes: np.ndarray
    """Tokens in each sentence, with the padding."""


class Packed:
    """Every sentence's model input, in two flat arrays."""

    def __init__(self, words: Words, vocabulary: list[str], max_length: int, padding: int) -> None:
        index = {word: number for number, word in enumerate(vocabulary) if number >= len(RESERVED)}
        lookup = np.array([index.get(word, UNKNOWN) for word in words.vocabulary], dtype=np.int32)
        self.lengths, self.entities = np.diff(words.offsets), words.entities
        kept = np.minimum(self.lengths, max_length)
        self.sizes = kept + padding
        self.offsets = offsets_of(self.sizes)
        self._words = np.zeros(self.offsets[-1], dtype=np.int32)
        self._layout = np.zeros((self.offsets[-1], 4), dtype=np.int16)
        for part in chunks(kept, 200_000):
            self._fill(words, lookup, part, kept[part], max_length)

    def _fill(self, words: Words, lookup: np.ndarray, part: slice, kept: np.ndarray, max_length: int) -> None:
        entities, lengths = words.entities[part], self.lengths[part]
        source = ranges(np.zeros_like(kept), kept).astype(np.int32)
        starts = offsets_of(kept)
        for long in np.flatnonzero(lengths > max_length):
            source[starts[long] : starts[long + 1]] = kept_tokens(lengths[long], entities[long], max_length)

        def distance(entity: int) -> np.ndarray:
            first, end = np.repeat(entities[:, entity, 0], kept), np.repeat(entities[:, entity, 1], kept)
            return (source - source.clip(first, end - 1)).clip(1 - max_length, max_length - 1) + max_length

        earlier, later = (np.repeat(start, kept) for start in np.sort(entities[:, :, 0], axis=1).T)
        piece = (source > earlier).astype(np.int16) + (source > later)
        target = ranges(self.offsets[part], kept)
        self._words[target] = lookup[words.ids[np.repeat(words.offsets[part], kept) + source]]
        for column, values in enumerate((distance(0), distance(1), piece, source)):
            self._layout[target, column] = values

    def batch(self, sentences: np.ndarray) -> Batch:
        sizes = self.sizes[sentences]
        tokens = ranges(self.offsets[sentences], sizes)
        head, tail, piece, source = self._layout.take(tokens, axis=0).T
        return Batch(self._words[tokens], head, tail, piece, source, sizes)
