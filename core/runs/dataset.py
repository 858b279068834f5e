"""The corpus as arrays."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from core.config.settings import Settings
from core.domain.records import NA, PAIR_SEPARATOR, RELATED, SPLITS, Choice, Sentence, exchanged, locality
from core.metrics.segments import Groups
from core.runs.leaks import Hasher, content_of, shares
from core.store.outputs import BAG, SENTENCE

TRAIN, DEV, TEST = range(3)
SAMPLE_SEED = 0


def classes_of(relations: Sequence[str], settings: Settings) -> Sequence[str]:
    return (NA, RELATED) if settings.classes == "two" else relations


def class_of(label: str, classes: Sequence[str]) -> str:
    return RELATED if label != NA and classes[-1] == RELATED else label


class LabelTable:
    """Who is in which bag, with which labels. Sentences and bags are numbered from 0 in id order."""

    def __init__(self, relations: Sequence[str], choices: Mapping[str, Choice]) -> None:
        self.relations = tuple(relations)
        self._choices = choices
        self.decided: list[tuple[int, Sentence, Choice]] = []
        self.swapped: dict[int, int] = {}
        """For each reversed sentence, the number of its copy with head and tail exchanged."""

    def read(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Fill the table while passing the sentences on, followed by the swapped copies."""
        index = {name: self.relations.index(name) for name in self.relations}
        has_two_classes = self.relations[-1] == RELATED
        ids, bag_ids, item_sentences, item_labels = (array("q") for _ in range(4))
        bags: dict[int, tuple[int, str]] = {}
        for number, sentence in enumerate(sentences):
            ids.append(sentence.id)
            bag_ids.append(sentence.bag)
            if sentence.bag not in bags:
                bags[sentence.bag] = SPLITS.index(sentence.split), sentence.pair
            labels = self.classes(sentence.labels) if has_two_classes else sentence.labels
            for label in labels:
                item_sentences.append(number)
                item_labels.append(index.get(label, -1))
            choice = self._choices.get(sentence.key)
            if choice and choice.labels is not None:
                self.decided.append((number, sentence, choice))
            yield sentence
        self.sentence_ids = np.array(ids)
        self.bag_ids, self.sentence_bags = np.unique(bag_ids, return_inverse=True)
        self.item_sentences = np.array(item_sentences)
        self.item_labels = np.array(item_labels)
        self.bag_splits = np.array([bags[bag][0] for bag in self.bag_ids.tolist()])
        self.bag_pairs = [bags[bag][1] for bag in self.bag_ids.tolist()]
        self.bags = Groups.by(self.sentence_bags)
        for number, sentence, choice in self.decided:
            if choice.verdict == "reversed":
                self.swapped[number] = len(ids) + len(self.swapped)
                yield replace(sentence, mentions=exchanged(sentence.mentions))

    def classes(self, labels: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(class_of(label, self.relations) for label in labels))

    def sampled(self, size: int) -> Groups:
        """`size` random sentences of each bag that has several (Lin et al. 2016), the same for every run."""
        draws = np.random.default_rng(SAMPLE_SEED).random(len(self.sentence_ids))
        starts = self.bags.offsets[:-1][self.bags.sizes > 1]
        members = np.lexsort((draws, self.sentence_bags))[(starts[:, None] + np.arange(size)).ravel()]
        return Groups(members, np.arange(len(starts) + 1) * size)

    def blank_outputs(self, lengths: np.ndarray, entities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A run's `sentences` and `bags`, filled with what the corpus alone says."""
        sentences = np.zeros(len(self.sentence_ids), SENTENCE)
        bags = np.zeros(len(self.bag_ids), BAG)
        sentences["id"] = self.sentence_ids
        sentences["bag"] = self.sentence_bags
        sentences["tokens"] = lengths[: len(sentences)]
        starts, ends = np.unstack(entities[: len(sentences)], axis=2)  # each [sentence, entity]
        sentences["distance"] = (starts.max(1) - ends.min(1)).clip(min=0)
        bags["id"] = self.bag_ids
        bags["split"] = self.bag_splits
        return sentences, bags

    def truth(self, bags: np.ndarray) -> np.ndarray:
        """[bag, relation]: the distant labels of these bags."""
        truth = np.zeros((len(self.bag_ids), len(self.relations)), dtype=bool)
        truth[self.sentence_bags[self.item_sentences], self.item_labels] = True
        return truth[bags]


class HashedTable(LabelTable):
    """A table that also has what the leak rule needs."""

    def read(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        hasher = Hasher()
        for sentence in super().read(sentences):
            hasher.add(sentence)
            yield sentence
        self.hashes = hasher.finish()[: len(self.sentence_ids)]  # a swapped copy has its original's

    def bags_with(self, sentences: np.ndarray) -> np.ndarray:
        """A mask of the bags that have a sentence of this mask."""
        return np.bincount(self.sentence_bags[sentences], minlength=len(self.bag_ids)) > 0

    def sharing(self, these: np.ndarray, those: np.ndarray) -> np.ndarray:
        """Of one mask of sentences, those that share a pair or a text with another."""
        shared = np.zeros(len(these), dtype=bool)
        shared[these] = shares(self.hashes[these], content_of(self.hashes[those]))
        return shared

    def bags_sharing(self, these: np.ndarray, those: np.ndarray) -> np.ndarray:
        """The same for masks of bags."""
        return self.bags_with(self.sharing(these[self.sentence_bags], those[self.sentence_bags]))


class Examples(NamedTuple):
    """Bags of sentences to learn from, each with one label and a weight in the loss."""

    bags: Groups
    labels: np.ndarray
    weights: np.ndarray

    @classmethod
    def singles(cls, sentences: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Examples:
        """Bags of one. Under any aggregator, their loss is that of the sentence alone."""
        return cls(Groups(sentences, np.arange(len(sentences) + 1)), labels, weights)

    def plus(self, other: Examples) -> Examples:
        members = np.concatenate([self.bags.members, other.bags.members])
        offsets = np.concatenate([self.bags.offsets, other.bags.offsets[1:] + self.bags.offsets[-1]])
        labels = np.concatenate([self.labels, other.labels])
        weights = np.concatenate([self.weights, other.weights])
        return Examples(Groups(members, offsets), labels, weights)


def pair_draws(pairs: list[str]) -> np.ndarray:
    """A fixed number in 0…1 for each entity pair, so that every run and seed carves the same dev split.

    (A, B) and (B, A) draw the same number, since they share their sentences. So do all the pairs of one document.
    """
    digests = (blake2b(_drawn_as(pair).encode(), digest_size=4).digest() for pair in pairs)
    return np.frombuffer(b"".join(digests), dtype="<u4") / 2**32


def _drawn_as(pair: str) -> str:
    if local := locality(pair):
        scope, _ = local
        return scope
    return PAIR_SEPARATOR.join(sorted(pair.split(PAIR_SEPARATOR)))
