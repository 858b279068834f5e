"""Prototypical networks (Snell et al. 2017), trained on episodes as in FewRel."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from core.domain.errors import BagwiseError
from core.engine.objectives.bags import BagObjective, Stage
from core.metrics import episodes
from core.metrics.segments import Groups
from core.runs.dataset import Examples

QUERIES = 3
DEV_EPISODES = 500
MOST_PER_RELATION = 200
NEVER = -1e4


class Prototypes(BagObjective):
    def steps(self, examples: Examples, rng: np.random.Generator) -> list[Examples]:
        settings = self.settings
        sure = np.flatnonzero(examples.weights >= 0.5)
        classes = episodes.usable(examples.labels[sure], settings.shots)
        if len(classes) < 2:
            raise BagwiseError(f"Episodes need two relations with over {settings.shots} training sentences each.")
        drawn = (episodes.draw(classes, settings.ways, settings.shots, QUERIES, rng) for _ in range(settings.episodes))
        chosen = (sure[each.ravel()] for each in drawn)
        return [Examples(examples.bags.take(each), examples.labels[each], examples.weights[each]) for each in chosen]

    def loss(self, stage: Stage, step: Examples) -> Tensor:
        vectors, penalty = self.model.encoder.learn(self.inputs.batch(step.bags.members))
        by_relation = vectors.view(-1, self.settings.shots + QUERIES, vectors.shape[1])
        support, queries = by_relation.split([self.settings.shots, QUERIES], 1)
        logits = F.linear(queries.flatten(0, 1), *_as_linear(support.mean(1)))
        return penalty + F.cross_entropy(logits, torch.arange(len(logits), device=logits.device) // QUERIES)

    def _encoded(self, sentences: np.ndarray, labels: np.ndarray) -> tuple[Tensor, np.ndarray]:
        rows = Groups.by(labels).sample(MOST_PER_RELATION, np.random.default_rng(0)).members
        return torch.cat(list(self.model.encode(self.inputs, sentences[rows]))), labels[rows]

    def dev_scores(self) -> tuple[None, float | None]:
        """One-shot accuracy, with as many ways as dev allows."""
        dev = self.plan.dev
        if len(dev.members) == 0:
            return None, None
        vectors, labels = self._encoded(dev.members, np.repeat(self.plan.dev_truth.argmax(1), dev.sizes))
        ways = min(self.settings.ways, len(episodes.usable(labels, 1)))
        return None, episodes.accuracy(vectors.cpu().numpy(), labels, ways, 1, DEV_EPISODES)

    @torch.no_grad()
    def finish(self) -> None:
        """Make the classifier choose the nearest prototype of the relations that training saw, NA among them."""
        examples, _ = self.bags(np.random.default_rng(0))
        classifier = self.model.classifier
        sure = examples.weights >= 0.5
        vectors, labels = self._encoded(examples.bags.members[sure], examples.labels[sure])
        seen, counts = np.unique(labels, return_counts=True)
        means = self.model.segments(counts).sum(vectors) / self.model.hardware.tensor(counts)[:, None]
        classifier.weight.zero_()
        classifier.bias.fill_(NEVER)
        classifier.weight[seen.tolist()], classifier.bias[seen.tolist()] = _as_linear(means)


def _as_linear(prototypes: Tensor) -> tuple[Tensor, Tensor]:
    """Negative squared distances, scaled by the root of the size, less the query's own part that softmax ignores."""
    scale = prototypes.shape[1] ** -0.5
    return 2 * scale * prototypes, -scale * prototypes.square().sum(1)
