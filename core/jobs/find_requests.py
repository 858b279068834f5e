"""Turning a relation and its examples into a job that finds more."""

from collections.abc import Sequence

from core.domain.errors import BagwiseError
from core.domain.records import RELATED
from core.formats.relation_list import means_no_relation
from core.jobs.specs import FindJob
from core.review.candidates import EXAMPLE, example_passage, examples_in
from core.runs.opinions import reviewable
from core.store.project import Project
from core.store.runs import Run


def define(project: Project, relation: str, examples: Sequence[str] | None, run: str | None) -> FindJob:
    """Keep the examples in the relation's guideline. Sentences that are decided as the relation are examples too.

    Without `examples`, those already in the guideline serve.
    """
    relation = relation.strip()
    if not relation or means_no_relation(relation) or relation == RELATED:
        raise BagwiseError("Name the relation to find.")
    chosen = reviewable(project.runs.get(run)) if run else _best_run(project)
    chosen.require_model()
    guideline = project.decisions.guidelines().get(relation, "")
    if examples is None:
        examples = examples_in(guideline)
    else:
        examples = [" ".join(example.split()) for example in examples if example.strip()]
    for example in examples:
        example_passage(example, project.corpus.summary().arity)  # refuses one whose entities are not marked
    if not examples and relation not in project.decisions.relations():
        raise BagwiseError(f"Give an example of {relation}, or decide a sentence as that relation.")
    if examples != examples_in(guideline):
        project.decisions.set_guideline(relation, _with_examples(guideline, examples))
    return FindJob(relation, chosen.name)


def _best_run(project: Project) -> Run:
    """Of the runs whose models can be loaded, the newest few-shot one, else the newest."""
    newest_first = project.runs.trained()[::-1]
    if not newest_first:
        raise BagwiseError("Finding a relation needs a trained run to compare sentences with. Train `proto` first.")
    return max(newest_first, key=lambda run: (not run.lacks_plugin, run.traits.objective.few_shot))


def _with_examples(guideline: str, examples: Sequence[str]) -> str:
    lines = [line for line in guideline.splitlines() if not line.startswith(EXAMPLE)]
    lines += [EXAMPLE + example for example in examples]
    return "\n".join(lines)
