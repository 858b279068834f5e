"""What the corpus holds, and what was wrong with it."""

from collections.abc import Iterable

from core.corpus.orphans import Orphan, orphans_of
from core.domain.records import Problem, Sentence
from core.store.corpus import Leak, Matches, Summary
from core.store.project import Project

__all__ = [
    "Leak",
    "Matches",
    "Orphan",
    "Summary",
    "catch_up",
    "leaked_pairs",
    "orphaned_work",
    "pick_bags",
    "pick_sentences",
    "problem_lines",
    "sentence_by_id",
    "summary_of",
]


def summary_of(project: Project) -> Summary:
    return project.corpus.summary()


def catch_up(project: Project) -> Summary:
    """Take in the spans that another program has corrected, and say what the corpus holds now."""
    project.refresh_spans()
    return project.corpus.summary()


def leaked_pairs(project: Project, limit: int) -> list[Leak]:
    """Entity pairs that are in more than one split."""
    return project.corpus.leaks(limit)


def problem_lines(project: Project, limit: int) -> list[Problem]:
    """Lines of the imported files that were rejected, or kept with a fault."""
    return project.corpus.problems(limit)


def orphaned_work(project: Project) -> list[Orphan]:
    """The sentences and pairs that have work on them, and are no longer in the corpus."""
    return orphans_of(project)


def sentence_by_id(project: Project, sentence_id: int) -> Sentence | None:
    """None if it was removed."""
    return project.corpus.sentences([sentence_id]).get(sentence_id)


def pick_bags(project: Project, bag_ids: Iterable[int]) -> Matches:
    """Whole bags, to review as a queue."""
    return project.corpus.match_bags(list(bag_ids))


def pick_sentences(project: Project, sentence_ids: Iterable[int]) -> Matches:
    """Single sentences, to review as a queue."""
    return project.corpus.match_sentences(list(sentence_ids))
