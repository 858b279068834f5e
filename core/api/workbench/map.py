"""The map of a run's sentences in two dimensions, and the groups that colour it."""

from typing import Literal, NamedTuple

import numpy as np

from core.domain.labels import short
from core.runs import maps
from core.runs.maps import SAMPLE_SEED, Map
from core.store.outputs import rows_of
from core.store.project import Project
from core.store.runs import Run

__all__ = ["SAMPLE_SEED", "ColourBy", "ColouredMap", "Colouring", "Map", "cluster_label", "load_map", "runs_with_maps"]

OUTCOMES = ("accepted", "corrected", "kept", "unsure")

ColourBy = Literal["label", "cluster", "decision"]


class Colouring(NamedTuple):
    names: list[str]
    groups: np.ndarray
    """Each point's index into `names`, or -1."""
    rest: str
    """The name of the points in no group."""


class ColouredMap(NamedTuple):
    map: Map
    colouring: Colouring


def runs_with_maps(project: Project) -> list[Run]:
    """Newest first."""
    return [run for run in reversed(project.runs.all()) if maps.can_map(run)]


def load_map(project: Project, run: Run, by: ColourBy) -> ColouredMap | None:
    """The epochs that have been laid out so far. None until a `MapJob` has laid out the first."""
    laid_out = maps.load_map(project, run)
    if laid_out is None:
        return None
    if by == "decision":
        return ColouredMap(laid_out, _by_outcome(project, laid_out.sentences))
    return ColouredMap(laid_out, _by_relation(run, laid_out.sentences, by))


def cluster_label(run: Run, sentence_id: int) -> str | None:
    """The relation that the sentence's cluster generates under the kept weights."""
    (row,) = rows_of(run.outputs.sentences, [sentence_id])
    generated = int(run.outputs.sentences["suggestion"][row])
    return run.relations[generated] if generated >= 0 else None


def _by_outcome(project: Project, sentence_ids: np.ndarray) -> Colouring:
    groups: np.ndarray = np.full(len(sentence_ids), -1)
    for group, outcome in enumerate(OUTCOMES):
        decided = project.corpus.match_keys(project.decisions.keys(outcome)).sentences
        groups[np.isin(sentence_ids, decided)] = group
    return Colouring(list(OUTCOMES), groups, "undecided")


def _by_relation(run: Run, sentence_ids: np.ndarray, by: ColourBy) -> Colouring:
    """The commonest label comes first, so a relation has one colour as a label and as a cluster."""
    sentences: np.ndarray = run.outputs.sentences[rows_of(run.outputs.sentences, sentence_ids)]
    labels: np.ndarray = run.outputs.items["label"]
    relations: np.ndarray = sentences["suggestion"] if by == "cluster" else labels[sentences["first_item"]]
    counts: np.ndarray = np.bincount(labels.clip(0), minlength=len(run.relations))
    commonest_first: np.ndarray = np.argsort(-counts, kind="stable")
    group_of_relation: np.ndarray = np.argsort(commonest_first)
    return Colouring(
        names=[short(run.relations[relation]) for relation in commonest_first],
        groups=np.where(relations >= 0, group_of_relation[relations], -1),
        rest="no cluster label",
    )
