"""Sentences with their dependency trees, as flat arrays."""

from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from core.config.settings import Settings
from core.domain.records import Mention, Sentence
from core.domain.text import Tokens, tokenize
from core.engine.encoding.features import Batch, Words, masked, numbering, pack_words
from core.metrics.trees import path_distances, tree_fault

TAG_KINDS = ("arc", "speech", "name")
ARC = TAG_KINDS.index("arc")
SPEECH = TAG_KINDS.index("speech")
FAR = 255


class Parsed(NamedTuple):
    """The arrays have a row for each token. A sentence that came without a tree has no arcs and no tags."""

    words: Words
    heads: np.ndarray
    tags: np.ndarray
    """[token, kind], as indices into `tag_names`."""
    tag_names: list[str]
    away: np.ndarray
    """Edges from the path between the entities; `FAR` outside their subtree, and 0 throughout a graph with a cycle."""
    mentions: list[tuple[Mention, ...]]


def read_parsed(sentences: Iterable[Sentence], settings: Settings) -> Parsed:
    heads = array("h")
    away = array("B")
    tags = [array("i") for _ in TAG_KINDS]
    names = numbering()
    mentions: list[tuple[Mention, ...]] = []

    def texts() -> Iterator[Tokens]:
        for sentence in sentences:
            tokens = (masked if settings.mask_entities else tokenize)(sentence)
            tree = sentence.tree
            blank = [""] * len(tokens.words)
            heads.extend(tree.heads if tree else [-1] * len(blank))
            if tree and not tree_fault(tree.heads):
                away.extend(FAR if n is None else min(n, FAR - 1) for n in path_distances(tree.heads, tokens.entities))
            else:
                away.frombytes(bytes(len(blank)))
            given = (tree.labels, tree.tags, tree.kinds) if tree else ((), (), ())
            for kind, column, own in zip(TAG_KINDS, tags, given):
                column.extend([names[kind, tag] for tag in own or blank])
            mentions.append(sentence.mentions)
            yield tokens

    words = pack_words(texts())
    return Parsed(
        words=words,
        heads=np.asarray(heads),
        tags=np.stack(tags, 1),
        tag_names=[_tag_name(kind, tag) for kind, tag in names],
        away=np.asarray(away),
        mentions=mentions,
    )


def _tag_name(kind: str, tag: str) -> str:
    """The arcs prep_of and nmod:poss count as prep and nmod."""
    if not tag:
        return ""
    if kind == "arc":
        tag = tag.replace(":", "_").partition("_")[0]
    return f"{kind} {tag}"


def arcs(batch: Batch, heads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each arc's head and dependent, as tokens of the batch. Several roots are chained, as in pruning."""
    owner = np.repeat(np.arange(len(batch.sizes)) << 16, batch.sizes)
    keys = owner + batch.source
    wanted = owner + heads - 1
    governors = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    dependents = np.flatnonzero((heads > 0) & (keys[governors] == wanted) & (wanted != keys))
    roots = np.flatnonzero(heads == 0)
    chained = np.flatnonzero(owner[roots[1:]] == owner[roots[:-1]])
    return np.concatenate([governors[dependents], roots[chained]]), np.concatenate([dependents, roots[chained + 1]])
