"""Scoring a run against distant or gold labels, saying exactly what was scored."""

from collections import defaultdict
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from core.analysis.metrics import THRESHOLD, Metrics, held_out
from core.errors import BagwiseError
from core.outputs import Role, rows_of
from core.project import Project
from core.records import NA, SPLITS
from core.store.runs import Run

Against = Literal["distant", "gold"]


class Evaluation(Metrics, frozen=True):
    protocol: str
    run: str
    split: str
    against: Against
    scored: int
    """Bags, or sentences where the protocol says so."""
    notices: list[str]


class BeforeAndAfter(Struct, frozen=True):
    before: Evaluation
    after: Evaluation
    caveat: str


def evaluate(project: Project, run: Run, split: str | None = None, against: Against = "distant") -> Evaluation:
    """Without a split: test if the project has one, else the dev split that the run stopped on."""
    if split not in (None, *SPLITS) or against not in ("distant", "gold"):
        raise BagwiseError("The split must be train, dev or test, and the labels distant or gold.")
    summary, outputs = project.corpus.summary(), run.outputs
    if run.revision != summary.revision:
        raise BagwiseError(f"{run.name} has not been applied to the sentences imported since it was trained.")
    split = split or ("test" if "test" in summary.splits else "dev")
    selected = outputs.bags["role"] == Role.SELECTED
    chosen = outputs.bags["split"] == SPLITS.index(split)
    if split == "dev" and not chosen.any():
        chosen = selected
    elif split == "train":
        chosen &= ~selected
    if not chosen.any():
        raise BagwiseError(f"The project has no {split} sentences to evaluate on.")

    relations = list(dict.fromkeys([*run.relations, *project.relations()]))
    unit = "bags by entity pair"
    if against == "distant":
        truth = np.zeros((len(chosen), len(relations)), dtype=bool)
        for column, relation in enumerate(relations):
            truth[rows_of(outputs.bags, project.corpus.match_label(relation).bags), column] = True
        scores, truth = outputs.scores[chosen], truth[chosen]
    else:
        scores, truth, whole = _gold(project, run, chosen, relations)
        unit = unit if whole else "single sentences, since only some have gold labels"

    # A relation that the run does not know scores 0, so its facts count as missed.
    scores = np.pad(scores, ((0, 0), (0, len(relations) - len(run.relations))))
    columns = (np.arange(len(relations)) < len(run.relations)) | truth.any(0)
    metrics = held_out(scores[:, columns], truth[:, columns], relations.index(NA))
    if metrics is None:
        raise BagwiseError(f"No {against} label of the {split} split names a relation, so there is nothing to find.")
    protocol = (
        f"held-out on {split}, against {against} labels, over {unit}; AUC is the trapezoid area, "
        f"and micro and macro F1 are at threshold {THRESHOLD}"
    )
    return Evaluation(
        **asdict(metrics),
        protocol=protocol,
        run=run.name,
        split=split,
        against=against,
        scored=len(scores),
        notices=_notices(run, chosen, split),
    )


def _notices(run: Run, chosen: np.ndarray, split: str) -> list[str]:
    bags, notices = run.outputs.bags[chosen], []
    if split == "train":
        notices.append("The run was trained on these bags, so the scores are not held out.")
    elif (bags["role"] == Role.SELECTED).any():
        notices.append("The run's best epoch was chosen on these bags, so the scores are a little high.")
    if split != "train" and (leaked := int((bags["leaked"] & (bags["role"] != Role.SELECTED)).sum())):
        notices.append(f"{leaked:,} of these entity pairs were also trained or selected on, which inflates the scores.")
    return notices


def _gold(project: Project, run: Run, chosen: np.ndarray, relations: list[str]) -> tuple[np.ndarray, np.ndarray, bool]:
    """Scores and truth by bag if every sentence has gold labels, else by sentence; and which it was.

    Gold is the file's own and blind decisions. A decision made beside a suggestion never counts.
    """
    outputs, negatives = run.outputs, project.corpus.summary().negatives
    labels: dict[int, set[str]] = defaultdict(set)
    for sentence, gold in project.corpus.gold():
        labels[sentence].update(NA if label in negatives else label for label in gold)
    blind = {key: d.choice.labels for key, d in project.decisions.all().items() if d.mode == "blind"}
    for found in project.corpus.with_keys(blind):
        if (decided := blind[found.key]) is not None:
            labels[found.id] = set(decided)

    rows = rows_of(outputs.sentences, list(labels))
    truth = np.array([[name in found for name in relations] for found in labels.values()], dtype=bool)
    keep = np.flatnonzero(chosen[outputs.sentences["bag"][rows]])
    if len(keep) == 0:
        raise BagwiseError(
            "This split has no gold labels. They come from a file's anno_relation_list, or from blind decisions."
        )
    keep = keep[np.argsort(rows[keep])]
    rows, truth = rows[keep], truth[keep]
    if len(rows) < chosen[outputs.sentences["bag"]].sum():
        return outputs.probabilities[rows].astype(np.float32), truth, False
    by_bag = np.zeros((len(chosen), len(relations)), dtype=bool)
    np.logical_or.at(by_bag, outputs.sentences["bag"][rows], truth)
    return outputs.scores[chosen], by_bag[chosen], True


def before_and_after(project: Project, run: Run) -> BeforeAndAfter:
    """A retrained run beside its control, against gold labels if there are any."""
    control = project.runs.get(run.info.control or "")
    try:
        before, after = (evaluate(project, each, against="gold") for each in (control, run))
        caveat = "One seed each, so a small difference may be chance."
    except BagwiseError:
        before, after = (evaluate(project, each) for each in (control, run))
        caveat = (
            "There are no gold labels, so these scores are against the noisy distant ones. "
            "Good corrections can lower them."
        )
    return BeforeAndAfter(before, after, caveat)
