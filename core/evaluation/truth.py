"""What runs are scored against: one split's bags with one named kind of label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from core.corpus.gold import gold_labels
from core.domain.errors import BagwiseError
from core.domain.records import NA, RELATED, SPLITS
from core.evaluation.held_out import AS_GIVEN, Coverage, hold_out, seen_rows
from core.metrics.classification import Instances, has_directions
from core.metrics.ranked import NA_COLUMN, THRESHOLD, Ranked
from core.runs.leaks import Seen
from core.store.outputs import Role, rows_of
from core.store.project import Project
from core.store.runs import Run

Against = Literal["distant", "gold"]
NO_GOLD = "Label a sample blind (in Review, or with `bagwise sample`), or import a file with anno_relation_list."
FEWEST_GOLD = 30


class NoGold(BagwiseError):
    """Blind labelling would help."""


@dataclass(frozen=True)
class Truth:
    split: str
    against: Against
    relations: list[str]
    bags: np.ndarray
    """Ascending bag ids; or, where `by_sentence`, sentence ids."""
    matrix: np.ndarray
    by_sentence: bool = False
    instances: Instances | None = None
    """Set where the corpus was labelled sentence by sentence."""
    dev: Truth | None = None
    """For documents: where the threshold is chosen."""
    coverage: Coverage = AS_GIVEN

    @property
    def counting(self) -> str:
        """How F1 and accuracy are counted."""
        if not self.instances:
            threshold = "the best threshold on dev" if self.dev else f"threshold {THRESHOLD}"
            return f"micro and macro F1 are at {threshold}"
        counting = "F1 and accuracy count the best relation for each row of the files"
        if has_directions(self.relations):
            counting += ", and macro F1 is SemEval's official one"
        return counting

    def ranked(self, run: Run) -> Ranked:
        threshold = self.dev.ranked(run).best_threshold() if self.dev and not run.is_imported else THRESHOLD
        return Ranked(self.scores(run), self.matrix, self.instances, threshold)

    def of(self, chosen: np.ndarray) -> Truth:
        """The rows that a mask chooses."""
        instances = self.instances.within(chosen) if self.instances else None
        return replace(self, bags=self.bags[chosen], matrix=self.matrix[chosen], instances=instances)

    @property
    def protocol(self) -> str:
        if not self.by_sentence:
            unit = "bags by entity pair"
        elif self.instances is None:
            unit = "single sentences, since only some have gold labels"
        else:
            unit = "single sentences"
        return f"{self.coverage.description}, against {self.against} labels, over {unit}"

    def aligned(self, run: Run, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Rows of one of a run's matrices under these relations, with NaN for what the run lacks."""
        columns = np.array([run.relations.index(name) if name in run.relations else -1 for name in self.relations])
        scores = values[rows][:, columns].astype(np.promote_types(values.dtype, np.float32), order="C")
        for column, name in enumerate(run.relations):
            if run.relations.index(name) != column and name in self.relations:  # merged into another since
                merged = scores[:, self.relations.index(name)]
                if run.is_imported:
                    merged[:] = np.fmax(merged, values[rows, column])
                else:
                    merged[:] = (merged + values[rows, column]).clip(max=1)
        scores[rows < 0] = np.nan
        scores[:, columns < 0] = np.nan
        return scores

    def scores(self, run: Run) -> np.ndarray:
        outputs = run.outputs
        if self.by_sentence:
            scores = self.aligned(run, outputs.probabilities, rows_of(outputs.sentences, self.bags))
        else:
            scores = self.aligned(run, outputs.scores, rows_of(outputs.bags, self.bags))
        if np.isnan(scores).all():
            raise BagwiseError(f"{run.name} has no score for the {self.split} split.")
        return scores

    def notices(self, run: Run, scores: np.ndarray) -> list[str]:
        """Whatever makes this run's figures less than they seem."""
        notices = []
        if len(set(run.relations)) < len(run.relations):
            notices.append(f"Relations were merged after {run.name} was made, so its scores for them are combined.")
        if self.against == "gold" and len(self.bags) < FEWEST_GOLD:
            notices.append(f"Only {len(self.bags)} gold labels are too few to rely on. {NO_GOLD}")
        if missing := int(np.isnan(scores).all(1).sum()):
            notices.append(
                f"{run.name} has no score for {missing:,} of {len(scores):,} pairs; their facts count as not found."
            )
        return [*notices, *self.coverage.notices]


def default_split(project: Project, runs: Sequence[Run]) -> str:
    """Test if the project has it; else dev, which a trained run may have carved out of train; else train."""
    splits = project.corpus.summary().splits
    if "test" in splits:
        return "test"
    has_dev = "dev" in splits or any((run.outputs.bags["role"] == Role.SELECTED).any() for run in runs)
    return "dev" if has_dev else "train"


def bags_of(project: Project, runs: Sequence[Run], split: str) -> np.ndarray:
    """A split's ascending bag ids, counting what the runs carved out of train as dev."""
    bags = np.sort(project.corpus.bags_in(split))
    carved = [bags[:0], *(run.outputs.bag_ids(Role.SELECTED) for run in runs)]
    if split == "dev" and not len(bags):
        return np.unique(np.concatenate(carved))
    return np.setdiff1d(bags, np.concatenate(carved)) if split == "train" else bags


def truth_for(
    project: Project,
    runs: Sequence[Run],
    split: str | None,
    against: Against,
    sentences: bool = False,
    include_seen: bool = False,
) -> Truth:
    """A split's labels, less what any of the runs learnt from unless `include_seen`.

    Gold truth covers the bags whose every sentence has gold labels.
    With `sentences`, a split that has gold labels only in part is scored sentence by sentence instead.
    """
    truth = _whole_split(project, runs, split, against, sentences)
    facts = truth.matrix[:, 1:].sum(1)
    kept, coverage = hold_out(
        project, runs, truth.split, truth.bags, facts, by_sentence=truth.by_sentence, include_seen=include_seen
    )
    dev = truth.dev
    if dev and not include_seen:
        dev = _for_threshold(project, runs, dev)
    return replace(truth.of(kept), dev=dev, coverage=coverage)


