"""The relations: their guidelines and hypotheses, and adding, renaming, merging and restoring them."""

from core.corpus import editing
from core.corpus.editing import Relation
from core.formats.relation_list import means_no_relation
from core.store.project import Project
lazy from core.suspects import upkeep
lazy from core.suspects.hypotheses import checked
lazy from core.suspects.stored import load_signals

__all__ = [
    "Relation",
    "add_relation",
    "guidelines",
    "hypotheses_in_use",
    "list_relations",
    "merge_relation",
    "own_hypothesis",
    "rename_relation",
    "restorable_names",
    "restore_relation",
    "set_guideline",
    "set_hypothesis",
]


def list_relations(project: Project) -> list[Relation]:
    return editing.relations_of(project)


def add_relation(project: Project, name: str) -> str:
    """Returns the name as it was stored."""
    return editing.add_relation(project, name)


def rename_relation(project: Project, old: str, new: str) -> str:
    """The old name goes on meaning the new one in decisions, runs, packets and later imports. Returns the new one."""
    return editing.rename_relation(project, old, new, merge=False)


def merge_relation(project: Project, part: str, whole: str) -> str:
    """Make one relation part of another, which is returned. Restoring the part takes this back."""
    return editing.rename_relation(project, part, whole, merge=True)


def restorable_names(relation: Relation) -> list[str]:
    """Its earlier names that can be relations of their own again."""
    return [name for name in relation.earlier_names if not means_no_relation(name)]


def restore_relation(project: Project, name: str) -> None:
    """Take back a rename or a merge, or make a label that was read as no relation a relation again."""
    editing.restore_relation(project, name)


def guidelines(project: Project) -> dict[str, str]:
    """By relation."""
    return project.decisions.guidelines()


def set_guideline(project: Project, relation: str, text: str) -> None:
    project.decisions.set_guideline(relation, text)


def hypotheses_in_use(project: Project) -> dict[str, str]:
    """By relation: what the queue asks of each sentence, whether the user wrote it or Bagwise did."""
    return upkeep.hypotheses_in_use(project, load_signals(project))


def own_hypothesis(project: Project, relation: str) -> str:
    """The one that the user wrote, or an empty string."""
    return project.decisions.hypotheses().get(relation, "")


def set_hypothesis(project: Project, relation: str, text: str) -> None:
    """An empty text brings back the usual hypothesis."""
    project.decisions.set_hypothesis(relation, checked(text))
