"""The corpus as arrays, and the plan of which bags a run trains and selects on."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from core.analysis.noise import MIN_EXAMPLES, label_bags
from core.analysis.segments import Groups
from core.errors import BagwiseError
from core.models.outputs import BAG, SENTENCE, Role
from core.models.settings import Settings
from core.records import NA, RELATED, SPLITS, Choice, Sentence, exchanged, locality

TRAIN, DEV, TEST = range(3)
MIN_DEV_FACTS = 5
SAMPLE_SEED = 0


def classes_of(relations: Sequence[str], settings: Settings) -> Sequence[str]:
    return (NA, RELATED) if settings.classes == "two" else relations


def class_of(label: str, classes: Sequence[str]) -> str:
    return RELATED if label != NA and classes[-1] == RELATED else label


class Table:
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
        ids, bag_ids, item_sentences, item_labels = (array("q") for _ in range(4))
        bags: dict[int, tuple[int, str]] = {}
        for number, sentence in enumerate(sentences):
            ids.append(sentence.id)
            bag_ids.append(sentence.bag)
            if sentence.bag not in bags:
                bags[sentence.bag] = SPLITS.index(sentence.split), sentence.pair
            for label in sentence.labels if self.relations[-1] != RELATED else self.classes(sentence.labels):
                item_sentences.append(number)
                item_labels.append(index.get(label, -1))
            if (choice := self._choices.get(sentence.key)) and choice.labels is not None:
                self.decided.append((number, sentence, choice))
            yield sentence
        self.sentence_ids = np.array(ids)
        self.bag_ids, self.sentence_bags = np.unique(bag_ids, return_inverse=True)
        self.item_sentences, self.item_labels = np.array(item_sentences), np.array(item_labels)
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
        sentences, bags = np.zeros(len(self.sentence_ids), SENTENCE), np.zeros(len(self.bag_ids), BAG)
        sentences["id"], sentences["bag"] = self.sentence_ids, self.sentence_bags
        sentences["tokens"], entities = lengths[: len(sentences)], entities[: len(sentences)]
        sentences["distance"] = (entities[:, :, 0].max(1) - entities[:, :, 1].min(1)).clip(min=0)
        bags["id"], bags["split"] = self.bag_ids, self.bag_splits
        return sentences, bags

    def truth(self, bags: np.ndarray) -> np.ndarray:
        """[bag, relation]: the distant labels of these bags."""
        truth = np.zeros((len(self.bag_ids), len(self.relations)), dtype=bool)
        truth[self.sentence_bags[self.item_sentences], self.item_labels] = True
        return truth[bags]

    def shares_pair_with(self, chosen: np.ndarray) -> np.ndarray:
        """The bags outside `chosen` whose entity pair is also in it."""
        pairs = {self.bag_pairs[bag] for bag in np.flatnonzero(chosen).tolist()}
        return ~chosen & np.array([pair in pairs for pair in self.bag_pairs])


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
        labels, weights = (np.concatenate([self.labels, other.labels]), np.concatenate([self.weights, other.weights]))
        return Examples(Groups(members, offsets), labels, weights)


@dataclass(frozen=True)
class Plan:
    distant: Examples
    """Training bags by entity pair and label, less the sentences whose label a person rejected."""
    decided: Examples
    """Decided sentences, supervised one by one."""
    trust: np.ndarray
    """For each member of `distant`, the chance that it states its bag's label."""
    soft: Examples
    """Undecided sentences, weighted by what the queue's learner believes of them."""
    dev: Groups
    dev_truth: np.ndarray
    roles: np.ndarray
    checked: np.ndarray
    used_decisions: list[str]
    notices: list[str]

    @property
    def sentences(self) -> np.ndarray:
        return np.union1d(self.distant.bags.members, self.decided.bags.members)


def make_plan(table: Table, settings: Settings, roles: np.ndarray | None = None) -> Plan:
    """`roles` overrides the splits, as in cross-validation."""
    notices: list[str] = []
    if roles is None:
        roles = _roles_by_relation(table, settings, notices) if settings.objective == "proto" else None
        roles = _roles(table, settings, notices) if roles is None else roles
    trained = (roles == Role.TRAINED)[table.sentence_bags]
    decided = [entry for entry in table.decided if trained[entry[0]]]
    if held_back := len(table.decided) - len(decided):
        notices.append(f"{held_back:,} decided sentences are in dev or test pairs, so training did not see them.")
    singles, rejected = _supervision(table, decided)
    singles = singles._replace(weights=singles.weights * settings.decided_weight)

    width = len(table.relations)
    keep = trained[table.item_sentences] & ~np.isin(table.item_sentences * width + table.item_labels, rejected)
    sentences, labels = table.item_sentences[keep], table.item_labels[keep]
    groups = label_bags(table.sentence_bags[sentences], labels)
    distant = Examples(
        Groups(sentences[groups.members], groups.offsets), labels[groups.firsts], np.ones(len(groups.sizes))
    )

    seen = np.union1d(sentences * width + labels, singles.bags.members * width + singles.labels) % width
    if len(seen) == 0:
        raise BagwiseError("Every training sentence is marked as a wrong entity, so there is nothing to learn from.")
    dev = np.flatnonzero(roles == Role.SELECTED)
    checked = np.bincount(seen, minlength=width) >= MIN_EXAMPLES
    used = [sentence.key for _, sentence, _ in decided]
    trust, soft = np.ones(len(sentences)), Examples.singles(sentences[:0], labels[:0], np.zeros(0))
    return Plan(distant, singles, trust, soft, table.bags.take(dev), table.truth(dev), roles, checked, used, notices)


