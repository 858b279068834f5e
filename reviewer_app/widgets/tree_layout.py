"""Which words and arcs a dependency diagram shows, and how high each arc goes. No Qt."""

from typing import NamedTuple

from core.analysis.trees import path_distances
from core.records import Tree
from core.text import Tokens, readable


class Word(NamedTuple):
    text: str
    label: str
    token: int | None
    """None for a gap that stands for folded words."""
    entity: int | None
    on_path: bool
    kept: bool


class Arc(NamedTuple):
    head: int
    """With `dependent`, a place in the list of words."""
    dependent: int
    level: int
    on_path: bool
    kept: bool


def diagram(tree: Tree, tokens: Tokens, distance: float | None, fold: bool) -> tuple[list[Word], list[Arc]]:
    """Prune to `distance` edges from the entity path (None keeps the whole tree), and fold or dim the rest."""
    distances = path_distances(tree.heads, tokens.entities)
    words: list[Word] = []
    places: dict[int, int] = {}
    for token, (text, head, away) in enumerate(zip(tokens.words, tree.heads, distances)):
        kept = distance is None or (away is not None and away <= distance)
        if kept or not fold:
            entity = next((role for role, (start, end) in enumerate(tokens.entities) if start <= token < end), None)
            label = {0: "root", -1: "unattached"}.get(head, tree.labels[token])
            places[token] = len(words)
            words.append(Word(readable(text), label, token, entity, away == 0, kept))
        elif not words or words[-1].token is not None:
            words.append(Word("…", "", None, None, False, False))

    links = [
        (places[tree.heads[token] - 1], place) for token, place in places.items() if tree.heads[token] - 1 in places
    ]
    arcs, highest = [], [0] * len(words)  # highest[i] is over the space between words i and i + 1
    for head, dependent in sorted(links, key=lambda link: abs(link[0] - link[1])):
        left, right = sorted((head, dependent))
        level = max(highest[left:right]) + 1
        highest[left:right] = [level] * (right - left)
        ends = words[head], words[dependent]
        arcs.append(Arc(head, dependent, level, all(w.on_path for w in ends), all(w.kept for w in ends)))
    return words, arcs
