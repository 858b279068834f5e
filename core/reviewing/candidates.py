"""A relation defined by a few examples, and the corpus ranked by likeness to them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec import DecodeError, Struct, json

from core.analysis.metrics import ranking
from core.errors import BadRow, BagwiseError
from core.formats.relation_list import means_no_relation
from core.jobs import FindJob
from core.models.new_text import Passage, passage_of
from core.project import CACHE, Project
from core.records import RELATED
from core.reviewing.opinions import reviewable
from core.store.files import replacing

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
        if len((passage := passage_of(text)).entities) == arity:
            return passage._replace(is_ordered=True)
        raise BadRow(f"mark {arity} entities, as in [Curie] left [Warsaw] or <e2>Warsaw</e2> lost <e1>Curie</e1>")
    except BadRow as cause:
        raise BagwiseError(f"The example {text!r:.60}: {cause}.") from None


def define(project: Project, relation: str, examples: Sequence[str] | None, run: str | None) -> FindJob:
    """Keep the examples in the relation's guideline. Sentences that are decided as the relation are examples too."""
    if not (relation := relation.strip()) or means_no_relation(relation) or relation == RELATED:
        raise BagwiseError("Name the relation to find.")
    runs = [each for each in project.runs.all() if not each.is_imported]
    if not run and not runs:
        raise BagwiseError("Finding a relation needs a trained run to compare sentences with. Train `proto` first.")
    chosen = (
        reviewable(project.runs.get(run))
        if run
        else max(reversed(runs), key=lambda r: r.info.settings.objective == "proto")
    )
    guideline = project.decisions.guidelines().get(relation, "")
    examples = examples_in(guideline) if examples is None else [" ".join(e.split()) for e in examples if e.strip()]
    for example in examples:
        example_passage(example, project.corpus.summary().arity)
    if not examples and relation not in project.decisions.relations():
        raise BagwiseError(f"Give an example of {relation}, or decide a sentence as that relation.")
    if examples != examples_in(guideline):
        lines = [line for line in guideline.splitlines() if not line.startswith(EXAMPLE)]
        project.decisions.set_guideline(relation, "\n".join(lines + [EXAMPLE + example for example in examples]))
    return FindJob(relation, chosen.name)


def by_likeness(vectors: np.ndarray, examples: np.ndarray, rejected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of `vectors` by their cosine to the examples' prototype, all measured from the corpus's mean."""
    centre = vectors[:: len(vectors) // 20_000 + 1].mean(0, dtype=np.float32)

    def units(rows: np.ndarray) -> np.ndarray:
        return (rows := rows - centre) / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-9)

    prototype = units(examples).mean(0) - CONTRAST * units(rejected).sum(0) / (len(rejected) + len(examples))
    prototype /= max(np.linalg.norm(prototype), 1e-9)
    likeness = np.concatenate([units(part) @ prototype for part in np.array_split(vectors, len(vectors) // 20_000 + 1)])
    return (order := ranking(likeness)), likeness[order]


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
