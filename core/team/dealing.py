"""Which sentences or facts each annotator gets."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from core.domain.errors import BagwiseError
from core.evaluation.judging.pool import Plan, make_pool
from core.review.queue import Filter, build_queue
from core.store.entries import person_of
from core.store.marks import Key
from core.store.project import Project
from core.suspects.beliefs import load_beliefs
from core.suspects.signals import load_signals


class Cut(Struct, frozen=True):
    annotators: Sequence[str]
    size: int | None = None
    """Items in all; by default every open one."""
    overlap: float = 0.2
    filter: Filter = Filter("all")
    """The queue that sentences come from. Suspects are taken from the top, and any other at random."""
    runs: Sequence[str] = ()
    """With `top`, these runs' facts are to be judged, in place of sentences."""
    top: int = 300
    seed: int = 0


class Hand(NamedTuple):
    items: list[Key]
    shared: int
    """Of those, how many someone else has too."""


class Stock(NamedTuple):
    """What there is to deal."""

    items: list[Key]
    done: set[Key]
    """By anyone."""
    done_by_first: set[Key]
    """By the first of the annotators."""
    bags: dict[Key, int]
    """Of each fact. Empty if the items are sentences."""


def _shuffled(items: Sequence[Key], rng: np.random.Generator) -> list[Key]:
    order: list[int] = rng.permutation(len(items)).tolist()
    return [items[place] for place in order]


def _deal_to_one(fresh: list[Key], taken: list[Key], cut: Cut, rng: np.random.Generator) -> list[Hand]:
    if cut.size is not None:
        size = cut.size
    elif cut.overlap < 1:
        size = round(len(fresh) / (1 - cut.overlap))
    else:
        size = len(taken)
    shared = _shuffled(taken, rng)[: round(cut.overlap * size)]
    own = fresh[: size - len(shared)] if cut.overlap < 1 else []
    return [Hand(_shuffled(shared + own, rng), len(shared))]


def _deal_to_several(fresh: list[Key], cut: Cut, rng: np.random.Generator) -> list[Hand]:
    chosen = _shuffled(fresh[: cut.size], rng)
    overlap = round(cut.overlap * len(chosen))
    shared = chosen[:overlap]
    own = chosen[overlap:]
    hands = len(cut.annotators)
    return [Hand(_shuffled(shared + own[hand::hands], rng), overlap) for hand in range(hands)]


def deal(stock: Stock, given: Mapping[Key, list[str]], cut: Cut) -> list[Hand]:
    """Several annotators all get the overlap. A lone one's comes from what others have decided or been `given`."""
    rng = np.random.default_rng(cut.seed)
    done = stock.done | given.keys()
    fresh = [item for item in stock.items if item not in done]
    if len(cut.annotators) > 1:
        return _deal_to_several(fresh, cut, rng)
    person = person_of(cut.annotators[0])
    theirs = stock.done_by_first | {item for item, names in given.items() if person in map(person_of, names)}
    taken = [item for item in stock.items if item in done and item not in theirs]
    return _deal_to_one(fresh, taken, cut, rng)


def _facts(project: Project, cut: Cut) -> Stock:
    pool = make_pool(project, Plan(tuple(cut.runs), cut.top, seed=cut.seed, split=cut.filter.split))
    return Stock(
        items=[fact.key for fact in pool.facts],
        done=set(project.verdicts.all()),
        done_by_first=set(project.verdicts.by(cut.annotators[0])),
        bags={fact.key: fact.bag for fact in pool.facts},
    )


def _sentences(project: Project, cut: Cut) -> Stock:
    signals = load_signals(project) if cut.filter.is_ranked else None
    beliefs = load_beliefs(signals) if signals else None
    if cut.filter.is_ranked and not beliefs:
        raise BagwiseError("The queue of suspects is not ready. Open Review or run `bagwise suspects` first.")
    queue = build_queue(project, None, replace(cut.filter, view="all") if beliefs else cut.filter)
    in_bags: np.ndarray = np.sort(project.corpus.match_bags(queue.bags.tolist()).sentences)
    targets: np.ndarray = in_bags[queue.is_target(in_bags)]
    ids: np.ndarray = np.random.default_rng(cut.seed).permutation(targets)
    if beliefs:
        order: np.ndarray = np.argsort(-beliefs.suspicion_of(ids), kind="stable")
        ids = ids[order]
    decided = project.decisions.keys()
    return Stock(
        items=[(key, "") for key in dict.fromkeys(project.corpus.keys_of(ids.tolist()))],
        done={(key, "") for key in decided},
        done_by_first={(key, "") for key in project.decisions.keys(annotator=cut.annotators[0])},
        bags={},
    )


def stock_of(project: Project, cut: Cut) -> Stock:
    """In the order in which it is dealt."""
    return _facts(project, cut) if cut.runs else _sentences(project, cut)
