"""Cross-validation: which rows each fold tests on, and the result."""

from copy import copy
from statistics import mean, stdev
from typing import Literal, NamedTuple, get_args

import numpy as np
from msgspec import Struct

from core.config.settings import Settings
from core.domain.documents import key_of
from core.domain.errors import BagwiseError
from core.domain.plurals import counted
from core.domain.records import Sentence, locality, scope_of
from core.runs.dataset import HashedTable, LabelTable, class_of, pair_draws
from core.runs.leaks import leaves_too_little
from core.runs.plan import Plan, make_plan
from core.runs.splitting import Division, without_overlap
from core.store.project import Project

By = Literal["file", "text", "pair"]
DEV_INSTANCES = 200


class Fold(Struct, frozen=True):
    name: str
    instances: int
    """The rows that were scored."""
    shared: int
    """Of those, how many have a pair or a text that the fold's model learnt from."""
    left_out: int
    """Such rows that were not scored."""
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
    held_out: bool
    left_out: int
    notices: list[str]

    @classmethod
    def of(cls, model: str, protocol: str, folds: list[Fold]) -> CrossValidation:
        shared = sum(fold.shared for fold in folds)
        left_out = sum(fold.left_out for fold in folds)
        notices = []
        if shared:
            protocol += "; every row counts, learnt from or not, as in published protocols"
            notices.append(
                f"The models learnt from the pair or text of {counted(shared, 'row')} that they were scored on, "
                "so these figures are not held out. overlap=drop gives figures that are."
            )
        elif left_out:
            protocol += f"; held-out, less {counted(left_out, 'row')} learnt from"
            notices.append(f"The models learnt from the pair or text of {counted(left_out, 'row')}, now left out.")
        else:
            protocol += "; held-out, over every row of the files"
        return cls(
            model=model,
            protocol=protocol,
            accuracy=mean(fold.accuracy for fold in folds),
            deviation=stdev(fold.accuracy for fold in folds),
            micro_f1=mean(fold.micro_f1 for fold in folds),
            macro_f1=mean(fold.macro_f1 for fold in folds),
            folds=folds,
            held_out=not shared,
            left_out=left_out,
            notices=notices,
        )


class Folds(NamedTuple):
    """The arrays have an entry for each row of the files."""

    names: list[str]
    fold: np.ndarray
    sentences: np.ndarray
    """As numbered by the table."""
    labels: np.ndarray
    protocol: str


def check_folds(project: Project, by: By | None, count: int) -> By:
    """By default each imported file is a fold, if there are at least three."""
    files = len({name for *_, name in project.corpus.instances()})
    if by not in (None, *get_args(By)) or count < 2:
        raise BagwiseError("Folds go by file, text or pair, and there must be at least two.")
    if by == "file" and files < 2:
        raise BagwiseError("Folds by file need several imported files, one for each fold.")
    if by:
        return by
    if files > 2:
        return "file"
    return "text" if project.corpus.summary().local else "pair"


def _entities(sentence: Sentence) -> str:
    """Entities that no knowledge base knows are the same if their names are."""
    return "\x1f".join(each.name.casefold() if locality(each.id) else each.id for each in sentence.mentions)


def _text(sentence: Sentence) -> str:
    return scope_of(sentence.text.casefold())


def _document(sentence: Sentence) -> str:
    return key_of(sentence) or _text(sentence)


def make_folds(project: Project, table: LabelTable, by: By, count: int) -> Folds:
    ids, _, labels, files = zip(*project.corpus.instances())
    sentences = np.searchsorted(table.sentence_ids, ids)
    index = {name: n for n, name in enumerate(table.relations)}
    if by == "file":
        named, fold = np.unique(files, return_inverse=True)
        names = named.tolist()
        how = "one for each imported file"
    else:
        if by == "pair":
            unit = _entities
        elif project.corpus.summary().documents:
            unit = _document
        else:
            unit = _text
        draws = pair_draws(list(map(unit, project.corpus.all_sentences(int(table.sentence_ids[-1])))))
        fold = (draws * 2**16 % count).astype(int)[sentences]
        names = [str(n + 1) for n in range(count)]
        how = f"that share no {'text' if by == 'text' else 'tuple of entities'}"
    if len(np.unique(fold)) < len(names):
        raise BagwiseError(f"The corpus is too small for {len(names)} folds.")
    classes = np.array([index[class_of(label, table.relations)] for label in labels])
    protocol = (
        f"the mean of {len(names)} folds {how}, over {len(table.relations)} classes; "
        f"each fold stops on up to {DEV_INSTANCES} of its training sentences"
    )
    return Folds(names, fold, sentences, classes, protocol)


class FoldPlan(NamedTuple):
    plan: Plan
    scored: np.ndarray
    """A mask of the files' rows."""
    shared: int
    left_out: int


def plan_fold(table: HashedTable, folds: Folds, number: int, by: By, settings: Settings) -> FoldPlan:
    """Folds by file are someone's published protocol, so by default they are trained and scored as they are."""
    as_given = settings.overlap == "keep" or (by == "file" and settings.overlap == "auto")
    tested = folds.fold == number
    # Only the training rows' labels are known, even where a sentence has rows on both sides.
    width = len(table.relations)
    items = np.unique((folds.sentences * width + folds.labels)[~tested])
    known = copy(table)
    known.item_sentences, known.item_labels = np.divmod(items, width)

    every = np.arange(len(table.sentence_ids))
    trained = np.isin(every, known.item_sentences)
    in_test = np.isin(every, folds.sentences[tested])
    may_select = table.bags_with(trained)
    if not as_given:
        trained, _ = without_overlap(table, trained, in_test, settings)
        may_select &= ~table.bags_with(table.sharing(may_select[table.sentence_bags], in_test))
    bags = np.flatnonzero(may_select)
    rng = np.random.default_rng(number)
    if as_given:
        bags = rng.permutation(bags)
    else:  # bags of one text go to dev together, or each would cost training the others
        texts, text = np.unique(table.hashes["text"][table.bags.firsts[bags]], return_inverse=True)
        bags = bags[np.argsort(rng.permutation(len(texts))[text], kind="stable")]
    most = min(DEV_INSTANCES, np.count_nonzero(trained[known.item_sentences]) // 5)
    selected = np.zeros_like(may_select)
    selected[bags] = np.cumsum(table.bags.sizes[bags]) <= most
    in_dev = selected[table.sentence_bags]
    rest = trained & ~(in_dev if as_given else table.sharing(trained, in_dev))
    if not rest.any():
        rest = trained
        selected[:] = False
    plan = make_plan(known, settings, Division(rest, selected, []))

    seen = plan.learnt(known).seen(table.hashes)[folds.sentences].astype(bool) & tested
    count = int(seen.sum())
    if as_given:
        return FoldPlan(plan, tested, shared=count, left_out=0)
    if leaves_too_little(folds.labels[tested] > 0, ~seen[tested]):
        raise BagwiseError(
            f"{count:,} of the {tested.sum():,} rows of fold {folds.names[number]} share an entity pair or a text "
            "with the other folds, which leaves too few for a held-out figure. Cut the folds another way, or set "
            "overlap=drop. overlap=keep scores every row, and that figure is not held out."
        )
    return FoldPlan(plan, tested & ~seen, shared=0, left_out=count)
