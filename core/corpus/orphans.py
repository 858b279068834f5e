"""Work whose sentence or entity pair leaves the corpus: keeping it able to follow, and listing what could not."""

from collections import defaultdict

from msgspec import Struct, json

from core.domain.records import PAIR_SEPARATOR, Choice, pair_key
from core.domain.text import Span, bracketed
from core.store.consensus import choices_by_name
from core.store.corpus_writer import CorpusWriter
from core.store.entries import ON_CORPUS
from core.store.identity import descriptions, former_sentences, keys_and_pairs
from core.store.project import Project


class Orphan(Struct, frozen=True):
    """A sentence or an entity pair that has work on it, and is not in the corpus."""

    id: str
    text: str
    choices: dict[str, Choice]
    other: list[str] = []
    """Its corrected spans, verdicts and tags, in words."""


def describe_departing(project: Project, writer: CorpusWriter) -> set[str]:
    """Last thing before a removal is committed, while the project still reads the corpus as it was.

    Returns the keys of the sentences that it described.
    """
    described: set[str] = set()
    seen: set[str] = set()
    while subjects := project.history.subjects(ON_CORPUS) - seen:  # a window may go on working meanwhile
        seen |= subjects
        keys, pairs = writer.lacking(*keys_and_pairs(subjects))
        if entries := descriptions(project.corpus, keys, pairs):
            project.history.add(entries)
            described.update(entry.subject for entry in entries)
    return described


def orphans_of(project: Project) -> list[Orphan]:
    formers = former_sentences(project.history)
    gone = project.corpus.lacking_keys(formers)
    everyone = project.decisions.everyone_on(gone)
    other = defaultdict(list)
    for key, entry, _ in project.history.standing("span", gone):
        start, end = json.decode(entry.value or "", type=Span)
        other[key].append(f"{entry.annotator} corrected a span to {formers[key].text[start:end]!r}")
    sentences = [
        Orphan(key, bracketed(former.text, former.mentions), choices_by_name(everyone.get(key, [])), other[key])
        for key, former in formers.items()
        if key in everyone or key in other
    ]

    on_pairs: dict[str, list[str]] = defaultdict(list)
    for (pair, relation), marks in project.verdicts.everyone().items():
        on_pairs[pair] += [f"{mark.annotator} judged {relation} {mark.value}" for mark in marks]
    for (pair, run), tag in project.tags.all().items():
        on_pairs[pair].append(f"the error of {run} is tagged {tag}")
    names = {pair_key(former.mentions): [each.name for each in former.mentions] for former in formers.values()}
    pairs = []
    for pair in sorted(project.corpus.lacking_pairs(on_pairs)):
        ids = pair.split(PAIR_SEPARATOR)
        pairs.append(Orphan(" → ".join(ids), " → ".join(names.get(pair, ids)), {}, on_pairs[pair]))
    return sentences + pairs
