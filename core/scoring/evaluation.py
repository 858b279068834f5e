"""Scoring one run, saying exactly what was scored."""

import numpy as np
from msgspec import Struct, field
from msgspec.structs import asdict, replace

from core.analysis import episodes
from core.analysis.bootstrap import interval, resample_metrics
from core.analysis.metrics import Metrics, Ranked
from core.errors import BagwiseError
from core.models.outputs import Role
from core.project import Project
from core.scoring.ignoring import ign_f1
from core.scoring.truth import FEWEST_GOLD, NO_GOLD, Against, NoGold, Truth, require_facts, truth_for
from core.store.runs import Run

FEWEST_FACTS = 5
USUAL_EPISODES = [(5, 1), (5, 5), (10, 1), (10, 5)]


class Evaluation(Metrics, frozen=True):
    protocol: str
    run: str
    split: str
    against: Against
    scored: int
    """Bags, or sentences where the protocol says so."""
    notices: list[str]
    ign_f1: float | None = None
    """For documents: micro F1 without credit for facts that the training documents state."""
    few_shot: dict[str, float] = field(default_factory=dict)
    """For a prototypical network: accuracy by ways and shots."""

    def figures(self) -> dict[str, float | None]:
        """The metrics that a person is shown."""
        if self.few_shot and self.auc is None:
            return {**self.few_shot}
        return self.named() | self.few_shot | ({} if self.ign_f1 is None else {"Ign F1": self.ign_f1})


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
) -> Evaluation:
    """`episode` is the ways and shots to try a prototypical network on, in place of the usual ones."""
    is_few_shot, sizes = "vectors" in run.outputs.extras, [episode] if episode else USUAL_EPISODES
    if episode and not is_few_shot:
        raise BagwiseError(f"{run.name} is no prototypical network, so it has no ways and shots. Train `proto`.")
    if is_few_shot and against == "distant" and (unseen := _on_unseen_relations(run, split, sizes)):
        return unseen
    truth = require_facts(truth_for(project, [run], split, against, sentences=run.outputs.has_probabilities))
    found = evaluation_of(run, truth, ranked := truth.ranked(run))
    if is_few_shot:
        bags = np.isin(np.arange(len(run.outputs.bags)), truth.bag_rows(run))
        return replace(found, few_shot=_few_shot(run, bags[run.outputs.item_bags], sizes))
    if project.corpus.summary().documents and found.micro_f1 is not None and not truth.by_sentence:
        return replace(found, ign_f1=ign_f1(project, run, truth, ranked))
    return found


def _few_shot(run: Run, chosen: np.ndarray, sizes: list[tuple[int, int]]) -> dict[str, float]:
    items = run.outputs.items[chosen]
    vectors = run.outputs.extras["vectors"][items["sentence"]]
    found = {
        f"{ways}-way {shots}-shot": episodes.accuracy(vectors, items["label"], ways, shots) for ways, shots in sizes
    }
    return {name: accuracy for name, accuracy in found.items() if accuracy is not None}


def _on_unseen_relations(run: Run, split: str | None, sizes: list[tuple[int, int]]) -> Evaluation | None:
    """Test holds the relations that the run was neither trained nor selected on."""
    labels, roles = run.outputs.items["label"], run.outputs.bags["role"][run.outputs.item_bags]
    relations = np.setdiff1d(labels[labels > 0], labels[roles == Role.TRAINED])
    selected = labels[roles == Role.SELECTED]
    relations = np.intersect1d(relations, selected) if split == "dev" else np.setdiff1d(relations, selected)
    chosen = np.isin(labels, relations)
    if split == "train" or len(relations) < 2:
        return None
    most = min(ways for ways, _ in sizes)
    if not (found := _few_shot(run, chosen, sizes)) and sizes is USUAL_EPISODES:
        found = _few_shot(run, chosen, [(len(relations), shots) for ways, shots in sizes if ways == most])
    if not found:
        raise BagwiseError(f"Only {len(relations)} relations are held out, too few or too small for such episodes.")
    protocol = (
        f"{episodes.EPISODES:,} episodes with {episodes.QUERIES} queries a relation, seed {episodes.SEED}, on "
        f"{len(relations)} relations that training never saw; accuracy is {next(iter(found))}"
    )
    count, accuracy = int(chosen.sum()), next(iter(found.values()))
    return Evaluation(
        None,
        None,
        None,
        {},
        None,
        None,
        accuracy,
        count,
        protocol,
        run.name,
        split or "test",
        "distant",
        count,
        [],
        None,
        found,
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
    seen = np.zeros(len(truth.bags), dtype=bool)
    for each in runs:
        bags = each.outputs.bags[truth.bag_rows(each)]
        seen |= bags["role"] == Role.TRAINED
        seen |= bags["leaked"]
    truth = truth.of(~seen)
    if (facts := truth.matrix[:, 1:].sum()) < FEWEST_FACTS or len(truth.bags) < FEWEST_GOLD:
        raise NoGold(
            f"Before and after needs {FEWEST_GOLD} gold labels of pairs that training never saw, {FEWEST_FACTS} of "
            f"them with a relation; there are {len(truth.bags)} and {facts}. {NO_GOLD}"
        )
    ranked = [truth.ranked(each) for each in runs]
    before, after = (evaluation_of(each, truth, found) for each, found in zip(runs, ranked))
    gain, areas = (after.auc or 0) - (before.auc or 0), resample_metrics(ranked)[:, 0]
    unit, is_soft = (
        "sentences" if truth.by_sentence else "bags",
        bool(run.info.decisions and run.info.settings.soft_weight),
    )
    return BeforeAndAfter(before, after, gain, interval(gain, areas[1] - areas[0]), unit, is_soft)
