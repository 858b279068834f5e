"""Scoring one run, saying exactly what was scored."""

import numpy as np
from msgspec import Struct, field
from msgspec.structs import asdict, replace

from core.domain.errors import BagwiseError
from core.evaluation.held_out import hold_out
from core.evaluation.ign_f1 import ign_f1
from core.evaluation.truth import (
    FEWEST_GOLD,
    NO_GOLD,
    Against,
    NoGold,
    Truth,
    require_current,
    require_facts,
    truth_for,
)
from core.metrics import episodes
from core.metrics.bootstrap import AUC_ROW, interval, resample_metrics
from core.metrics.ranked import Metrics, Ranked
from core.runs.leaks import FEWEST_FACTS
from core.store.outputs import Role
from core.store.project import Project
from core.store.runs import Run

USUAL_EPISODES = [(5, 1), (5, 5), (10, 1), (10, 5)]


class Evaluation(Metrics, frozen=True):
    protocol: str
    run: str
    split: str
    against: Against
    scored: int
    """Bags, or sentences where the protocol says so."""
    notices: list[str]
    held_out: bool
    """Whether the run is known to have learnt from nothing that was scored."""
    left_out: int
    """Bags or sentences of the split that were not scored, because a run learnt from their pair or text."""
    ign_f1: float | None = None
    """For documents: micro F1 without credit for facts that the training documents state."""
    few_shot: dict[str, float] = field(default_factory=dict)
    """For a prototypical network: accuracy by ways and shots."""

    def figures(self) -> dict[str, float | None]:
        """The metrics that a person is shown."""
        if self.few_shot and self.auc is None:
            return {**self.few_shot}
        figures = self.named() | self.few_shot
        if self.ign_f1 is not None:
            figures["Ign F1"] = self.ign_f1
        return figures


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


def evaluate(
    project: Project,
    run: Run,
    split: str | None = None,
    against: Against = "distant",
    episode: tuple[int, int] | None = None,
    include_seen: bool = False,
) -> Evaluation:
    """`episode` is the ways and shots to try a prototypical network on, in place of the usual ones."""
    is_few_shot = "vectors" in run.outputs.extras
    sizes = [episode] if episode else USUAL_EPISODES
    if episode and not is_few_shot:
        raise BagwiseError(f"{run.name} is no prototypical network, so it has no ways and shots. Train `proto`.")
    if is_few_shot and against == "distant" and split != "train":
        require_current(project, run)
        relations = _unseen_relations(project, run, split)
        if len(relations) > 1:
            return _on_relations(project, run, split or "test", relations, sizes=sizes, include_seen=include_seen)
    truth = truth_for(
        project, [run], split, against, sentences=run.outputs.has_probabilities, include_seen=include_seen
    )
    require_facts(truth)
    ranked = truth.ranked(run)
    evaluation = evaluation_of(run, truth, ranked)
    if is_few_shot:
        ids = run.outputs.item_ids(truth.by_sentence)
        items = run.outputs.items[np.isin(ids, truth.bags)]
        return replace(evaluation, few_shot=_few_shot(run, items, sizes))
    if project.corpus.summary().documents and evaluation.micro_f1 is not None and not truth.by_sentence:
        return replace(evaluation, ign_f1=ign_f1(project, run, truth, ranked))
    return evaluation


def _few_shot(run: Run, items: np.ndarray, sizes: list[tuple[int, int]]) -> dict[str, float]:
    vectors = run.outputs.extras["vectors"][items["sentence"]]
    accuracies = {
        f"{ways}-way {shots}-shot": episodes.accuracy(vectors, items["label"], ways, shots) for ways, shots in sizes
    }
    return {name: accuracy for name, accuracy in accuracies.items() if accuracy is not None}


def _relations_named(run: Run, labels: np.ndarray) -> set[str]:
    return {run.relations[label] for label in np.unique(labels).tolist()}


def _unseen_relations(project: Project, run: Run, split: str | None) -> list[int]:
    """Dev has the relations that the run was only selected on, and test those that it never learnt from."""
    first = run.first_outputs
    roles: np.ndarray = first.bags["role"][first.item_bags]
    first_labels: np.ndarray = first.items["label"]
    trained = _relations_named(run, first_labels[roles == Role.TRAINED])
    selected = _relations_named(run, first_labels[roles == Role.SELECTED])
    renames = project.decisions.renames()
    trained |= {renames.get(name, name) for choice in run.decisions().values() for name in choice.relations}
    labels: np.ndarray = run.outputs.items["label"]
    present = _relations_named(run, labels[labels > 0])
    unseen = present & selected if split == "dev" else present - selected
    return sorted(map(run.relations.index, unseen - trained))


