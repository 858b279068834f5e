"""Cross-validation: which rows each fold tests on, and the result."""

from statistics import mean, stdev
from typing import Literal, NamedTuple, get_args

import numpy as np
from msgspec import Struct

from core.errors import BagwiseError
from core.models.dataset import Table, class_of, pair_draws
from core.project import Project
from core.records import Sentence, locality, scope_of

By = Literal["file", "text", "pair"]
DEV_INSTANCES = 200


class Fold(Struct, frozen=True):
    name: str
    instances: int
    shared: int
    """Of those, how many have a text that training also saw."""
    accuracy: float
    micro_f1: float
    macro_f1: float
    best_epoch: int
    seconds: float


class CrossValidation(Struct, frozen=True):
    model: str
    protocol: str
    accuracy: float
    deviation: float
    micro_f1: float
    macro_f1: float
    folds: list[Fold]

    @classmethod
    def of(cls, model: str, protocol: str, folds: list[Fold]) -> CrossValidation:
        accuracy, micro, macro = zip(*((fold.accuracy, fold.micro_f1, fold.macro_f1) for fold in folds))
        return cls(model, protocol, mean(accuracy), stdev(accuracy), mean(micro), mean(macro), folds)


class Folds(NamedTuple):
    """The arrays have an entry for each row of the files."""

    names: list[str]
    fold: np.ndarray
    sentences: np.ndarray
    """As numbered by the table."""
    labels: np.ndarray
    texts: np.ndarray
    protocol: str


def check_folds(project: Project, by: By | None, count: int) -> By:
    """By default each imported file is a fold, if there are at least three."""
    files = len({name for *_, name in project.corpus.instances()})
    if by not in (None, *get_args(By)) or count < 2:
        raise BagwiseError("Folds go by file, text or pair, and there must be at least two.")
    if by == "file" and files < 2:
        raise BagwiseError("Folds by file need several imported files, one for each fold.")
    return by or ("file" if files > 2 else "text" if project.corpus.summary().local else "pair")


def _entities(sentence: Sentence) -> str:
    """Entities that no knowledge base knows are the same if their names are."""
    return "\x1f".join(each.name.casefold() if locality(each.id) else each.id for each in sentence.mentions)


def make_folds(project: Project, table: Table, by: By, count: int) -> Folds:
    ids, _, labels, files = zip(*project.corpus.instances())
    sentences, index = np.searchsorted(table.sentence_ids, ids), {name: n for n, name in enumerate(table.relations)}
    found = project.corpus.all_sentences(int(table.sentence_ids[-1]))
    scopes, pairs = map(list, zip(*((scope_of(each.text.casefold()), _entities(each)) for each in found)))
    if by == "file":
        named, fold = np.unique(files, return_inverse=True)
        names, how = named.tolist(), "one for each imported file"
    else:
        draws = pair_draws(scopes if by == "text" else pairs)
        fold, names = (draws * 2**16 % count).astype(int)[sentences], [str(n + 1) for n in range(count)]
        how = f"that share no {'text' if by == 'text' else 'tuple of entities'}"
    if len(np.unique(fold)) < len(names):
        raise BagwiseError(f"The corpus is too small for {len(names)} folds.")
    classes = np.array([index[class_of(label, table.relations)] for label in labels])
    protocol = (
        f"the mean of {len(names)} folds {how}, over {len(table.relations)} classes and every row of the files; "
        f"each fold stops on up to {DEV_INSTANCES} of its training sentences"
    )
    return Folds(names, fold, sentences, classes, np.unique(scopes, return_inverse=True)[1][sentences], protocol)
