"""What a model learns from. An objective is a list of stages, each of which supplies every epoch's examples."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from torch import Tensor
from torch.nn import functional as F

from core.engine.aggregators import Aggregator
from core.engine.clustering import Clustering
from core.engine.encoding.base import Inputs
from core.engine.model import Model
from core.metrics.ranked import held_out
from core.metrics.segments import Groups, chunks
from core.runs.dataset import Examples
from core.runs.plan import Plan

NEGATIVE = 0
"""NA's place among a run's relations."""
MIN_STEPS = 20
MIN_BATCH = 8
"""A small corpus gets smaller batches, so that an epoch has enough steps for patience to mean something."""
JITTER = 0.15
"""How far lengths are blurred before sorting, so that a batch's companions change from epoch to epoch."""


class Stage(NamedTuple):
    name: str
    aggregator: Aggregator
    examples: Callable[[np.random.Generator], tuple[Examples, dict[str, int]]]
    """An epoch's examples, and counts to report."""
    last_epoch: int


class BagObjective:
    """Cross-entropy on each bag's distant label, beside that of each decided sentence."""

    def __init__(self, model: Model, inputs: Inputs, plan: Plan) -> None:
        self.model = model
        self.inputs = inputs
        self.plan = plan
        self.settings = model.settings

    def stages(self) -> list[Stage]:
        return [Stage("training", self.model.aggregator, self.bags, self.settings.epochs)]

    def bags(self, rng: np.random.Generator) -> tuple[Examples, dict[str, int]]:
        distant = self.plan.distant
        if self.model.traits.aggregator.splits_bags:
            labels = np.repeat(distant.labels, distant.bags.sizes)
            weights = np.repeat(distant.weights, distant.bags.sizes)
            distant = Examples.singles(distant.bags.members, labels, weights)
        return distant.plus(self.plan.decided).plus(self.plan.soft), {}

    def steps(self, examples: Examples, rng: np.random.Generator) -> list[Examples]:
        """An epoch's batches, weighted so that their mean loss is that of one training bag."""
        if self.settings.bag_size:
            examples = examples._replace(bags=examples.bags.sample(self.settings.bag_size, rng))
        batches = self.batches(examples.bags, rng)
        distant = self.plan.distant
        count = len(distant.bags.members if self.model.traits.aggregator.splits_bags else distant.labels)
        weights = (examples.weights * len(batches) / (count + len(self.plan.decided.labels))).astype(np.float32)
        weights[examples.labels == NEGATIVE] *= self.settings.negative_weight
        return [Examples(examples.bags.take(each), examples.labels[each], weights[each]) for each in batches]

    def batches(self, bags: Groups, rng: np.random.Generator) -> list[np.ndarray]:
        count = len(bags.sizes)
        size = min(self.settings.batch_size, max(count // MIN_STEPS, MIN_BATCH))
        groups = self.groups(bags)
        if groups is not None:
            shuffled = Groups.by(rng.permutation(groups.max() + 1)[groups])
            return [shuffled.take(np.arange(part.start, part.stop)).members for part in chunks(shuffled.sizes, size)]
        if not self.model.encoder.pads:
            return np.array_split(rng.permutation(count), math.ceil(count / size))
        longest = np.maximum.reduceat(self.inputs.sizes[bags.members], bags.offsets[:-1])
        by_length = np.argsort(longest * rng.uniform(1, 1 + JITTER, count))
        batches = np.array_split(by_length, math.ceil(count / size))
        return [batches[number] for number in rng.permutation(len(batches))]

    def groups(self, bags: Groups) -> np.ndarray | None:
        """Numbers that are equal for bags which belong in one batch."""
        return None if self.inputs.groups is None else self.inputs.groups[bags.firsts]

    def loss(self, stage: Stage, step: Examples) -> Tensor:
        model = self.model
        labels = self.model.hardware.tensor(step.labels)
        vectors, penalty = model.encoder.learn(self.inputs.batch(step.bags.members))
        logits = stage.aggregator.train_logits(model.read(vectors), model.segments(step.bags.sizes), labels)
        return F.cross_entropy(logits, labels, reduction="none") @ model.hardware.tensor(step.weights) + penalty

    def dev_scores(self) -> tuple[float | None, float | None]:
        """The AUC on dev, or else an accuracy."""
        if len(self.plan.dev.members) == 0:
            return None, None
        metrics = held_out(self.model.score(self.inputs, self.plan.dev), self.plan.dev_truth)
        return metrics.auc if metrics else None, None

    def begin(self) -> None:
        """Whatever is to do to a new model before it trains."""

    def finish(self) -> None:
        """Whatever is left to do to the model once it has its best weights."""

    def label_generator(self, rng: np.random.Generator) -> list[Clustering]:
        """The clusterings to keep with the trained model; none, unless the objective generates labels."""
        return []
