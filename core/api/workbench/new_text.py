"""Working from text that the user types: trying it on a run, or giving it as a new relation's examples."""

import msgspec

from core.api.workbench.review import trained_runs
from core.domain.records import NA, Sentence
from core.events import Extracted
from core.formats.marks import mark
from core.formats.new_text import Extraction, Passage, mention_at, sentence_of
from core.review.candidates import examples_in
from core.store.project import Project
from core.store.runs import Run

__all__ = [
    "Extraction",
    "as_example",
    "as_sentence",
    "examples_in",
    "extractions_of",
    "runs_for_examples",
]


def extractions_of(answer: Extracted) -> list[Extraction]:
    """The pairs that are likeliest to have a relation come first."""
    extractions = msgspec.convert(answer.found, list[Extraction])
    return sorted(extractions, key=lambda extraction: extraction.scores.get(NA, 0))


def as_sentence(extraction: Extraction) -> Sentence:
    mentions = [mention_at(extraction.text, span) for span in extraction.spans]
    return sentence_of(Passage(0, extraction.text), mentions)


def as_example(sentence: Sentence) -> str:
    """On one line, with its entities marked."""
    spans = [(mention.start, mention.end) for mention in sentence.mentions]
    return " ".join(mark(sentence.text, spans).split())


def runs_for_examples(project: Project) -> list[Run]:
    """Those that were trained to compare with examples come first, and then the newest."""
    return sorted(trained_runs(project), key=lambda run: not run.traits.objective.few_shot)