def _supervision(table: Table, decided: list[tuple[int, Sentence, Choice]]) -> tuple[Examples, list[int]]:
    """What the decided sentences teach, and the distant items (sentence × relations + label) they reject.

    A sentence with a wrong entity teaches nothing: its words may well state the relation.
    """
    index = {name: number for number, name in enumerate(table.relations)}
    taught: list[tuple[int, int]] = []
    rejected = []
    for number, sentence, choice in decided:
        labels = table.classes(() if choice.verdict == "wrong_entity" else choice.labels or ())
        taught += [(number, index[label]) for label in labels]
        if choice.verdict == "reversed":
            taught += [(table.swapped[number], index[label]) for label in table.classes(choice.relations)]
        rejected += [
            number * len(index) + index[label] for label in table.classes(sentence.labels) if label not in labels
        ]
    sentences, classes = np.array(taught, dtype=np.int64).reshape(-1, 2).T
    # A lone decision counts in full; a hundred in one bag count as ten, or that one pair would drown the rest.
    counts = Counter(sentence.bag for _, sentence, _ in decided)
    weights = {number: counts[sentence.bag] ** -0.5 for number, sentence, _ in decided}
    weights |= {copy: weights[number] for number, copy in table.swapped.items() if number in weights}
    return Examples.singles(sentences, classes, np.array([weights[number] for number, _ in taught])), rejected


def _roles(table: Table, settings: Settings, notices: list[str]) -> np.ndarray:
    train, dev, test = (table.bag_splits == split for split in (TRAIN, DEV, TEST))
    if not train.any():
        raise BagwiseError("The project has no training sentences. Import a file into the train split.")
    leaked = train & table.shares_pair_with(dev | test)
    # Where most pairs are shared, the splits were never cut by pair, and dropping them would leave nothing.
    drop = settings.overlap == "drop" or (settings.overlap == "auto" and leaked.sum() <= train.sum() / 2)
    if leaked.any() and drop:
        train &= ~leaked
        notices.append(f"{leaked.sum():,} training pairs are also in dev or test, and were left out of training.")
    elif leaked.any():
        notices.append(f"{leaked.sum():,} training pairs are also in dev or test, so scores there are inflated.")
    if not train.any():
        raise BagwiseError("Every training pair is also in dev or test. Set overlap=keep to train on them anyway.")

    if (leaked := dev & table.shares_pair_with(test)).any():
        keep = settings.overlap == "keep"
        dev &= keep | ~leaked
        notices.append(f"{leaked.sum():,} dev pairs are also in test, and were {'' if keep else 'not '}selected on.")
    positive = np.zeros(len(train), dtype=bool)
    positive[table.sentence_bags[table.item_sentences[table.item_labels != table.relations.index(NA)]]] = True
    if not (dev & positive).any():
        dev = train & (pair_draws(table.bag_pairs) < settings.dev_share) & ~table.shares_pair_with(test)
        if (dev & positive).sum() < MIN_DEV_FACTS:
            dev[:] = False
            why = ", and too few facts to set one aside" * (settings.dev_share > 0)
            notices.append(f"There is no dev split to stop on{why}, so the last epoch's weights are kept.")
    return np.select([dev, train], [Role.SELECTED, Role.TRAINED], Role.UNUSED)


def _roles_by_relation(table: Table, settings: Settings, notices: list[str]) -> np.ndarray | None:
    """A few-shot model is selected and tested on unseen relations. Without such splits, some are set aside."""
    truth, train = table.truth(np.arange(len(table.bag_ids))), table.bag_splits == TRAIN
    truth[:, 0] = False
    present = np.flatnonzero(truth[train].any(0))
    order = present[np.argsort(pair_draws([table.relations[number] for number in present]))]
    unseen = truth[:, ~truth[train].any(0)].any(1)
    dev = unseen & (table.bag_splits == DEV)
    tested = 0 if (unseen & (table.bag_splits == TEST)).any() else max(settings.ways, len(order) // 5)
    selected = 0 if dev.any() else max(3, len(order) // 6)
    if len(order) < tested + selected + settings.ways:
        notices.append("There are too few relations to set any aside, so few-shot accuracy is on relations seen.")
        return None
    is_test = truth[:, order[:tested]].any(1)
    dev |= train & ~is_test & truth[:, order[tested : tested + selected]].any(1)
    if tested or selected:
        notices.append(f"Of {len(order)} relations, {selected} were set aside to select on and {tested} to test on.")
    return np.select([dev, train & ~is_test], [Role.SELECTED, Role.TRAINED], Role.UNUSED)


def pair_draws(pairs: list[str]) -> np.ndarray:
    """A fixed number in 0…1 for each entity pair, so that every run and seed carves the same dev split.

    (A, B) and (B, A) draw the same number, since they share their sentences. So do all the pairs of one document.
    """
    names = (local[0] if (local := locality(pair)) else "\x1f".join(sorted(pair.split("\x1f"))) for pair in pairs)
    digests = (blake2b(name.encode(), digest_size=4).digest() for name in names)
    return np.frombuffer(b"".join(digests), dtype="<u4") / 2**32
