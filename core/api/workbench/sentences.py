"""Reading bags and sentences with their documents and trees, and correcting their entities' spans."""

from collections.abc import Iterable
from typing import Protocol

from core.config.parser_model import DEFAULT_PARSER, is_installed, parser_model
from core.config.preferences import change_preferences
from core.corpus.editing import correct_spans
from core.domain.documents import key_of
from core.domain.records import Bag, Document, Sentence, Tree
from core.review.open_bag import HEATMAP_RELATIONS, OpenBag
from core.review.queue import Queue
from core.store.project import Project
from core.store.runs import Run

__all__ = [
    "DEFAULT_PARSER",
    "HEATMAP_RELATIONS",
    "BagSource",
    "OpenBag",
    "bag_source",
    "choose_parser",
    "correct_spans",
    "document_of",
    "is_installed",
    "parser_model",
    "read_sentences",
    "tree_of",
    "view_bag",
]


class BagSource(Protocol):
    def bags(self, ids: list[int], /) -> dict[int, Bag]: ...


def bag_source(project: Project) -> BagSource:
    """For a list that holds ids, and reads only the bags on screen."""
    return project.corpus


def view_bag(project: Project, bag: int, run: Run | None = None, relation: str | None = None) -> OpenBag:
    """A bag in file order, outside any queue. With a run, it has that run's attention for `relation`."""
    record = project.corpus.bags([bag])[bag]
    return OpenBag(project, run, record, Queue.empty(), order="file", relation=relation)


def read_sentences(project: Project, ids: Iterable[int]) -> dict[int, Sentence]:
    """By id. Any that were removed are left out."""
    return project.corpus.sentences(ids)


def document_of(project: Project, sentence: Sentence) -> Document | None:
    documents = project.corpus.documents([key_of(sentence)])
    return next(iter(documents.values()), None)


def tree_of(project: Project, sentence: Sentence) -> Tree | None:
    """None until it is parsed."""
    return project.trees([sentence])[0]


def choose_parser(model: str) -> None:
    """Parse with this spaCy package or folder from now on."""
    change_preferences(parser=model)
