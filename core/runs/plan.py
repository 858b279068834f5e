"""The plan of what a run learns from: its examples, and its dev bags."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from core.config.settings import Settings
from core.domain.errors import BagwiseError
from core.domain.records import Choice, Sentence
from core.metrics.noise import MIN_EXAMPLES, label_bags
from core.metrics.segments import Groups
from core.runs.dataset import TRAIN, Examples, HashedTable, LabelTable
from core.runs.leaks import Learnt, content_of, digests_of, shares_text
from core.runs.splitting import Division, divide
from core.store.outputs import Role


@dataclass(frozen=True)
class Plan:
    distant: Examples
    """Training bags by entity pair and label, less the sentences whose label a person rejected."""
    decided: Examples
    """Decided sentences, supervised one by one."""
    trust: np.ndarray
    """For each member of `distant`, the probability that it states its bag's label."""
    soft: Examples
    """Undecided sentences, weighted by what the queue's learner believes of them."""
    dev: Groups
    dev_truth: np.ndarray
    roles: np.ndarray
    """For each bag."""
    taught: np.ndarray
    """For each sentence, whether it may be trained on. One that leaks is not, though the rest of its bag is."""
    checked: np.ndarray
    used_decisions: list[str]
    notices: list[str]

    @property
    def sentences(self) -> np.ndarray:
        return np.union1d(self.distant.bags.members, self.decided.bags.members)

    def learnt(self, table: HashedTable) -> Learnt:
        items = self.taught[table.item_sentences]
        digests = digests_of(table.hashes[table.item_sentences[items]], table.item_labels[items], len(table.relations))
        return Learnt(content_of(table.hashes[self.taught]), content_of(table.hashes[self.dev.members]), digests)


def make_plan(table: HashedTable, settings: Settings, division: Division | None = None) -> Plan:
    """`division` overrides the splits, as in cross-validation."""
    trained, selected, notices = division or divide(table, settings)
    roles = np.select([selected, table.bags_with(trained)], [Role.SELECTED, Role.TRAINED], Role.UNUSED)
    decided = _teaching(table, trained)
    used = [sentence.key for _, sentence, _ in decided]
    if held_back := len({sentence.key for _, sentence, _ in table.decided}) - len(used):
        notice = f"{held_back:,} decided sentences are in dev or test pairs or texts, so training did not see them."
        notices = [*notices, notice]
    singles, rejected = _supervision(table, decided)
    singles = singles._replace(weights=singles.weights * settings.decided_weight)

    width = len(table.relations)
    keep = trained[table.item_sentences] & ~np.isin(table.item_sentences * width + table.item_labels, rejected)
    sentences = table.item_sentences[keep]
    labels = table.item_labels[keep]
    groups = label_bags(table.sentence_bags[sentences], labels)
    distant = Examples(
        Groups(sentences[groups.members], groups.offsets), labels[groups.firsts], np.ones(len(groups.sizes))
    )

    seen = np.union1d(sentences * width + labels, singles.bags.members * width + singles.labels) % width
    if len(seen) == 0:
        raise BagwiseError("Every training sentence is marked as a wrong entity, so there is nothing to learn from.")
    dev = np.flatnonzero(selected)
    checked = np.bincount(seen, minlength=width) >= MIN_EXAMPLES
    trust = np.ones(len(sentences))
    soft = Examples.singles(sentences[:0], labels[:0], np.zeros(0))
    return Plan(
        distant=distant,
        decided=singles,
        trust=trust,
        soft=soft,
        dev=table.bags.take(dev),
        dev_truth=table.truth(dev),
        roles=roles,
        taught=trained,
        checked=checked,
        used_decisions=used,
        notices=notices,
    )


def _teaching(table: HashedTable, trained: np.ndarray) -> list[tuple[int, Sentence, Choice]]:
    """The decisions that may teach. One on a text of dev or test never does, even where overlap is kept."""
    decided = [(number, sentence, choice) for number, sentence, choice in table.decided if trained[number]]
    if not decided:
        return []
    held_out = content_of(table.hashes[table.bag_splits[table.sentence_bags] != TRAIN])
    is_shared = shares_text(table.hashes[[number for number, _, _ in decided]], held_out)
    return [entry for entry, shared in zip(decided, is_shared) if not shared]


def _supervision(table: LabelTable, decided: list[tuple[int, Sentence, Choice]]) -> tuple[Examples, list[int]]:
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
