"""DocRED's Ign F1, which gives no credit for facts that the training documents already state."""

from collections.abc import Iterator

import numpy as np

from core.domain.records import PAIR_SEPARATOR, locality
from core.evaluation.truth import Truth
from core.metrics.ranked import Ranked
from core.store.outputs import Role
from core.store.project import Project
from core.store.runs import Run


def _spellings(project: Project, facts: list[tuple[int, str]]) -> Iterator[set[tuple[str, str, str]]]:
    """Each fact of a bag and a relation, under every name that its document gives the two entities."""
    bags = project.corpus.bags({bag for bag, _ in facts})
    places = {id_: list(filter(None, map(locality, bag.pair.split(PAIR_SEPARATOR)))) for id_, bag in bags.items()}
    documents = project.corpus.documents(key for entities in places.values() for key, _ in entities)
    for bag, relation in facts:
        names = [
            [" ".join(documents[key].words[start:end]) for start, end in documents[key].entities[number].mentions]
            for key, number in places[bag]
            if key in documents
        ] or [[name] for name in bags[bag].names]
        yield {(head, tail, relation) for head in names[0] for tail in names[1]}


def ign_f1(project: Project, run: Run, truth: Truth, ranked: Ranked) -> float:
    """Right predictions that training also states leave precision's numerator and denominator (Yao et al. 2019)."""
    counts = ranked.counts()
    rows, columns = counts.right.nonzero()
    right = [(bag, truth.relations[column + 1]) for bag, column in zip(truth.bags[rows].tolist(), columns)]
    if not right:
        return 0.0
    trained = project.corpus.bags_in("train") if run.is_imported else run.outputs.bag_ids(Role.TRAINED)
    stated = [
        (bag, name)
        for name in truth.relations[1:]
        for bag in np.intersect1d(project.corpus.match_label(name).bags, trained).tolist()
    ]
    known = set[tuple[str, str, str]]().union(*_spellings(project, stated))
    seen = sum(not known.isdisjoint(each) for each in _spellings(project, right))
    precision = (len(right) - seen) / max(counts.claimed.sum() - seen, 1)
    recall = len(right) / counts.true.sum()
    return float(2 * precision * recall / (precision + recall))
