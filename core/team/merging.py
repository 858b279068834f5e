"""Merging packets and whole copies. The histories are united, so order and repetition change nothing."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from core.corpus.orphans import orphans_of
from core.domain.errors import FileError
from core.domain.records import Row, Sentence, sentence_key
from core.store.entries import ON_CORPUS, TEXTS, Entry, FormerSentence
from core.store.identity import descriptions, entry_of, form_of, former_sentences, keys_and_pairs, lookalikes
from core.store.project import Project, is_project
from core.team.clashes import clashes
from core.team.packet_file import read_packet

SAMPLE = 2000


class Merged(Struct, frozen=True):
    added: int
    """Entries of the history that were new: decisions, verdicts and other work, and their undoing."""
    decisions: int
    """Standing now, with each annotator's counted."""
    sentences: int
    shared: int
    """Sentences that several have decided."""
    disputed: int
    notices: list[str]


def _knows_most(project: Project, sentences: dict[str, Sentence] | dict[str, Row]) -> bool:
    """Whether the project has or had half of these, under their keys or in another form."""
    unknown = project.corpus.lacking_keys(sentences)
    if 2 * len(unknown) > len(sentences):
        unknown -= former_sentences(project.history).keys() | project.history.subjects(["assigned"])
    if 2 * len(unknown) > len(sentences):
        forms = {
            key: form_of(sentences[key].text, sentences[key].original or sentences[key].mentions) for key in unknown
        }
        here = lookalikes(project.corpus, set(forms.values()))
        unknown = {key for key in unknown if forms[key] not in here}
    return 2 * len(unknown) <= len(sentences) > 0


def _sample(project: Project) -> dict[str, Sentence]:
    return {each.key: each for each in project.corpus.with_keys(project.corpus.some_keys(SAMPLE))}


def _foreign(path: Path) -> FileError:
    cause = "it is from another corpus: most of its sentences are not in this project. Nothing was merged"
    return FileError(path, cause)


def _lacking(project: Project, entries: Sequence[Entry]) -> tuple[set[str], set[str]]:
    keys, pairs = keys_and_pairs(entry.subject for entry in entries if entry.kind in ON_CORPUS)
    return project.corpus.lacking_keys(keys), project.corpus.lacking_pairs(pairs)


def _of_copy(project: Project, path: Path) -> list[Entry]:
    if not is_project(path):
        raise FileError(path, "this is neither a packet nor a project")
    with Project(path, upgrade=False) as other:
        entries = other.history.entries()
        is_related = bool(entries) and project.history.has(entries[0].uid) and entries[0].kind in ON_CORPUS
        if not (is_related or _knows_most(project, _sample(other)) or _knows_most(other, _sample(project))):
            raise _foreign(path)
        return entries + descriptions(other.corpus, *_lacking(project, entries))


def _of_packet(project: Project, path: Path) -> list[Entry]:
    packet = read_packet(path)
    rows = {sentence_key(row.text, row.mentions): row for row in packet.rows}
    if not _knows_most(project, rows):
        raise _foreign(path)
    keys, pairs = _lacking(project, packet.entries)
    if keys - rows.keys() - {entry.subject for entry in packet.entries if entry.kind == "sentence"}:
        raise FileError(path, "the packet is damaged: it has decisions on sentences that it does not hold")
    described = [entry_of(key, FormerSentence(row.text, row.mentions)) for key, row in rows.items()]
    return packet.entries + [entry for entry in described if entry.subject in keys or entry.about in pairs]


def _travels(entry: Entry) -> bool:
    is_stand_in = entry.kind == "span" and not entry.clock
    return entry.kind not in TEXTS and not is_stand_in


def merge(project: Project, paths: Sequence[Path]) -> Merged:
    """All the sources or none. The sentences, the runs, the guidelines and the hypotheses stay as they are."""
    incoming = [entry for path in paths for entry in (_of_copy if path.is_dir() else _of_packet)(project, path)]
    relations = project.relations()
    added = project.history.merge(filter(_travels, incoming))
    project.catch_up()

    renames = project.decisions.renames()
    notices = [f"{name!r} is now {renames[name]!r}, as in the other copy." for name in relations if name in renames]
    known = {renames.get(name, name) for name in relations}
    notices += [f"{name!r} is a new relation." for name in project.relations() if name not in known]
    orphans = orphans_of(project) if any(_lacking(project, added)) else []
    if orphans:
        notices.append(
            f"{len(orphans):,} sentences or pairs with work on them are not in this corpus. The work is kept for them, "
            "and `bagwise orphans` lists it."
        )
    decisions, sentences, shared = project.decisions.counts()
    return Merged(
        added=sum(entry.kind != "sentence" for entry in added),
        decisions=decisions,
        sentences=sentences,
        shared=shared,
        disputed=len(project.decisions.disputes()) + len(project.verdicts.disputes()),
        notices=project.history.backups.failures + notices + clashes(project),
    )
