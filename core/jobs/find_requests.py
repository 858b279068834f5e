"""Turning a relation and its examples into a job that finds more."""

from collections.abc import Sequence

from core.domain.errors import BagwiseError
from core.domain.records import RELATED
from core.formats.relation_list import means_no_relation
from core.jobs.specs import FindJob
from core.review.candidates import (
    EXAMPLE,
    example_passage,
    examples_in,
)
from core.runs.opinions import reviewable
from core.store.project import Project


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
