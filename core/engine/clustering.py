"""DCRE's label generator: deep embedded clustering (Xie et al. 2016) in relation space."""

import warnings
from typing import NamedTuple

import numpy as np
import torch
from scipy.cluster.vq import kmeans2
from torch import Tensor, nn
from torch.nn import functional as F

from core.metrics.segments import Groups

MOST_PER_LABEL = 2000
FEWEST_PER_LABEL = 50
MAX_PASSES = 20
SETTLED = 0.001
BATCH = 256


class Clustering(NamedTuple):
    weight: Tensor
    """With `bias`, a private copy of the classifier that projects sentence vectors."""
    bias: Tensor
    centres: Tensor
    relations: Tensor
    """Each cluster's relation, or -1 where no valid sentence fell into it."""

    def memberships(self, vectors: Tensor) -> Tensor:
        """[sentence, cluster]: Student's t similarity, normalised over the clusters."""
        points = F.linear(vectors, self.weight, self.bias)
        squared = points.square().sum(1, keepdim=True) - 2 * points @ self.centres.t() + self.centres.square().sum(1)
        return F.normalize(1 / (1 + squared.clamp(min=0)), p=1, dim=1)


def sharpened(memberships: Tensor) -> Tensor:
    """The target distribution, which favours sure assignments and discounts large clusters."""
    return F.normalize(memberships.square() / memberships.sum(0), p=1, dim=1)


def resample(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Positions in `labels`, with common labels cut down and rare ones repeated."""
    groups = Groups.by(labels)
    return np.concatenate(
        [
            np.resize(rng.permutation(members), np.clip(len(members), FEWEST_PER_LABEL, MOST_PER_LABEL))
            for members in np.split(groups.members, groups.offsets[1:-1])
        ]
    )


def fit_clustering(
    vectors: Tensor, valid_labels: np.ndarray, count: int, classifier: nn.Linear, rate: float, rng: np.random.Generator
) -> Clustering:
    """Cluster the vectors and name each cluster after most of its valid sentences.

    `valid_labels` is -1 for a noisy sentence. The encoder and the classifier do not change.
    """
    weight = classifier.weight.detach().clone()
    bias = classifier.bias.detach().clone()
    points = F.linear(vectors, weight, bias).cpu().numpy()
    count = min(count, len(np.unique(points.sum(1))))
    with warnings.catch_warnings(action="ignore"):  # a cluster may empty; it then names no relation
        seeds, _ = kmeans2(points, count, minit="++", rng=rng)
    clustering = Clustering(weight, bias, torch.from_numpy(seeds).to(vectors), torch.zeros(0))
    assigned = _refine(clustering, vectors, rate, rng).cpu().numpy()

    votes = np.zeros((count, classifier.out_features), dtype=np.int64)
    np.add.at(votes, (assigned[valid_labels >= 0], valid_labels[valid_labels >= 0]), 1)
    relations = np.where(votes.any(1), votes.argmax(1), -1)
    return clustering._replace(relations=torch.from_numpy(relations).to(vectors.device))


def _refine(clustering: Clustering, vectors: Tensor, rate: float, rng: np.random.Generator) -> Tensor:
    """Descend KL(target ‖ memberships) in place until the assignments settle, and return them."""
    learnt = clustering.weight, clustering.bias, clustering.centres
    memberships = clustering.memberships(vectors)
    for _ in range(MAX_PASSES):
        target = sharpened(memberships)
        before = memberships.argmax(1)
        for rows in torch.from_numpy(rng.permutation(len(vectors))).to(vectors.device).split(BATCH):
            weight, bias, centres = (tensor.detach().requires_grad_() for tensor in learnt)
            current = Clustering(weight, bias, centres, clustering.relations).memberships(vectors[rows])
            loss = F.kl_div(current.log(), target[rows], reduction="batchmean")
            for tensor, gradient in zip(learnt, torch.autograd.grad(loss, [weight, bias, centres])):
                tensor.sub_(gradient, alpha=rate)
        memberships = clustering.memberships(vectors)
        if (memberships.argmax(1) != before).float().mean() < SETTLED:
            break
    return memberships.argmax(1)


def generate(clusterings: list[Clustering], vectors: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Each sentence's generated relation (or -1) and its confidence.

    Each clustering votes for its nearest cluster's relation; the winners' memberships are averaged.
    """
    nearest = [clustering.memberships(vectors).max(1) for clustering in clusterings]
    votes = torch.stack([each.relations[best.indices] for each, best in zip(clusterings, nearest)], 1)
    confidences = torch.stack([best.values for best in nearest], 1)
    agree = (votes[:, :, None] == votes[:, None, :]) & (votes[:, None, :] >= 0)
    support = agree.sum(2)
    mean = (agree * confidences[:, None, :]).sum(2) / support.clamp(min=1)
    winner = (support + mean / 2).argmax(1, keepdim=True)
    return votes.gather(1, winner)[:, 0].cpu().numpy(), mean.gather(1, winner)[:, 0].cpu().numpy()
