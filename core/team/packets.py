"""Cutting packets of work, opening one as a small project, and putting its decisions back into its file."""

import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from uuid import uuid4

import numpy as np
from msgspec import Struct, json
from msgspec.structs import replace

from core.corpus.importing import Options, import_rows
from core.domain.documents import key_of
from core.domain.errors import BagwiseError, FileError
from core.domain.files import replacing
from core.domain.records import NA, Row
from core.evaluation.judging.pool import Plan, make_pool
from core.events import Reporter
from core.review.queue import Filter, build_queue
from core.store.brief import BRIEF, Brief, brief_of
from core.store.entries import ON_RELATIONS, TEXTS, Entry, person_of, tidy_name, without_seat
from core.store.marks import Key
from core.store.project import Project, is_project, new_or_kept
from core.suspects.beliefs import load_beliefs
from core.suspects.signals import load_signals
from core.team.packet_file import FORMAT, SUFFIX, Packet, read_packet, write_packet


class Cut(Struct, frozen=True):
    annotators: Sequence[str]
    size: int | None = None
    """Items in all; by default every open one."""
    overlap: float = 0.2
    filter: Filter = Filter("all")
    """The queue that sentences come from. Suspects are taken from the top, and any other at random."""
    runs: Sequence[str] = ()
    """With `top`, these runs' facts are to be judged, in place of sentences."""
    top: int = 300
    seed: int = 0


class Written(Struct, frozen=True):
    file: str
    annotator: str
    items: int
    shared: int
    """Of those, how many someone else has too."""


def deal[Item](fresh: Sequence[Item], taken: Sequence[Item], cut: Cut) -> list[tuple[list[Item], int]]:
    """Each annotator's items, shuffled, and how many of them are shared.

    Several annotators all get the overlap. A lone one's comes from what others have decided or been given.
    """
    rng, hands = np.random.default_rng(cut.seed), len(cut.annotators)
    whole = len(fresh) if hands > 1 else round(len(fresh) / (1 - cut.overlap)) if cut.overlap < 1 else len(taken)
    size = whole if cut.size is None else cut.size
    if hands == 1:
        shared = [taken[n] for n in rng.permutation(len(taken))[: round(cut.overlap * size)].tolist()]
        own = list(fresh[: size - len(shared)]) * (cut.overlap < 1)
    else:
        chosen = [fresh[n] for n in rng.permutation(min(size, len(fresh))).tolist()]
        shared, own = chosen[: round(cut.overlap * len(chosen))], chosen[round(cut.overlap * len(chosen)) :]
    dealt = (shared + own[hand::hands] for hand in range(hands))
    return [([items[n] for n in rng.permutation(len(items)).tolist()], len(shared)) for items in dealt]


def _sentences(project: Project, cut: Cut) -> tuple[list[Key], set[Key]]:
    """The queue's sentences in the order to deal them, and those that someone has decided."""
    signals = load_signals(project) if cut.filter.is_ranked else None
    if not (beliefs := load_beliefs(signals) if signals else None) and cut.filter.is_ranked:
        raise BagwiseError("The queue of suspects is not ready. Open Review or run `bagwise suspects` first.")
    queue = build_queue(project, None, replace(cut.filter, view="all") if beliefs else cut.filter)
    ids = np.sort(project.corpus.match_bags(queue.bags.tolist()).sentences)
    ids = np.random.default_rng(cut.seed).permutation(ids[queue.is_target(ids)])
    ids = ids[np.argsort(-beliefs.suspicion_of(ids), kind="stable")] if beliefs else ids
    keys, decided = project.corpus.keys_of(ids.tolist()), project.decisions.keys()
    return [(key, "") for key in dict.fromkeys(keys)], {(key, "") for key in decided}


