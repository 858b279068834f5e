"""Sentences as a pretrained model's subwords, with markers, cut so that every entity stays."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from core.config.settings import Settings
from core.domain.records import Sentence
from core.domain.text import Tokens, as_read
from core.engine.encoding.features import Words, kept_tokens, pack_words
from core.metrics.segments import offsets_of, ranges

MARKERS = "[]{}<>"
"""Markers are numbered -1, -2…, and start out as the vectors of these signs."""
NOWHERE = -1
LONGEST_NAME = 12

Sequence = tuple[np.ndarray, np.ndarray]
"""Subword ids, and the word that each came from."""


def _masked(sentence: Sentence) -> Tokens:
    words, entities = as_read(sentence)
    for mention, (start, end) in zip(sentence.mentions, entities):
        words[start:end] = [mention.type.lower() or "entity"] + [""] * (end - start - 1)
    return Tokens(words, entities)


def read_cased(sentences: Iterable[Sentence], settings: Settings) -> Words:
    return pack_words(map(_masked if settings.mask_entities else as_read, sentences), lower=False)


def _around(before: list[int], middle: Sequence, after: list[int]) -> Sequence:
    ids, words = middle
    nowhere = [NOWHERE] * len(before), words, [NOWHERE] * len(after)
    return np.concatenate([before, ids, after]).astype(np.int32), np.concatenate(nowhere).astype(np.int16)


def _cut(sequence: Sequence, entities: np.ndarray, limit: int) -> Sequence:
    ids, words = sequence
    kept = kept_tokens(len(ids), entities, limit) if len(ids) > limit else slice(None)
    return ids[kept], words[kept]


def with_markers(sequence: Sequence, entities: np.ndarray, limit: int, frame: tuple[list[int], list[int]]) -> Sequence:
    """[CLS] … [E1] head [/E1] … [E2] tail [/E2] … [SEP]. Where one entity ends and another starts, it ends first."""
    edges = entities.ravel()
    order = np.lexsort((np.arange(len(edges)) % 2 == 0, edges))
    ids, words = sequence
    marked = np.insert(ids, edges[order], -1 - order), np.insert(words, edges[order], NOWHERE)
    spans = (edges + order.argsort()).reshape(-1, 2) + np.array([0, 1])
    before, after = frame
    return _around(before, _cut(marked, spans, limit - len(before) - len(after)), after)


def names_first(sequence: Sequence, entities: np.ndarray, limit: int) -> Sequence:
    """<start> head <del1> tail <del2> sentence <clf>, so that every word of a causal model sees the entities."""
    names = [-2]
    for number, (start, end) in enumerate(entities):
        names += [*sequence[0][start : min(end, start + min(LONGEST_NAME, limit // 8))], -3 - number]
    return _around(names, _cut(sequence, entities, max(limit - len(names) - 1, 1)), [-1])


class Padded(NamedTuple):
    ids: np.ndarray
    """[sentence, place], padded on the right."""
    words: np.ndarray
    sizes: np.ndarray


class SubwordInputs:
    """Each distinct word is tokenised once."""

    groups: np.ndarray | None = None

    def __init__(self, text: Words, tokenizer: Any, arrange: Callable[[Sequence, np.ndarray], Sequence]) -> None:
        self.lengths = np.diff(text.offsets)
        self.entities = text.entities
        spelled = [f" {word}" if word.strip() else "" for word in text.vocabulary]
        pieces = tokenizer(spelled, add_special_tokens=False, truncation=True, max_length=32)["input_ids"]
        counts = np.array(list(map(len, pieces)))
        flat = np.array([id_ for each in pieces for id_ in each], dtype=np.int32)
        starts = offsets_of(counts)
        sequences = []
        for words, entities in zip(np.split(text.ids, text.offsets[1:-1]), text.entities):
            sizes = counts[words]
            sequence = flat[ranges(starts[words], sizes)], np.repeat(np.arange(len(words)), sizes)
            sequences.append(arrange(sequence, offsets_of(sizes)[entities]))
        self.sizes = np.array([len(ids) for ids, _ in sequences])
        self._starts = offsets_of(self.sizes)
        self._ids = np.concatenate([ids for ids, _ in sequences])
        self._words = np.concatenate([words for _, words in sequences])

    def batch(self, sentences: np.ndarray) -> Padded:
        sizes = self.sizes[sentences]
        real = np.arange(sizes.max()) < sizes[:, None]
        ids = np.zeros(real.shape, dtype=np.int64)
        words = np.full(real.shape, NOWHERE)
        tokens = ranges(self._starts[sentences], sizes)
        ids[real] = self._ids[tokens]
        words[real] = self._words[tokens]
        return Padded(ids, words, sizes)
