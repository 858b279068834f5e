"""Merging packets and whole copies. Rows are only ever added, so order and repetition change nothing."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, json

from core.errors import FileError
from core.plurals import counted
from core.project import Project, is_project
from core.records import Mention, sentence_key
from core.store.corpus_writer import writing
from core.store.journal import HISTORY, MARKS, Entries
from core.team.packet_file import read_packet
from core.text import Span

SAMPLE = 2000
Sentences = list[tuple[str, str, Sequence[Mention]]]


class Merged(Struct, frozen=True):
    added: int
    """Rows of history that were new: decisions, verdicts, and their undoing."""
    decisions: int
    """Standing now, with each annotator's counted."""
    sentences: int
    shared: int
    """Sentences that several have decided."""
    disputed: int
    notices: list[str]


class _Incoming(NamedTuple):
    history: Entries
    marks: Entries
    unknown: Sentences
    """Its decided sentences that the corpus here lacks."""


def _lacking(project: Project, keys: Iterable[str]) -> set[str]:
    return (wanted := set(keys)) - {key for key, _ in project.corpus.ids_of_keys(wanted)}


def _is_known(project: Project, keys: Sequence[str]) -> bool:
    return 2 * len(_lacking(project, keys) - project.corpus.removed().keys()) <= len(keys) > 0


def _read(project: Project, path: Path) -> _Incoming:
    foreign = FileError(
        path, "it is from another corpus: most of its sentences are not in this project. Nothing was merged"
    )
    if path.is_dir():
        if not is_project(path):
            raise FileError(path, "this is neither a packet nor a project")
        with Project(path) as other:
            if not (
                _is_known(project, other.corpus.some_keys(SAMPLE)) or _is_known(other, project.corpus.some_keys(SAMPLE))
            ):
                raise foreign
            history, marks = (journal.entries(other.decisions.db) for journal in (HISTORY, MARKS))
            lacking = _lacking(project, (entry[3] for entry in history))
            unknown: Sentences = [(s.key, s.text, s.original or s.mentions) for s in other.corpus.with_keys(lacking)]
            unknown += [(key, *found) for key, found in other.corpus.removed().items() if key in lacking]
            return _Incoming(history, marks, unknown)
    packet = read_packet(path)
    rows = {sentence_key(row.text, row.mentions): row for row in packet.rows}
    lacking = _lacking(project, rows)
    given = {key for key, _ in project.assigned.all()} if lacking else set()
    if 2 * len(lacking - given - project.corpus.removed().keys()) > len(rows):
        raise foreign
    decided = {entry[3] for entry in packet.history}
    if _lacking(project, decided - rows.keys()):
        raise FileError(path, "the packet is damaged: it has decisions on sentences that it does not hold")
    return _Incoming(
        packet.history, packet.marks, [(key, rows[key].text, rows[key].mentions) for key in lacking & decided]
    )


def _check_spans(project: Project, path: Path, marks: Entries) -> None:
    spans = [(each[3], json.decode(each[5], type=list[Span])) for each in marks if each[2] == "span" and each[5]]
    sentences = {each.key: each for each in project.corpus.with_keys(key for key, _ in spans)}
    for key, found in spans:
        if (each := sentences.get(key)) and (
            len(found) != len(each.mentions) or not all(0 <= a < b <= len(each.text) for a, b in found)
        ):
            raise FileError(path, "it is damaged: a corrected span lies outside its sentence")


def merge(project: Project, paths: Sequence[Path]) -> Merged:
    """All the sources or none. The corpus, the runs, the guidelines and the names of relations stay as they are."""
    incoming, known = [_read(project, path) for path in paths], set(project.relations())
    for path, each in zip(paths, incoming):
        _check_spans(project, path, each.marks)
    history = [entry for each in incoming for entry in each.history]
    clashes = project.decisions.clashes(history)
    if unknown := [sentence for each in incoming for sentence in each.unknown]:
        with writing(project.corpus) as writer:
            writer.remember(unknown)
    added = project.decisions.merge(history, [entry for each in incoming for entry in each.marks if entry[1]])
    project.catch_up()
    notices = [f"{name!r} is a new relation." for name in sorted(set(project.relations()) - known)]
    if unknown:
        notices.append(f"{len(unknown):,} decided sentences are not in this corpus. Their decisions are kept for them.")
    notices += [
        f"{counted(count, 'sentence was', 'sentences were')} decided under the name {name} in more than one copy, "
        "and the later decision stands. "
        "Two people need two names."
        for name, count in clashes.items()
    ]
    decisions, sentences, shared = project.decisions.counts()
    return Merged(
        sum(added),
        decisions,
        sentences,
        shared,
        len(project.decisions.disputes()) + len(project.verdicts.disputes()),
        notices,
    )