def _for_threshold(project: Project, runs: Sequence[Run], dev: Truth) -> Truth | None:
    """The dev bags that the runs selected on, which test leaves out; else those that they did not train on."""
    seen = np.bitwise_or.reduce([seen_rows(project, run, dev.bags, by_sentence=False) for run in runs])
    for chosen in (seen == Seen.SELECTED, seen == 0):
        if chosen.any():
            return dev.of(chosen)
    return None


def require_current(project: Project, run: Run) -> None:
    run.verify()
    if run.is_behind(project.corpus.summary().revision):
        raise BagwiseError(f"{run.name} has not been applied to the sentences imported since it was trained.")


def _whole_split(project: Project, runs: Sequence[Run], split: str | None, against: Against, sentences: bool) -> Truth:
    if split not in (None, *SPLITS) or against not in ("distant", "gold"):
        raise BagwiseError("The split must be train, dev or test, and the labels distant or gold.")
    summary = project.corpus.summary()
    split = split or default_split(project, runs)
    for run in runs:
        require_current(project, run)
    bags = bags_of(project, runs, split)
    if not len(bags):
        raise BagwiseError(f"The project has no {split} sentences to score.")
    relations = list(dict.fromkeys([*summary.relations, *(name for run in runs for name in run.relations)]))
    on_two_classes = [RELATED in run.relations for run in runs]
    if any(on_two_classes) and not all(on_two_classes):
        raise BagwiseError("A run on two classes cannot be scored beside one on all the relations.")
    if against == "gold":
        truth = _gold(project, split, relations, bags, sentences)
        if summary.is_by_sentence:
            truth = replace(truth, instances=Instances.of(truth.matrix, truth.relations))
    elif summary.is_by_sentence:
        truth = _by_row(project, split, relations, bags, sentences)
    else:
        dev_bags = bags_of(project, runs, "dev") if summary.documents else bags[:0]
        truth = _by_bag(project, split, relations, bags, dev_bags)
    return _in_two_classes(truth) if any(on_two_classes) else truth


def _by_bag(project: Project, split: str, relations: list[str], bags: np.ndarray, dev_bags: np.ndarray) -> Truth:
    last_bag = project.corpus.last_ids()[0]
    matrix = np.zeros((last_bag + 1, len(relations)), dtype=bool)
    for column, relation in enumerate(relations):
        matrix[project.corpus.match_label(relation).bags, column] = True
    dev = Truth("dev", "distant", relations, dev_bags, matrix[dev_bags]) if len(dev_bags) else None
    return Truth(split, "distant", relations, bags, matrix[bags], dev=dev)


def _by_row(project: Project, split: str, relations: list[str], bags: np.ndarray, by_sentence: bool) -> Truth:
    index = {name: number for number, name in enumerate(relations)}
    wanted = set(bags.tolist())
    labelled = [
        (id_ if by_sentence else bag, index[label])
        for id_, bag, label, _ in project.corpus.instances()
        if bag in wanted
    ]
    ids, labels = np.array(labelled).T
    ids, rows = np.unique(ids, return_inverse=True)
    matrix = np.zeros((len(ids), len(relations)), dtype=bool)
    matrix[rows, labels] = True
    instances = Instances(rows, labels, relations)
    return Truth(split, "distant", relations, ids, matrix, by_sentence=by_sentence, instances=instances)


def _in_two_classes(truth: Truth) -> Truth:
    names = [NA, RELATED]
    given = truth.instances
    is_na = truth.matrix[:, NA_COLUMN]
    is_related = truth.matrix[:, 1:].any(1)
    return replace(
        truth,
        relations=names,
        matrix=np.c_[is_na, is_related],
        instances=given and Instances(given.rows, given.labels.clip(max=1), names),
        dev=truth.dev and _in_two_classes(truth.dev),
    )


def require_facts(truth: Truth) -> Truth:
    if not truth.matrix[:, 1:].any():
        raise BagwiseError(
            f"No {truth.against} label of the {truth.split} split names a relation, so there is nothing to find."
        )
    return truth


def _gold(project: Project, split: str, relations: list[str], bags: np.ndarray, by_sentence: bool) -> Truth:
    labels = gold_labels(project)
    ids, owners = project.corpus.match_sentences(sorted(labels))
    in_split = np.isin(owners, bags)
    ids = ids[in_split]
    owners = owners[in_split]
    if not len(ids):
        raise NoGold(f"The {split} split has no gold labels. {NO_GOLD}")
    named = {name for id_ in ids.tolist() for name in labels[id_]}
    relations = list(dict.fromkeys([*relations, *sorted(named)]))
    matrix = np.array([[name in labels[id_] for name in relations] for id_ in ids.tolist()])
    touched, rows, counts = np.unique(owners, return_inverse=True, return_counts=True)
    whole = counts == project.corpus.bag_sizes(touched)
    if by_sentence and whole.sum() < len(bags):
        return Truth(split, "gold", relations, ids, matrix, by_sentence=True)
    if not whole.any():
        raise NoGold(f"No {split} bag has gold labels for all its sentences. {NO_GOLD}")
    by_bag = np.zeros((len(touched), len(relations)), dtype=bool)
    np.logical_or.at(by_bag, rows, matrix)
    return Truth(split, "gold", relations, touched[whole], by_bag[whole])
