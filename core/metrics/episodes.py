"""N-way K-shot episodes (Han et al. 2018), and the accuracy of prototypes on them."""

import numpy as np

from core.metrics.segments import Groups

QUERIES = 5
EPISODES = 2000
SEED = 0


def usable(labels: np.ndarray, shots: int) -> list[np.ndarray]:
    """For each relation with a query to spare, its positions in `labels`. NA is no relation to learn."""
    groups = Groups.by(labels)
    classes = np.split(groups.members, groups.offsets[1:-1])
    return [members for members in classes if len(members) > shots and labels[members[0]] > 0]


def draw(classes: list[np.ndarray], ways: int, shots: int, queries: int, rng: np.random.Generator) -> np.ndarray:
    """[way, shot and then query]. No query is among the shots; a small class repeats its queries."""
    chosen = (
        rng.choice(classes[n], min(len(classes[n]), shots + queries), replace=False)
        for n in rng.permutation(len(classes))[:ways]
    )
    return np.stack([np.concatenate([each[:shots], np.resize(each[shots:], queries)]) for each in chosen])


def accuracy(vectors: np.ndarray, labels: np.ndarray, ways: int, shots: int, episodes: int = EPISODES) -> float | None:
    """The same episodes for every model. None if there are fewer relations than ways."""
    classes = usable(labels, shots)
    rng = np.random.default_rng(SEED)
    right = 0.0
    if len(classes) < max(ways, 2):
        return None
    for _ in range(episodes):
        episode = vectors[draw(classes, ways, shots, QUERIES, rng)].astype(np.float32)
        prototypes = episode[:, :shots].mean(1)
        nearness = 2 * episode[:, shots:] @ prototypes.T - np.square(prototypes).sum(1)
        right += (nearness.argmax(2) == np.arange(ways)[:, None]).mean()
    return float(right / episodes)
