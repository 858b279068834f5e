"""A relation defined by a few examples, and the corpus ranked by likeness to them."""

from pathlib import Path

import numpy as np
from msgspec import DecodeError, Struct, json

from core.domain.errors import BadRow, BagwiseError
from core.domain.files import replacing
from core.formats.new_text import Passage, passage_of
from core.metrics.ranked import ranking
from core.store.project import CACHE, Project

KEPT = 2000
EXAMPLE = "Example: "
CONTRAST = 0.5
"""How far the prototype moves away from the rejected candidates, once there are many."""


class Candidates(Struct, frozen=True):
    relation: str
    run: str
    examples: int
    sentences: list[int]
    """Most alike first."""
    likeness: list[float]
    rejected: list[int]


def examples_in(guideline: str) -> list[str]:
    return [line.removeprefix(EXAMPLE) for line in guideline.splitlines() if line.startswith(EXAMPLE)]


def example_passage(text: str, arity: int) -> Passage:
    """Brackets are read in order: the head first."""
    try:
        passage = passage_of(text)
        if len(passage.entities) == arity:
            return passage._replace(is_ordered=True)
        raise BadRow(f"mark {arity} entities, as in [Curie] left [Warsaw] or <e2>Warsaw</e2> lost <e1>Curie</e1>")
    except BadRow as cause:
        raise BagwiseError(f"The example {text!r:.60}: {cause}.") from None


def by_likeness(vectors: np.ndarray, examples: np.ndarray, rejected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of `vectors` by their cosine to the examples' prototype, all measured from the corpus's mean."""
    centre = vectors[:: len(vectors) // 20_000 + 1].mean(0, dtype=np.float32)

    def units(rows: np.ndarray) -> np.ndarray:
        centred = rows - centre
        return centred / np.linalg.norm(centred, axis=-1, keepdims=True).clip(1e-9)

    prototype = units(examples).mean(0) - CONTRAST * units(rejected).sum(0) / (len(rejected) + len(examples))
    prototype /= max(np.linalg.norm(prototype), 1e-9)
    likeness = np.concatenate([units(part) @ prototype for part in np.array_split(vectors, len(vectors) // 20_000 + 1)])
    order = ranking(likeness)
    return order, likeness[order]


def _path(project: Project) -> Path:
    return project.folder / CACHE / "candidates.json"


def save_candidates(project: Project, candidates: Candidates) -> None:
    _path(project).parent.mkdir(exist_ok=True)
    with replacing(_path(project)) as stream:
        stream.write(json.encode(candidates))


def load_candidates(project: Project) -> Candidates | None:
    """Those that were found last."""
    try:
        return json.decode(_path(project).read_bytes(), type=Candidates)
    except OSError, DecodeError:
        return None
