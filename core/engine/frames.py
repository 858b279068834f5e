"""Recording a sample's sentence vectors after each epoch, for the map."""

from pathlib import Path

import numpy as np
import torch

from core.engine.objectives.bags import BagObjective
from core.runs.dataset import LabelTable
from core.runs.maps import DIMENSIONS, FRAMES, SAMPLE, SAMPLE_SEED


class FrameRecorder:
    """Runs between epochs, each of which seeds itself, so recording changes no weight."""

    def __init__(self, objective: BagObjective, table: LabelTable, parent: Path | None) -> None:
        self.model = objective.model
        self.inputs = objective.inputs
        count = len(table.sentence_ids)
        size = min(objective.settings.map_sample, count)
        self.rows = np.sort(np.random.default_rng(SAMPLE_SEED).choice(count, size, replace=False))
        self.ids = table.sentence_ids[self.rows]
        self.frames: list[np.ndarray] = []
        if parent and (parent / FRAMES).exists():
            self.frames = list(np.load(parent / FRAMES, allow_pickle=False))

    def record(self) -> None:
        """Keep the leading principal components, as t-SNE would."""
        vectors = torch.cat(list(self.model.encode(self.inputs, self.rows)))
        left, strengths, _ = torch.pca_lowrank(vectors, min(DIMENSIONS, *vectors.shape), niter=1)
        self.frames.append((left * strengths).cpu().numpy().astype(np.float16))

    def save(self, folder: Path) -> None:
        if self.frames:
            np.save(folder / FRAMES, np.stack(self.frames), allow_pickle=False)
            np.save(folder / SAMPLE, self.ids, allow_pickle=False)
