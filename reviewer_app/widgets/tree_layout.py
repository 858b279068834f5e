"""Which words and arcs a dependency diagram shows, and how high each arc goes. No Qt."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.api.workbench.drawing import path_distances, tree_fault
from core.domain.records import Tree
from core.domain.text import Tokens, readable

SOFT_EDGES = 8
BETWEEN_SENTENCES = "next"


class Word(NamedTuple):
    text: str
    label: str
    token: int | None
    """None for a gap that stands for folded words."""
    entity: int | None
    on_path: bool
    kept: bool
    share: float | None = None
    """Of the model's evidence in this sentence."""


class Arc(NamedTuple):
    head: int
    """With `dependent`, a place in the list of words."""
    dependent: int
    level: int
    on_path: bool
    kept: bool
    joins_sentences: bool = False


class SoftEdge(NamedTuple):
    """A word, the one that it attends to, and how much."""

    start: int
    end: int
    weight: float


def _distances(tree: Tree, tokens: Tokens) -> list[int | None]:
    return [None] * len(tree.heads) if tree_fault(tree.heads) else path_distances(tree.heads, tokens.entities)


def diagram(tree: Tree, tokens: Tokens, distance: float | None, fold: bool) -> tuple[list[Word], list[Arc]]:
    """Prune to `distance` edges from the entity path (None keeps the whole tree), and fold or dim the rest."""
    kept = [distance is None or (away is not None and away <= distance) for away in _distances(tree, tokens)]
    return _laid_out(tree, tokens, kept, fold, [None] * len(kept))


def model_diagram(
    labelled: Tree | None, tokens: Tokens, syntax: np.ndarray, amounts: np.ndarray, fold: bool
) -> tuple[list[Word], list[Arc], list[SoftEdge]]:
    """The graph that a run stored. `labelled` lends its labels to the arcs that it has too."""
    heads = tuple(syntax["head"].tolist())
    given = zip(heads, labelled.heads, labelled.labels) if labelled else ((head, head, "") for head in heads)
    tree = Tree(heads, tuple(label if head == own else "" for head, own, label in given), "")
    words, arcs = _laid_out(tree, tokens, syntax["kept"].tolist(), fold, (amounts / max(amounts.sum(), 1e-9)).tolist())
    places = {word.token: place for place, word in enumerate(words)}
    weights = syntax["weight"]
    strongest = zip(*np.unravel_index(np.argsort(-weights.astype(int), axis=None)[:SOFT_EDGES], weights.shape))
    soft = [
        SoftEdge(places[at], places[syntax["to"][at, k]], weights[at, k] / 255) for at, k in strongest if weights[at, k]
    ]
    return words, arcs, soft


def _laid_out(
    tree: Tree, tokens: Tokens, kept: Sequence[bool], fold: bool, shares: Sequence[float | None]
) -> tuple[list[Word], list[Arc]]:
    words: list[Word] = []
    places: dict[int, int] = {}
    for token, (text, head, away) in enumerate(zip(tokens.words, tree.heads, _distances(tree, tokens))):
        if kept[token] or not fold:
            entity = next((role for role, (start, end) in enumerate(tokens.entities) if start <= token < end), None)
            label = tree.labels[token]
            if head == 0:
                label = "root"
            elif head == -1:
                label = "" if label == "self" else "unattached"
            places[token] = len(words)
            words.append(
                Word(
                    text=readable(text),
                    label=label,
                    token=token,
                    entity=entity,
                    on_path=away == 0,
                    kept=kept[token],
                    share=shares[token],
                )
            )
        elif not words or words[-1].token is not None:
            words.append(Word(text="…", label="", token=None, entity=None, on_path=False, kept=False))

    links = [
        (places[tree.heads[token] - 1], place) for token, place in places.items() if tree.heads[token] - 1 in places
    ]
    arcs = []
    highest = [0] * len(words)  # highest[i] is over the space between words i and i + 1
    for head, dependent in sorted(links, key=lambda link: abs(link[0] - link[1])):
        left, right = sorted((head, dependent))
        level = max(highest[left:right], default=0) + 1
        highest[left:right] = [level] * (right - left)
        ends = (words[head], words[dependent])
        joins = words[dependent].label == BETWEEN_SENTENCES
        arcs.append(
            Arc(
                head,
                dependent,
                level,
                on_path=all(word.on_path for word in ends),
                kept=all(word.kept for word in ends),
                joins_sentences=joins,
            )
        )
    return words, arcs
