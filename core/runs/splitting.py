"""Dividing the corpus into what a run trains on and what it selects on, by the leak rule."""

from typing import NamedTuple

import numpy as np

from core.config.settings import Settings
from core.config.traits import OBJECTIVE_TRAITS
from core.domain.errors import BagwiseError
from core.domain.plurals import counted
from core.domain.records import NA
from core.metrics.ranked import NA_COLUMN
from core.runs.dataset import DEV, TEST, TRAIN, HashedTable, pair_draws
from core.runs.leaks import content_of, shares_pair, shares_text

MIN_DEV_FACTS = 5


class Division(NamedTuple):
    trained: np.ndarray
    """A mask of sentences."""
    selected: np.ndarray
    """A mask of bags."""
    notices: list[str]


def divide(table: HashedTable, settings: Settings) -> Division:
    train, dev, test = (table.bag_splits == split for split in (TRAIN, DEV, TEST))
    if not train.any():
        raise BagwiseError("The project has no training sentences. Import a file into the train split.")
    notices = []
    if OBJECTIVE_TRAITS.require(settings.objective).few_shot:
        if by_relation := _by_relation(table, settings):
            return by_relation
        notices.append("There are too few relations to set any aside, so few-shot accuracy is on relations seen.")
    division = _kept_apart(table, train, dev, test, settings)
    notices += division.notices

    positive = table.bags_with(table.item_sentences[table.item_labels != table.relations.index(NA)])
    if positive[division.selected].any():
        return division._replace(notices=notices)
    dev = table.bags_with(division.trained) & (pair_draws(table.bag_pairs) < settings.dev_share)
    dev &= ~table.bags_sharing(dev, test)
    trained = division.trained & ~table.sharing(division.trained, dev[table.sentence_bags])
    if positive[dev].sum() >= MIN_DEV_FACTS and trained.any():
        return Division(trained, dev, notices)
    why = ", and too few facts to set one aside" if settings.dev_share else ""
    notices.append(f"There is no dev split to stop on{why}, so the last epoch's weights are kept.")
    return Division(division.trained, np.zeros_like(dev), notices)


def without_overlap(
    table: HashedTable, train: np.ndarray, held_out: np.ndarray, settings: Settings
) -> tuple[np.ndarray, list[str]]:
    """Of a mask of sentences, those to train on by the setting `overlap`, and what to say of the others."""
    content = content_of(table.hashes[held_out])
    by_pair = np.zeros_like(train)
    by_pair[train] = shares_pair(table.hashes[train], content)
    by_text = np.zeros_like(train)
    by_text[train] = shares_text(table.hashes[train], content)
    by_text[by_pair] = False
    rest = train & ~(by_pair | by_text)

    pairs = np.count_nonzero(table.bags_with(by_pair))
    texts = np.count_nonzero(by_text)
    # Where most pairs are shared, the splits were never cut by pair, and dropping them would leave little.
    is_most = pairs > np.count_nonzero(table.bags_with(train)) / 2 or not rest.any()
    keep = settings.overlap == "keep" or (settings.overlap == "auto" and is_most)
    if not keep and not rest.any():
        raise BagwiseError(
            "Every training pair or text is also in dev or test. Set overlap=keep to train on them anyway."
        )
    outcome = "Scores on them would be inflated, so held-out figures leave them out"
    if not keep:
        outcome = "They were left out of training"
    notices = []
    if pairs:
        notices.append(f"{pairs:,} training pairs are also in dev or test, in either direction. {outcome}.")
    if texts:
        sentences = counted(int(texts), "training sentence has", "training sentences have")
        notices.append(f"{sentences} a text that dev or test has with other entities. {outcome}.")
    return train if keep else rest, notices


def _kept_apart(
    table: HashedTable, train: np.ndarray, dev: np.ndarray, test: np.ndarray, settings: Settings
) -> Division:
    """From masks of bags. Training gives way to dev and test, and dev to test."""
    owners = table.sentence_bags
    trained, notices = without_overlap(table, train[owners], (dev | test)[owners], settings)
    keep = settings.overlap == "keep"
    in_test = table.bags_sharing(dev, test)
    if in_test.any():
        notices.append(f"{in_test.sum():,} dev pairs are also in test, and were {'' if keep else 'not '}selected on.")
    if keep or not dev.any():
        return Division(trained, dev, notices)
    in_training = table.bags_with(table.sharing(dev[owners], trained))
    return Division(trained, dev & ~(in_test | in_training), notices)


def _by_relation(table: HashedTable, settings: Settings) -> Division | None:
    """A few-shot model is selected and tested on unseen relations. Without such splits, some are set aside."""
    train = table.bag_splits == TRAIN
    truth = table.truth(np.arange(len(table.bag_ids)))
    truth[:, NA_COLUMN] = False
    present = np.flatnonzero(truth[train].any(0))
    order = present[np.argsort(pair_draws([table.relations[number] for number in present]))]
    unseen = truth[:, ~truth[train].any(0)].any(1)
    dev = unseen & (table.bag_splits == DEV)
    tested = 0 if (unseen & (table.bag_splits == TEST)).any() else max(settings.ways, len(order) // 5)
    selected = 0 if dev.any() else max(3, len(order) // 6)
    if len(order) < tested + selected + settings.ways:
        return None
    is_test = truth[:, order[:tested]].any(1)
    dev |= train & ~is_test & truth[:, order[tested : tested + selected]].any(1)
    division = _kept_apart(table, train & ~(is_test | dev), dev, is_test | (table.bag_splits == TEST), settings)
    if tested or selected:
        notice = f"Of {len(order)} relations, {selected} were set aside to select on and {tested} to test on."
        division.notices.append(notice)
    return division
