"""DCRE: detecting noisy sentences, relabelling them by clustering, and learning from both kinds."""

import numpy as np
import torch

from core.engine.aggregators import Attention
from core.engine.clustering import Clustering, fit_clustering, generate, resample
from core.engine.objectives.bags import NEGATIVE, BagObjective, Stage
from core.metrics.noise import Status, detect
from core.runs.dataset import Examples


class DCRE(BagObjective):
    """Shang et al. 2020: pre-train with attention; then each epoch detect noise, relabel it and learn."""

    def stages(self) -> list[Stage]:
        total = self.settings.epochs
        attention = Attention()
        return [
            Stage("pre-training", attention, self.bags, max(total // 2, 1)),
            Stage("relabelling", attention, self.relabelled, total),
        ]

    def relabelled(self, rng: np.random.Generator) -> tuple[Examples, dict[str, int]]:
        """The scaled loss: valid sentences at weight 1, and relabelled ones at λ times their confidence."""
        sentences, labels, status = self._detect()
        valid = status == Status.VALID
        noisy = np.flatnonzero((status == Status.NOISY) & ~np.isin(sentences, self.plan.decided.bags.members))
        generated = np.full(len(noisy), -1)
        confidence = np.zeros(len(noisy))
        clusterings = self._cluster(sentences, labels, status, rng) if len(noisy) else []
        if clusterings:
            parts = [generate(clusterings, vectors) for vectors in self.model.encode(self.inputs, sentences[noisy])]
            generated, confidence = map(np.concatenate, zip(*parts))
        changed = (generated > NEGATIVE) & (generated != labels[noisy])
        weights = self.settings.relabel_weight * confidence
        used = changed & (weights > 0)
        kept = Examples.singles(sentences[valid], labels[valid], self.plan.trust[valid])
        relabelled = Examples.singles(sentences[noisy[used]], generated[used], weights[used])
        counts = {
            "valid": int(valid.sum()),
            "noisy": len(noisy),
            "relabelled": int(changed.sum()),
            "removed": int((generated == NEGATIVE).sum()),
        }
        return kept.plus(relabelled).plus(self.plan.decided).plus(self.plan.soft), counts

    def label_generator(self, rng: np.random.Generator) -> list[Clustering]:
        return self._cluster(*self._detect(), rng)

    def _detect(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each training sentence with its bag's label and its status."""
        bags, bag_labels, _ = self.plan.distant
        labels = np.repeat(bag_labels, bags.sizes)
        relevance = np.zeros(len(labels), dtype=np.float32)
        # A bag of one is valid whatever it says, and on large corpora most bags are.
        shared = np.flatnonzero(np.repeat(bags.sizes > 1, bags.sizes))
        if len(shared):
            logits = self.model.readings(self.inputs, bags.members[shared]).logits.cpu().numpy()
            relevance[shared] = logits[np.arange(len(shared)), labels[shared]]
        _, status = detect(relevance, bags.offsets, bag_labels != NEGATIVE, self.settings.noise_threshold)
        return bags.members, labels, status

    def _cluster(
        self, sentences: np.ndarray, labels: np.ndarray, status: np.ndarray, rng: np.random.Generator
    ) -> list[Clustering]:
        """Cluster valid and noisy training sentences. A decided sentence counts as valid."""
        decided = self.plan.decided
        taken = (status != Status.IGNORED) & ~np.isin(sentences, decided.bags.members)
        valid = np.concatenate([status[taken] == Status.VALID, np.ones(len(decided.labels), dtype=bool)])
        sentences = np.concatenate([sentences[taken], decided.bags.members])
        labels = np.concatenate([labels[taken], decided.labels])
        count = self.settings.clusters or int((np.bincount(labels[valid]) >= 2).sum())
        names = np.where(valid & self.plan.checked[labels], labels, -1)
        clusterings = []
        for _ in range(self.settings.cluster_votes if count else 0):
            sample = resample(labels, rng)
            vectors = torch.cat(list(self.model.encode(self.inputs, sentences[sample])))
            rate = self.settings.cluster_learning_rate
            clusterings.append(fit_clustering(vectors, names[sample], count, self.model.classifier, rate, rng))
        return clusterings
