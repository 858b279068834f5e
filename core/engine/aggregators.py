"""From a bag's sentences to the bag's prediction.

The classifier is linear, so mixing sentence logits equals classifying the mixed sentence vectors.
Aggregators therefore work on logits, which are many times smaller.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from core.config.settings import Settings
from core.config.traits import AGGREGATOR_TRAITS, OBJECTIVE_TRAITS
from core.engine.implementations import Implementations, import_class
from core.engine.ops import Segments


class Readings(NamedTuple):
    """What the model makes of each sentence alone; both are [sentence, relation]."""

    logits: Tensor
    relevance: Tensor
    """The logits of attention."""


class Aggregator(nn.Module, ABC):
    @classmethod
    def create(cls, size: int, settings: Settings) -> Self:
        """An untrained one, for sentence vectors of this size."""
        return cls()

    def queries(self, relations: Tensor) -> Tensor | None:
        """[relation, size] vectors that measure relevance, if they differ from the classifier's rows."""
        return None

    def relevance(self, vectors: Tensor) -> Tensor | None:
        """[sentence, 1], if relevance is the same for every relation."""
        return None

    def probabilities(self, logits: Tensor) -> Tensor:
        """Of each sentence alone."""
        return logits.softmax(1)

    @abstractmethod
    def train_logits(self, readings: Readings, bags: Segments, labels: Tensor) -> Tensor:
        """[bag, relation] logits of bags whose labels are known."""

    @abstractmethod
    def scores(self, readings: Readings, bags: Segments) -> Tensor:
        """[bag, relation] scores, without the labels. They need not sum to one."""

    def attention(self, readings: Readings, bags: Segments) -> Tensor | None:
        """[sentence, relation] weights that sum to one over each bag, if this aggregator has any."""
        return None


class Average(Aggregator):
    def train_logits(self, readings: Readings, bags: Segments, labels: Tensor | None = None) -> Tensor:
        return bags.sum(readings.logits) / bags.sizes[:, None]

    def scores(self, readings: Readings, bags: Segments) -> Tensor:
        return self.train_logits(readings, bags).softmax(1)


class AtLeastOne(Aggregator):
    """Zeng et al. 2015: a bag is as good as its best sentence."""

    def train_logits(self, readings: Readings, bags: Segments, labels: Tensor) -> Tensor:
        fit = readings.logits.detach().log_softmax(1).gather(1, bags.spread(labels)[:, None])
        rows = torch.arange(len(fit), device=fit.device)[:, None]
        best = torch.where(fit == bags.spread(bags.max(fit)), rows, 0)
        return readings.logits[torch.zeros_like(labels).scatter_reduce_(0, bags.group, best[:, 0], "amax")]

    def scores(self, readings: Readings, bags: Segments) -> Tensor:
        return bags.max(self.probabilities(readings.logits))


class Independent(AtLeastOne):
    """A sigmoid for each relation against NA, so that any number may hold. NA has the probability of none."""

    def probabilities(self, logits: Tensor) -> Tensor:
        positive = (logits[:, 1:] - logits[:, :1]).sigmoid()
        return torch.cat([(1 - positive).prod(1, keepdim=True), positive], 1)


class Attention(Aggregator):
    """Lin et al. 2016: each relation weighs the sentences. Without `size`, the diagonal stays the identity."""

    def __init__(self, size: int | None = None) -> None:
        super().__init__()
        self.diagonal = None if size is None else nn.Parameter(torch.ones(size))

    @classmethod
    def create(cls, size: int, settings: Settings) -> Self:
        """DCRE's relation matrix is the classifier itself, so it has no diagonal."""
        return cls(None if OBJECTIVE_TRAITS[settings.objective].detects_noise else size)

    def queries(self, relations: Tensor) -> Tensor | None:
        return None if self.diagonal is None else relations * self.diagonal

    def train_logits(self, readings: Readings, bags: Segments, labels: Tensor) -> Tensor:
        weights = bags.softmax(readings.relevance.gather(1, bags.spread(labels)[:, None]))
        return bags.sum(weights * readings.logits)

    def scores(self, readings: Readings, bags: Segments) -> Tensor:
        """Only a bag of several sentences has anything to weigh, and on large corpora most have one."""
        scores = readings.logits[bags.starts].softmax(1)
        several = bags.sizes > 1
        if several.any():
            rows, chosen = bags.take(several)
            scores[several] = self._mixed(Readings(readings.logits[rows], readings.relevance[rows]), chosen)
        return scores

    def _mixed(self, readings: Readings, bags: Segments) -> Tensor:
        sentences, relations = readings.logits.shape
        device = readings.logits.device
        # One weighted sum for each relation and bag, with no [sentence, relation, relation] tensor.
        starts = bags.starts + torch.arange(relations, device=device)[:, None] * sentences
        logits = F.embedding_bag(
            torch.arange(sentences, device=device).repeat(relations),
            readings.logits,
            starts.view(-1),
            mode="sum",
            per_sample_weights=self.attention(readings, bags).t().reshape(-1),
        )
        return logits.softmax(1).view(relations, -1, relations).diagonal(dim1=0, dim2=2)

    def attention(self, readings: Readings, bags: Segments) -> Tensor:
        return bags.softmax(readings.relevance)


class Query(Attention):
    """Vashishth et al. 2018: one learned query weighs the sentences, whatever the relation."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.query = nn.Parameter(torch.zeros(size, 1))

    @classmethod
    def create(cls, size: int, settings: Settings) -> Self:
        return cls(size)

    def relevance(self, vectors: Tensor) -> Tensor:
        return vectors.tanh() @ self.query


AGGREGATORS = Implementations[Aggregator](AGGREGATOR_TRAITS, Aggregator)
"""By the name that the `aggregator` setting uses."""


def make_aggregator(settings: Settings, size: int) -> Aggregator:
    imposed = OBJECTIVE_TRAITS[settings.objective].aggregator
    kind: type[Aggregator]
    if imposed:
        kind = import_class(imposed, Aggregator, OBJECTIVE_TRAITS, settings.objective)
    else:
        kind = AGGREGATORS[settings.aggregator]
    return kind.create(size, settings)
