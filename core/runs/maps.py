"""A DCRE run's sentence vectors in two dimensions, epoch by epoch."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy from sklearn.manifold import TSNE

from core.domain.errors import BagwiseError
from core.domain.files import replacing
from core.events import Reporter
from core.store.project import CACHE, Project
from core.store.runs import Run

FRAMES = "map-vectors.npy"
SAMPLE = "map-sample.npy"
DIMENSIONS = 50
SAMPLE_SEED = 0
MOST_FRAMES = 40
FEWEST_SENTENCES = 5


class Map(NamedTuple):
    sentences: np.ndarray
    epochs: np.ndarray
    points: np.ndarray
    """[frame, sentence, 2], for the ascending `epochs`."""
    is_complete: bool


def can_map(run: Run) -> bool:
    return FRAMES in run.info.checksums


def _path(project: Project, run: Run) -> Path:
    return project.folder / CACHE / "maps" / f"{run.info.checksums[FRAMES][:20]}.npz"


def _epochs(run: Run) -> list[int]:
    spread = np.linspace(1, len(run.info.epochs), MOST_FRAMES).round().astype(int).tolist()
    return sorted({*spread, run.info.best_epoch})


def load_map(project: Project, run: Run) -> Map | None:
    """The frames that have been laid out so far."""
    if not can_map(run) or not _path(project, run).exists():
        return None
    with np.load(_path(project, run), allow_pickle=False) as stored:
        epochs = stored["epochs"]
        points = stored["points"]
    return Map(np.load(run.folder / SAMPLE, allow_pickle=False), epochs, points, len(epochs) == len(_epochs(run)))


def aligned(points: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Shift, turn, mirror and scale a layout to lie as close as it can to another (Procrustes)."""
    points = points - points.mean(0)
    centred = reference - reference.mean(0)
    left, _, right = np.linalg.svd(points.T @ centred)
    return points @ left @ right * centred.std() / max(points.std(), 1e-12) + reference.mean(0)


def make_map(project: Project, run: Run, reporter: Reporter) -> None:
    """Lay out the kept epoch first, then each neighbour starting from the last. Each frame is saved at once."""
    reporter.progress("Laying out the kept epoch")
    vectors = np.load(run.folder / FRAMES, mmap_mode="r", allow_pickle=False) if can_map(run) else None
    if vectors is None or vectors.shape[1] < FEWEST_SENTENCES:
        raise BagwiseError(f"{run.name} has no map: that takes a DCRE run with at least {FEWEST_SENTENCES} sentences.")
    done = load_map(project, run)
    frames = dict(zip(done.epochs.tolist(), done.points)) if done else {}
    todo = [epoch for epoch in sorted(_epochs(run), key=lambda e: abs(e - run.info.best_epoch)) if epoch not in frames]
    _path(project, run).parent.mkdir(parents=True, exist_ok=True)
    for number, epoch in enumerate(todo, 1):
        if reporter.stopping():
            return
        start = frames[min(frames, key=lambda other: abs(other - epoch))] if frames else None
        # From a neighbour's layout, t-SNE needs no exaggeration and only its fewest iterations.
        options = (
            {"max_iter": 600} if start is None else {"init": start.copy(), "early_exaggeration": 1, "max_iter": 250}
        )
        tsne = TSNE(perplexity=min(30, (vectors.shape[1] - 1) / 3), angle=0.8, random_state=SAMPLE_SEED, **options)
        points = tsne.fit_transform(vectors[epoch - 1].astype(np.float32))
        frames[epoch] = (points if start is None else aligned(points, start)).astype(np.float32)
        with replacing(_path(project, run)) as stream:
            np.savez(stream, epochs=sorted(frames), points=np.stack([frames[e] for e in sorted(frames)]))
        reporter.progress("Laying out the other epochs", number / len(todo))