def _on_relations(
    project: Project, run: Run, split: str, relations: list[int], sizes: list[tuple[int, int]], include_seen: bool
) -> Evaluation:
    chosen: np.ndarray = np.isin(run.outputs.items["label"], relations)
    items = run.outputs.items[chosen]
    ids = run.outputs.item_ids(by_sentence=True)[chosen]
    kept, coverage = hold_out(
        project, [run], split, ids, np.ones(len(ids), dtype=int), by_sentence=True, include_seen=include_seen
    )
    items = items[kept]
    count = len(np.unique(items["label"]))
    accuracies = _few_shot(run, items, sizes)
    if not accuracies and sizes is USUAL_EPISODES and count > 1:
        fewest = min(ways for ways, _ in sizes)
        accuracies = _few_shot(run, items, [(count, shots) for ways, shots in sizes if ways == fewest])
    if not accuracies:
        raise BagwiseError(f"Only {count} relations are held out, too few or too small for such episodes.")
    size, accuracy = next(iter(accuracies.items()))
    protocol = (
        f"{episodes.EPISODES:,} episodes with {episodes.QUERIES} queries a relation, seed {episodes.SEED}, on "
        f"{count} relations that training never saw ({coverage.description}); accuracy is {size}"
    )
    return Evaluation(
        auc=None,
        average_precision=None,
        max_f1=None,
        p_at={},
        micro_f1=None,
        macro_f1=None,
        accuracy=accuracy,
        facts=len(items),
        protocol=protocol,
        run=run.name,
        split=split,
        against="distant",
        scored=len(items),
        notices=list(coverage.notices),
        held_out=coverage.is_held_out,
        left_out=coverage.left_out,
        few_shot=accuracies,
    )


def evaluation_of(run: Run, truth: Truth, ranked: Ranked) -> Evaluation:
    notices = truth.notices(run, ranked.scores)
    if ranked.top_only:
        notices.append(
            f"{run.name} holds only its top {len(ranked.order):,} predictions, so some metrics are unavailable."
        )
    elif not ranked.has_threshold and not truth.instances:
        notices.append(f"{run.name}'s scores are not probabilities, so metrics at a threshold are unavailable.")
    return Evaluation(
        **asdict(ranked.metrics()),
        protocol=f"{truth.protocol}; AUC is the trapezoid area, and {truth.counting}",
        run=run.name,
        split=truth.split,
        against=truth.against,
        scored=len(truth.bags),
        notices=notices,
        held_out=truth.coverage.is_held_out,
        left_out=truth.coverage.left_out,
    )


def before_and_after(project: Project, run: Run) -> BeforeAndAfter:
    """A retrained run beside its control, against gold labels of entity pairs that neither was trained on.

    Never against distant labels: good corrections can lower that score.
    """
    control = project.runs.get(run.info.control or "")
    runs = [control, run]
    try:
        truth = truth_for(project, runs, None, "gold", sentences=True)
    except NoGold:
        raise NoGold(f"Before and after needs gold labels of held-out pairs, and there are none. {NO_GOLD}") from None
    if truth.split == "train":
        raise NoGold(f"Before and after needs a dev or test split with gold labels. {NO_GOLD}")
    facts = truth.matrix[:, 1:].sum()
    if facts < FEWEST_FACTS or len(truth.bags) < FEWEST_GOLD:
        raise NoGold(
            f"Before and after needs {FEWEST_GOLD} gold labels of pairs that training never saw, {FEWEST_FACTS} of "
            f"them with a relation; there are {len(truth.bags)} and {facts}. {NO_GOLD}"
        )
    ranked = [truth.ranked(each) for each in runs]
    before = evaluation_of(control, truth, ranked[0])
    after = evaluation_of(run, truth, ranked[1])
    gain = (after.auc or 0) - (before.auc or 0)
    areas_before, areas_after = resample_metrics(ranked)[:, AUC_ROW]
    return BeforeAndAfter(
        before=before,
        after=after,
        gain=gain,
        interval=interval(gain, areas_after - areas_before),
        unit="sentences" if truth.by_sentence else "bags",
        is_soft=bool(run.info.decisions and run.info.settings.soft_weight),
    )
