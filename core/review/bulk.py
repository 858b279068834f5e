"""One decision for many sentences: those that share a pattern, a search or a bag."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from core.domain.errors import BagwiseError
from core.domain.labels import listed
from core.domain.records import Choice, Sentence
from core.domain.text import tokenize
from core.metrics.ranked import ranking
from core.store.outputs import rows_of
from core.store.project import Project
from core.suspects import features
from core.suspects.beliefs import Beliefs

Kind = Literal["words", "path", "bag"]


class Group(NamedTuple):
    title: str
    sentences: np.ndarray
    """The ids of its undecided sentences."""


def same_pattern(beliefs: Beliefs, sentence: Sentence, kind: Kind) -> np.ndarray:
    """The ids of the sentences with its labels and its words between the entities, or its dependency path."""
    sentences = beliefs.signals.sentences
    (row,) = rows_of(sentences, [sentence.id])
    patterns = beliefs.signals.word_patterns if kind == "words" else sentences["by_path"]
    return sentences["id"][patterns == patterns[row]] if row >= 0 and patterns[row] else sentences["id"][:0]


def more_alike(beliefs: Beliefs, sentence: Sentence) -> int:
    """How many other sentences with its words between the entities the learner knows as undecided."""
    ids = same_pattern(beliefs, sentence, "words")
    rows = rows_of(beliefs.signals.sentences, ids[ids != sentence.id])
    if not len(rows):
        return 0
    return int(np.isin(beliefs.signals.sentences["first_item"][rows], beliefs.judged, invert=True).sum())


def like(project: Project, beliefs: Beliefs | None, sentence: Sentence, kind: Kind) -> Group:
    if kind == "bag":
        names = " → ".join(mention.name for mention in sentence.mentions)
        return _group(project, beliefs, f"The bag {names}", project.corpus.match_bags([sentence.bag]).sentences)
    if beliefs is None:
        raise BagwiseError("Patterns come with the queue of suspects, which is not ready yet.")
    ids = same_pattern(beliefs, sentence, kind)
    title = features.words_pattern(tokenize(sentence))
    if kind == "path":
        (tree,) = project.trees([sentence])
        path = features.path_of(tokenize(sentence), tree) if len(ids) and tree else None
        if not path:
            raise BagwiseError("The queue has no dependency path for this sentence. Parse the corpus first.")
        title = f"{path.pattern} (of {np.count_nonzero(beliefs.signals.sentences['by_path']):,} parsed sentences)"
    return _group(project, beliefs, f"{title}, labelled {listed(sentence.labels)}", ids)


def matching(project: Project, beliefs: Beliefs | None, search: str, label: str | None, split: str | None) -> Group:
    if not search.strip():
        raise BagwiseError("There is no search. Type one first.")
    matches = project.corpus.match_words(search)
    wanted = np.isin(matches.bags, project.corpus.bags_in(split)) if split else np.full(len(matches.bags), True)
    if label:
        wanted &= np.isin(matches.sentences, project.corpus.match_label(label).sentences)
    title = ", ".join(filter(None, [f"The search {search.strip()}", label and f"labelled {listed([label])}", split]))
    return _group(project, beliefs, title, matches.sentences[wanted])


def _group(project: Project, beliefs: Beliefs | None, title: str, ids: np.ndarray) -> Group:
    """Most suspect first, so that exceptions lie at one end or the other."""
    ids = np.unique(ids[~project.standing.decided()[ids]])
    return Group(title, ids[ranking(beliefs.suspicion_of(ids))] if beliefs else ids)


def apply(project: Project, ids: Iterable[int], choice: Choice | None) -> int:
    """Decide them as one undo step, and return how many. None keeps each one's distant labels.

    A sentence that was decided meanwhile keeps that decision.
    """
    sentences = project.corpus.sentences(ids).values()
    decided = project.decisions.of_keys(sentence.key for sentence in sentences)
    choices = [(s, choice or Choice("relations", s.labels)) for s in sentences if s.key not in decided]
    return len(project.decide(choices, "bulk", keeping=choice is None))
