"""Scoring one run, saying exactly what was scored."""

from dataclasses import replace

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from core.analysis.bootstrap import interval, resample_metrics
from core.analysis.metrics import THRESHOLD, Metrics, Ranked
from core.outputs import Role
from core.project import Project
from core.store.runs import Run
from core.truth import FEWEST_GOLD, NO_GOLD, Against, NoGold, Truth, require_facts, truth_for

FEWEST_FACTS = 5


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
    gain: float
    """In AUC."""
    interval: tuple[float, float]
    """95%, from a paired bootstrap. It does not cover the luck of the one seed."""
    unit: str
    is_soft: bool
    """Whether the gain includes the learner's weights on undecided sentences, which the control lacks."""


def evaluate(project: Project, run: Run, split: str | None = None, against: Against = "distant") -> Evaluation:
    truth = require_facts(truth_for(project, [run], split, against, sentences=run.outputs.has_probabilities))
    return evaluation_of(run, truth, Ranked(truth.scores(run), truth.matrix))


def evaluation_of(run: Run, truth: Truth, ranked: Ranked) -> Evaluation:
    notices = truth.notices(run, ranked.scores)
    if ranked.top_only:
        notices.append(
            f"{run.name} holds only its top {len(ranked.order):,} predictions, so some metrics are unavailable."
        )
    elif not ranked.has_threshold:
        notices.append(f"{run.name}'s scores are not probabilities, so metrics at a threshold are unavailable.")
    return Evaluation(
        **asdict(ranked.metrics()),
        protocol=f"{truth.protocol}; AUC is the trapezoid area, and micro and macro F1 are at threshold {THRESHOLD}",
        run=run.name,
        split=truth.split,
        against=truth.against,
        scored=len(truth.bags),
        notices=notices,
    )


def before_and_after(project: Project, run: Run) -> BeforeAndAfter:
    """A retrained run beside its control, against gold labels of entity pairs that neither was trained on.

    Never against distant labels: good corrections can lower that score.
    """
    runs = [project.runs.get(run.info.control or ""), run]
    try:
        truth = truth_for(project, runs, None, "gold", sentences=True)
    except NoGold:
        raise NoGold(f"Before and after needs gold labels of held-out pairs, and there are none. {NO_GOLD}") from None
    bags = [each.outputs.bags[truth.bag_rows(each)] for each in runs]
    unseen = ~np.any([(each["role"] == Role.TRAINED) | each["leaked"] for each in bags], axis=0)
    truth = replace(truth, bags=truth.bags[unseen], matrix=truth.matrix[unseen])
    if (facts := truth.matrix[:, 1:].sum()) < FEWEST_FACTS or len(truth.bags) < FEWEST_GOLD:
        raise NoGold(
            f"Before and after needs {FEWEST_GOLD} gold labels of pairs that training never saw, {FEWEST_FACTS} of "
            f"them with a relation; there are {len(truth.bags)} and {facts}. {NO_GOLD}"
        )
    ranked = [Ranked(truth.scores(each), truth.matrix) for each in runs]
    before, after = (evaluation_of(each, truth, found) for each, found in zip(runs, ranked))
    gain, areas = (after.auc or 0) - (before.auc or 0), resample_metrics(ranked)[:, 0]
    unit, is_soft = (
        "sentences" if truth.by_sentence else "bags",
        bool(run.info.decisions and run.info.settings.soft_weight),
    )
    return BeforeAndAfter(before, after, gain, interval(gain, areas[1] - areas[0]), unit, is_soft)
