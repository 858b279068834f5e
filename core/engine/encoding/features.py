"""Text turned into arrays once, and batches cut from them with no padding."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from core.config.settings import Settings
from core.domain.records import Sentence
from core.domain.text import Tokens, tokenize
from core.metrics.segments import chunks, offsets_of, ranges

PAD = 0
UNKNOWN = 1
RESERVED = ("<pad>", "<unknown>")
PIECES = 3
_PIECE, _SOURCE, _DISTANCES = range(3)
"""The columns of a token's layout. The distances take one for each entity."""


class Words(NamedTuple):
    """Whole sentences as indices into their own list of words."""

    vocabulary: list[str]
    ids: np.ndarray
    offsets: np.ndarray
    entities: np.ndarray
    """[sentence, entity, start or end], in tokens."""

    def of(self, sentences: np.ndarray) -> np.ndarray:
        starts = self.offsets[sentences]
        return self.ids[ranges(starts, self.offsets[sentences + 1] - starts)]


def numbering() -> dict[Any, int]:
    """Gives each new key the next number."""
    return defaultdict(count().__next__)


def pack_words(texts: Iterable[Tokens], lower: bool = True) -> Words:
    spellings = numbering()
    vocabulary = numbering()
    ids = array("i")
    sizes = array("i")
    entities = array("i")
    for words, spans in texts:
        ids.extend(map(spellings.__getitem__, words))
        sizes.append(len(words))
        entities.extend(sum(spans, ()))
    folded = np.array([vocabulary[each.lower() if lower else each] for each in spellings], dtype=np.int32)
    offsets = offsets_of(np.asarray(sizes))
    return Words(list(vocabulary), folded[np.asarray(ids)], offsets, np.reshape(entities, (len(sizes), -1, 2)))


def masked(sentence: Sentence) -> Tokens:
    """Each entity's tokens become its role and type, which keeps the length and so the parse."""
    words, entities = tokenize(sentence)
    for role, mention, (start, end) in zip(("SUBJ", "OBJ", "THIRD"), sentence.mentions, entities):
        words[start:end] = [f"<{role}-{mention.type}>"] * (end - start)
    return Tokens(words, entities)


def read_words(sentences: Iterable[Sentence], settings: Settings) -> Words:
    return pack_words(map(masked if settings.mask_entities else tokenize, sentences))


def lookup_of(words: Words, vocabulary: list[str]) -> np.ndarray:
    """The row, in a model's vocabulary, of each word of a text's."""
    index = {word: number for number, word in enumerate(vocabulary) if number >= len(RESERVED)}
    return np.array([index.get(word, UNKNOWN) for word in words.vocabulary], dtype=np.int32)


def kept_tokens(length: int, entities: np.ndarray, limit: int) -> np.ndarray:
    """The `limit` tokens of a long sentence that lie closest to its entities.

    A window over both entities widens evenly. If they are too far apart, the middle of the gap goes.
    """
    position = np.arange(length)
    starts = entities[:, :1]
    ends = entities[:, 1:]
    outside = np.maximum(starts - position, position - ends + 1).clip(min=0).min(0)
    between = (position >= starts.min()) & (position < ends.max())
    return np.sort(np.lexsort((np.abs(position - starts).min(0), outside, ~between))[:limit])


class Batch(NamedTuple):
    """Sentences end to end, each followed by enough padding that no window reaches the next."""

    words: np.ndarray
    distances: np.ndarray
    """[entity, token], shifted by `max_length` to be positive; 0 is padding."""
    piece: np.ndarray
    source: np.ndarray
    """Each token's place in its whole sentence."""
    sizes: np.ndarray
    """Tokens in each sentence, with the padding."""
    sentences: np.ndarray


class Packed:
    """Every sentence's model input, in two flat arrays."""

    groups: np.ndarray | None = None

    def __init__(self, words: Words, vocabulary: list[str], max_length: int, padding: int) -> None:
        lookup = lookup_of(words, vocabulary)
        self.lengths = np.diff(words.offsets)
        self.entities = words.entities
        kept = np.minimum(self.lengths, max_length)
        self.sizes = kept + padding
        self.offsets = offsets_of(self.sizes)
        self._words = np.zeros(self.offsets[-1], dtype=np.int32)
        self._layout = np.zeros((self.offsets[-1], _DISTANCES + words.entities.shape[1]), dtype=np.int16)
        for part in chunks(kept, 200_000):
            self._fill(words, lookup, part, kept[part], max_length)

    def _fill(self, words: Words, lookup: np.ndarray, part: slice, kept: np.ndarray, max_length: int) -> None:
        entities = words.entities[part]
        lengths = self.lengths[part]
        source = ranges(np.zeros_like(kept), kept).astype(np.int32)
        starts = offsets_of(kept)
        for long in np.flatnonzero(lengths > max_length):
            source[starts[long] : starts[long + 1]] = kept_tokens(lengths[long], entities[long], max_length)

        def distance(entity: int) -> np.ndarray:
            first = np.repeat(entities[:, entity, 0], kept)
            end = np.repeat(entities[:, entity, 1], kept)
            return (source - source.clip(first, end - 1)).clip(1 - max_length, max_length - 1) + max_length

        earlier, later = (np.repeat(start, kept) for start in np.sort(entities[:, :, 0], axis=1)[:, [0, -1]].T)
        piece = (source > earlier).astype(np.int16) + (source > later)
        target = ranges(self.offsets[part], kept)
        self._words[target] = lookup[words.ids[np.repeat(words.offsets[part], kept) + source]]
        self._layout[target, _PIECE] = piece
        self._layout[target, _SOURCE] = source
        for entity in range(entities.shape[1]):
            self._layout[target, _DISTANCES + entity] = distance(entity)

    def batch(self, sentences: np.ndarray) -> Batch:
        sizes = self.sizes[sentences]
        tokens = ranges(self.offsets[sentences], sizes)
        layout = self._layout.take(tokens, axis=0).T
        return Batch(
            words=self._words[tokens],
            distances=layout[_DISTANCES:],
            piece=layout[_PIECE],
            source=layout[_SOURCE],
            sizes=sizes,
            sentences=sentences,
        )