def cut_packets(project: Project, out: Path, cut: Cut) -> list[Written]:
    """One file for each annotator. It holds nobody's decisions, and the project remembers who was given what."""
    names = list(map(tidy_name, cut.annotators))
    if not names or not all(names) or not 0 <= cut.overlap <= 1 or (cut.size is not None and cut.size < 1):
        raise BagwiseError("Name at least one annotator, a size of at least 1, and an overlap from 0 to 1.")
    is_file = len(names) == 1 and bool(out.suffix) and not out.is_dir()
    paths = [out if is_file else out / (re.sub(r"[^\w-]+", "_", name) + SUFFIX) for name in names]
    if len({person_of(str(path)) for path in paths}) < len(paths):
        raise BagwiseError("Give each annotator a name of their own.")
    if there := next((path for path in paths if path.exists() or project.owns(path)), None):
        raise FileError(there, "this is already there, and may hold someone's work. Choose another place")
    if cut.runs:
        pool = make_pool(project, Plan(tuple(cut.runs), cut.top, seed=cut.seed, split=cut.filter.split))
        items, done, bags = (
            [fact.key for fact in pool.facts],
            set(project.verdicts.all()),
            {f.key: f.bag for f in pool.facts},
        )
        theirs = set(project.verdicts.by(names[0]))
    else:
        (items, done), bags = _sentences(project, cut), {}
        theirs = {(key, "") for key in project.decisions.keys(annotator=names[0])}
    given = project.assigned.all()
    done |= given.keys()
    theirs |= {item for item, people in given.items() if person_of(names[0]) in map(person_of, people)}
    taken = [item for item in items if item in done and item not in theirs]
    hands = deal([item for item in items if item not in done], taken, cut)
    if not all(hand for hand, _ in hands):
        raise BagwiseError("There is too little left to share out: the rest is decided, or already in a packet.")
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    for name, path, (hand, _) in zip(names, paths, hands):
        write_packet(
            path, _packet(project, Brief(uuid4().hex, name, project.folder.name, hand * bool(bags)), hand, bags)
        )
        given |= {item: [*given.get(item, ()), name] for item in hand}
    project.assigned.add({item: given[item] for hand, _ in hands for item in hand}, project.annotator)
    return [Written(str(path), name, len(hand), shared) for name, path, (hand, shared) in zip(names, paths, hands)]


def _packet(project: Project, brief: Brief, items: list[Key], bags: dict[Key, int]) -> Packet:
    corpus, guidelines = project.corpus, project.decisions.guidelines()
    if bags:
        ids = corpus.match_bags({bags[item] for item in items}).sentences.tolist()
    else:
        by_key = dict(corpus.ids_of_keys(key for key, _ in items))
        ids = [by_key[key] for key, _ in items]
    found, rows = corpus.sentences(ids), []
    file_labels = corpus.file_labels(ids)
    sentences = [found[id_] for id_ in ids]
    for each, tree in zip(sentences, project.trees(sentences)):
        mentions = each.original or each.mentions
        for label in [NA] if bags else sorted(file_labels[each.id]) or [NA]:
            rows.append(
                Row(0, each.text, mentions, label, each.token_lengths, None, each.split, tree, guessed=each.guessed)
            )
    documents = [replace(each, evidence=()) for each in corpus.documents(map(key_of, sentences)).values()]
    guidelines = {name: guidelines.get(name, "") for name in project.relations()}
    entries = project.history.with_reversals(ON_RELATIONS) + _span_entries(project, {each.key for each in sentences})
    return Packet(FORMAT, brief, guidelines, rows, documents, list(map(without_seat, entries)))


def _span_entries(project: Project, keys: set[str]) -> list[Entry]:
    """Stand-ins, with no clock, for the corrections so far. A new one that names their uids replaces those."""
    latest = {(each.item, each.entry.about): (each.entry.uid, span) for each, span in project.spans.standing()}
    return [
        Entry(uid, 0, uid, "span", key, role, json.encode(span).decode())
        for (key, role), (uid, span) in latest.items()
        if key in keys
    ]


def unpack(path: Path) -> Path:
    """The folder beside a packet in which it is worked on. Whatever the file has that the folder lacks is added."""
    packet, path = read_packet(path), path.resolve()
    places = (path.with_name(path.stem + f" {n}" * (n > 1) + "-work") for n in count(1))
    folder = next(
        each for each in places if not each.exists() or getattr(brief_of(each), "id", None) == packet.brief.id
    )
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
    if not (brief := brief_of(project.folder)):
        raise FileError(project.folder, "this is not an opened packet. To hand over a whole project, copy its folder")
    packet = read_packet(path := project.folder.with_name(Path(brief.file).name))
    if packet.brief.id != brief.id:
        raise FileError(path, f"this is now another packet. Send the folder {project.folder.name} instead")
    project.history.merge(packet.entries)
    entries = [without_seat(entry) for entry in project.history.entries() if entry.kind not in TEXTS]
    if len(entries) != len(packet.entries):
        write_packet(path, replace(packet, entries=entries))
    return path
