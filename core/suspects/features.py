"""A sentence as the queue's models see it: sparse features, patterns, and a premise for entailment."""

from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple

from core.domain.records import Row, Sentence, Tree
from core.domain.text import Span, Tokens, as_read
from core.metrics.trees import entity_path, tree_fault

MARGIN = 6
"""Words kept on the outside of each entity. Whole sentences rank no better, and take twice as long."""
_NO_SPACE_BEFORE = (",", ".", ";", ":", ")", "'s")


def between(tokens: Tokens) -> list[str]:
    (_, start), (end, _) = sorted(tokens.ends)
    return [word.lower() for word in tokens.words[start:end]]


def _order(tokens: Tokens) -> str:
    return ">" if tokens.entities[0] <= tokens.entities[-1] else "<"


def words_pattern(tokens: Tokens) -> str:
    first, second = ("HEAD", "TAIL") if _order(tokens) == ">" else ("TAIL", "HEAD")
    return " ".join([first, *between(tokens), second])


def pattern_hash(pattern: str, sentence: Sentence) -> int:
    return int.from_bytes(blake2b("\x1f".join([pattern, *sentence.labels]).encode(), digest_size=8).digest())


def context_features(tokens: Tokens) -> list[str]:
    (start, _), (_, end) = sorted(tokens.ends)
    order = _order(tokens)
    middle = between(tokens)
    before = [word.lower() for word in tokens.words[max(start - 3, 0) : start]]
    after = [word.lower() for word in tokens.words[end : end + 3]]
    words = middle if len(middle) <= 16 else [*middle[:8], "…", *middle[-8:]]
    distance_band = ((len(middle) + 1) ** 2).bit_length()

    features = [order, f"{order}d {distance_band}"]
    if len(middle) <= 5:
        features.append(f"{order}= {' '.join(middle)}")
    features += words
    features += [f"{order} {word}" for word in words]
    features += [f"{order} {first} {second}" for first, second in pairwise(["^", *words, "$"])]
    features += [f"{order}L {word}" for word in before]
    features += [f"{order}R {word}" for word in after]
    features += [f"{order}l {before[-1:]}", f"{order}r {after[:1]}"]
    return features


def entity_features(sentence: Sentence, tokens: Tokens) -> list[str]:
    """Each name's words and ending, and the entity types if the file gave them."""
    features = [f"T {[mention.type for mention in sentence.mentions]}"]
    for role, mention, (start, end) in zip("htm", sentence.mentions, tokens.entities):
        features += [f"{role} {word.lower()}" for word in tokens.words[start:end]]
        features += [f"{role}s {tokens.words[end - 1][-3:]}", f"{role}T {mention.type}"]
    return features


class Path(NamedTuple):
    edges: list[str]
    words: list[str]
    """Those on the path, less the entities."""

    @property
    def pattern(self) -> str:
        steps = zip(self.edges, [*self.words, "TAIL"])
        return " ".join(["HEAD", *(part for step in steps for part in step)])

    def features(self) -> list[str]:
        return ["".join(self.edges), *self.edges, *map("".join, pairwise(self.edges)), *self.words]


def path_of(tokens: Tokens, tree: Tree) -> Path | None:
    if tree_fault(tree.heads):
        return None
    steps = entity_path(tree.heads, tokens.ends)
    if not steps:
        return None
    up, top, down = steps
    edges = [f"←{tree.labels[token]}" for token in up] + [f"{tree.labels[token]}→" for token in down]
    return Path(edges, [tokens.words[token].lower() for token in [*up, top, *down][1:-1]])


class Premise(NamedTuple):
    text: str
    entities: list[Span]
    """In characters."""

    @property
    def names(self) -> list[str]:
        return [self.text[start:end] for start, end in self.entities]


def premise(sentence: Sentence | Row) -> Premise:
    """The words near the entities, as a person would write them."""
    tokens = as_read(sentence)
    entities = tokens.ends
    (first_start, first_end), (second_start, second_end) = sorted(entities)
    kept = range(max(first_start - MARGIN, 0), min(max(first_end, second_end) + MARGIN, len(tokens.words)))
    left_out = range(first_end + MARGIN + 2, second_start - MARGIN - 2)
    text = ""
    spans: dict[int, Span] = {}
    for place in kept:
        word = tokens.words[place]
        if place in left_out:
            word = "..." if place == left_out.start else ""
        if text and word and word not in _NO_SPACE_BEFORE:
            text += " "
        spans[place] = len(text), len(text) + len(word)
        text += word
    return Premise(text, [(spans[start][0], spans[end - 1][1]) for start, end in entities])
