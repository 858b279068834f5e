"""Applying a file of decisions to a project."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from core.domain.accents import caseless
from core.domain.errors import BagwiseError, FileError
from core.domain.plurals import counted
from core.domain.records import Choice, Mode, Sentence
from core.formats.decision_file import read_decisions
from core.formats.relation_list import means_no_relation
from core.store.consensus import adjudicating, is_disputed
from core.store.entries import person_of
from core.store.project import Project


class DecideResult(Struct, frozen=True):
    applied: int
    notices: list[str]


class Named:
    """The sentences that the user names, by the file's own ids or by content keys."""

    def __init__(self, project: Project, ids: set[str]) -> None:
        self._keys = project.corpus.keys_of_own_ids(ids)
        for old, new in project.history.moved(ids).items():  # a file that was filled in before the corpus changed
            self._keys.setdefault(old, {new})
        self._sentences = {each.key: each for each in project.corpus.with_keys(ids.union(*self._keys.values()))}

    def __getitem__(self, id_: str) -> Sentence:
        keys = {id_} if id_ in self._sentences else self._keys.get(id_, set())
        keys &= self._sentences.keys()
        if len(keys) != 1:
            cause = (
                f"names {len(keys)} sentences; use the id that `suspects` gives" if keys else "is not in the project"
            )
            raise BagwiseError(f"the id {id_!r} {cause}")
        return self._sentences[min(keys)]


def spellings_of(known: list[str]) -> dict[str, str]:
    return {caseless(name): name for name in known} | {name: name for name in known}


def spellings_in(project: Project) -> dict[str, str]:
    """A retired name still means its relation."""
    return project.decisions.renames() | spellings_of(project.relations())


def spelled(spellings: dict[str, str], relations: Iterable[str]) -> tuple[str, ...]:
    """Known relations in their own letter case."""
    return tuple(spellings.get(name) or spellings.get(caseless(name), name) for name in relations)


def new_relations(spellings: dict[str, str], choices: Iterable[Choice]) -> list[str]:
    """A notice for each, since it may be a typing mistake."""
    new = Counter(
        name for choice in choices for name in choice.relations if name not in spellings and not means_no_relation(name)
    )
    return [f"{name!r} is a new relation, given to {counted(count, 'sentence')}." for name, count in new.items()]


def decide_from_file(project: Project, path: Path, blind: bool, adjudicate: bool = False) -> DecideResult:
    """Apply all of a file's decisions as one undo step, or none of them."""
    entries = read_decisions(path)
    named = Named(project, {entry.id for entry in entries})
    spellings = spellings_in(project)

    chosen: dict[tuple[str, str], tuple[Sentence, Choice]] = {}
    lines: dict[tuple[str, str], int] = {}
    audits: dict[str, str] = {}
    names: dict[str, str] = {}
    for line, id_, choice, audit, annotator in entries:
        annotator = annotator or project.annotator
        annotator = names.setdefault(person_of(annotator), adjudicating(annotator) if adjudicate else annotator)
        try:
            sentence = named[id_]
            key = (annotator, sentence.key)
            choice = project.tidy(replace(choice, relations=spelled(spellings, choice.relations)), sentence)
        except BagwiseError as error:
            raise FileError(path, f"{str(error).rstrip('.')}. Nothing was applied", line) from None
        if audit:
            audits[sentence.key] = audit
        if key in chosen and chosen[key][1].verdict == choice.verdict:
            # `suspects` gives a line for each label of a sentence, so its lines' relations add up.
            earlier = chosen[key][1]
            notes = "; ".join(dict.fromkeys(filter(None, [earlier.note, choice.note])))
            choice = Choice(choice.verdict, tuple(sorted({*earlier.relations, *choice.relations})), notes)
        elif key in chosen:
            raise FileError(
                path, f"line {lines[key]} gives the same sentence another verdict. Nothing was applied", line
            )
        chosen[key] = (sentence, choice)
        lines[key] = line

    by_annotator = defaultdict(list)
    for (annotator, _), said in chosen.items():
        by_annotator[annotator].append(said)
    mode: Mode = "blind" if blind else "file"
    project.save(
        [
            each
            for name, said in by_annotator.items()
            for each in project.decisions_of(said, mode, audits=audits, annotator=name)
        ]
    )
    notices = new_relations(spellings, (choice for _, choice in chosen.values()))
    if repeated := len(entries) - len(chosen):
        notices.append(
            f"{counted(repeated, 'line repeats', 'lines repeat')} a sentence. "
            "Such a sentence gets all the relations that its lines name."
        )
    if disputed := sum(map(is_disputed, project.decisions.everyone_on(key for _, key in chosen).values())):
        notices.append(f"Annotators disagree on {disputed:,} of these sentences. `bagwise adjudicate` lists them.")
    return DecideResult(len(chosen), notices + project.history.backups.failures)
