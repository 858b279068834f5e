"""Deciding many sentences at once: finding a group, and applying one decision to it."""

from typing import Literal

from core.domain.records import Sentence
from core.review import bulk
from core.review.bulk import Group, more_alike
from core.review.bulk import apply as decide_all
from core.review.queue import Filter
from core.store.project import Project
from core.suspects.beliefs import Beliefs

__all__ = ["Group", "Grouping", "decide_all", "find_group", "likeliest_grouping", "more_alike"]

Grouping = Literal["words", "path", "bag", "search"]


def likeliest_grouping(beliefs: Beliefs | None, sentence: Sentence, wanted: Filter) -> Grouping:
    """The one to offer first."""
    if wanted.search.strip():
        return "search"
    if beliefs and len(bulk.same_pattern(beliefs, sentence, "words")) > 1:
        return "words"
    return "bag"


def find_group(project: Project, beliefs: Beliefs | None, sentence: Sentence, wanted: Filter, by: Grouping) -> Group:
    """The undecided sentences that are like this one, or that match the queue's search."""
    if by == "search":
        return bulk.matching(project, beliefs, wanted.search, wanted.relation, wanted.split)
    return bulk.like(project, beliefs, sentence, by)
