"""Cutting packets of work, opening one as a small project, and putting its decisions back into its file."""

import re
from pathlib import Path
from uuid import uuid4

from msgspec import Struct, json
from msgspec.structs import replace

from core.corpus.importing import Options, import_rows
from core.domain.documents import key_of
from core.domain.errors import BagwiseError, FileError
from core.domain.files import replacing
from core.domain.records import NA, Row, Sentence
from core.events import Reporter
from core.store.brief import BRIEF, Brief, brief_of
from core.store.entries import ON_RELATIONS, TEXTS, Entry, person_of, tidy_name, without_seat
from core.store.marks import Key
from core.store.project import Project, is_project, new_or_kept
from core.team.dealing import Cut, deal, stock_of
from core.team.packet_file import FORMAT, SUFFIX, Packet, read_packet, write_packet


class Written(Struct, frozen=True):
    file: str
    annotator: str
    items: int
    shared: int
    """Of those, how many someone else has too."""


def _paths(project: Project, out: Path, names: list[str]) -> list[Path]:
    if len(names) == 1 and out.suffix and not out.is_dir():
        paths = [out]
    else:
        paths = [out / (re.sub(r"[^\w-]+", "_", name) + SUFFIX) for name in names]
    if len({person_of(str(path)) for path in paths}) < len(paths):
        raise BagwiseError("Give each annotator a name of their own.")
    for path in paths:
        if path.exists() or project.owns(path):
            raise FileError(path, "this is already there, and may hold someone's work. Choose another place")
    return paths


def cut_packets(project: Project, out: Path, cut: Cut) -> list[Written]:
    """One file for each annotator. It holds nobody's decisions, and the project remembers who was given what."""
    names = list(map(tidy_name, cut.annotators))
    if not names or not all(names) or not 0 <= cut.overlap <= 1 or (cut.size is not None and cut.size < 1):
        raise BagwiseError("Name at least one annotator, a size of at least 1, and an overlap from 0 to 1.")
    paths = _paths(project, out, names)
    stock = stock_of(project, cut)
    given = project.assigned.all()
    hands = deal(stock, given, cut)
    if not all(hand.items for hand in hands):
        raise BagwiseError("There is too little left to share out: the rest is decided, or already in a packet.")
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    written = []
    for name, path, hand in zip(names, paths, hands):
        brief = Brief(uuid4().hex, name, project.folder.name, facts=hand.items if stock.bags else [])
        write_packet(path, _packet(project, brief, _sentences_for(project, hand.items, stock.bags)))
        given |= {item: [*given.get(item, ()), name] for item in hand.items}
        written.append(Written(str(path), name, len(hand.items), hand.shared))
    project.assigned.add({item: given[item] for hand in hands for item in hand.items}, project.annotator)
    return written


def _sentences_for(project: Project, items: list[Key], bags: dict[Key, int]) -> list[Sentence]:
    if bags:
        ids = project.corpus.match_bags({bags[item] for item in items}).sentences.tolist()
    else:
        by_key = dict(project.corpus.ids_of_keys(key for key, _ in items))
        ids = [by_key[key] for key, _ in items]
    by_id = project.corpus.sentences(ids)
    return [by_id[id_] for id_ in ids]


def _packet(project: Project, brief: Brief, sentences: list[Sentence]) -> Packet:
    """Rows have their files' labels, and the history's renames go with them. Facts are judged without labels."""
    labels = {} if brief.facts else project.corpus.file_labels(each.id for each in sentences)
    rows = [
        Row(
            line=0,
            text=sentence.text,
            mentions=sentence.original or sentence.mentions,
            label=label,
            token_lengths=sentence.token_lengths,
            split=sentence.split,
            tree=tree,
            guessed=sentence.guessed,
        )
        for sentence, tree in zip(sentences, project.trees(sentences))
        for label in sorted(labels.get(sentence.id) or [NA])
    ]
    documents = project.corpus.documents(map(key_of, sentences))
    guidelines = project.decisions.guidelines()
    entries = project.history.with_reversals(ON_RELATIONS) + _span_entries(project, {each.key for each in sentences})
    return Packet(
        format=FORMAT,
        brief=brief,
        guidelines={name: guidelines.get(name, "") for name in project.relations()},
        rows=rows,
        documents=[replace(each, evidence=()) for each in documents.values()],
        entries=list(map(without_seat, entries)),
    )


def _span_entries(project: Project, keys: set[str]) -> list[Entry]:
    """Stand-ins, with no clock, for the corrections so far. A new one that names their uids replaces those."""
    latest = {(each.item, each.entry.about): (each.entry.uid, span) for each, span in project.spans.standing()}
    return [
        Entry(uid, 0, uid, "span", key, role, json.encode(span).decode())
        for (key, role), (uid, span) in latest.items()
        if key in keys
    ]


def _work_folder(path: Path, brief: Brief) -> Path:
    """The packet's own from before, or else the first free name."""
    folder = path.with_name(f"{path.stem}-work")
    number = 1
    while folder.exists() and getattr(brief_of(folder), "id", None) != brief.id:
        number += 1
        folder = path.with_name(f"{path.stem} {number}-work")
    return folder


def unpack(path: Path) -> Path:
    """The folder beside a packet in which it is worked on. Whatever the file has that the folder lacks is added."""
    packet = read_packet(path)
    path = path.resolve()
    folder = _work_folder(path, packet.brief)
    with new_or_kept(folder):
        if not is_project(folder):
            import_rows(folder, path.name, [*packet.documents, *packet.rows], Options(negatives=[NA]), Reporter())
        with Project(folder) as project:
            project.history.merge(packet.entries)
            project.catch_up()
            for relation in packet.guidelines.keys() - project.decisions.guidelines().keys():
                project.decisions.set_guideline(relation, packet.guidelines[relation])
        with replacing(folder / BRIEF) as stream:
            stream.write(json.encode(replace(packet.brief, file=path.name)))
    return folder


def repack(project: Project) -> Path:
    """Put an opened packet's decisions into its file, which is then ready to send back."""
    brief = brief_of(project.folder)
    if not brief:
        raise FileError(project.folder, "this is not an opened packet. To hand over a whole project, copy its folder")
    path = project.folder.with_name(Path(brief.file).name)
    packet = read_packet(path)
    if packet.brief.id != brief.id:
        raise FileError(path, f"this is now another packet. Send the folder {project.folder.name} instead")
    project.history.merge(packet.entries)
    entries = [without_seat(entry) for entry in project.history.entries() if entry.kind not in TEXTS]
    if len(entries) != len(packet.entries):
        write_packet(path, replace(packet, entries=entries))
    return path
