"""What a published run learnt from: its own record, or the best that an older run's folder allows."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.domain.files import replacing
from core.runs.leaks import Hasher, Learnt, content_of, digests_of
from core.store.db import is_writable
from core.store.outputs import SEEN, Role, rows_of
from core.store.project import DECISIONS, Project
from core.store.runs import LEARNT, Run


class Hashed(NamedTuple):
    """The corpus's sentences, ascending by id."""

    ids: np.ndarray
    hashes: np.ndarray


def learnt_by(project: Project, run: Run, corpus: Hashed | None = None) -> Learnt:
    """The record of a run that was trained here. An older run's is made once and cached."""
    if run.has_record:
        run.verify(LEARNT)
        return Learnt.load(run.folder / LEARNT)
    path = run.cached(LEARNT)
    if path.exists():
        return Learnt.load(path)
    learnt = _recovered(project, run, corpus or _hashed(project))
    if _may_cache(project, path):
        learnt.save(path)
    return learnt


def record_older_runs(project: Project) -> None:
    """Call this before sentences are removed, since older runs know theirs only by id."""
    for run in project.runs.all():
        if not run.has_record and not run.is_imported and not run.faults():
            learnt_by(project, run)


def is_known(project: Project, run: Run) -> bool:
    """Whether all that the run learnt from is on record."""
    return not run.is_imported and (run.has_record or learnt_by(project, run).lost == 0)


def seen_by(project: Project, run: Run) -> np.ndarray:
    """The `Seen` flags of each sentence of the run's outputs. Only outputs of older versions lack them."""
    outputs = run.outputs
    if run.is_imported:
        return np.zeros(len(outputs.sentences), dtype=np.uint8)
    if SEEN in outputs.extras:
        return outputs.extras[SEEN]
    path = run.cached(f"{SEEN}-{run.revision}.npy")
    if path.exists():
        return np.load(path, allow_pickle=False)
    corpus = _hashed(project)
    rows = rows_of(outputs.sentences, corpus.ids)
    seen = np.zeros(len(outputs.sentences), dtype=np.uint8)
    seen[rows[rows >= 0]] = learnt_by(project, run, corpus).seen(corpus.hashes)[rows >= 0]
    if _may_cache(project, path):
        with replacing(path) as stream:
            np.save(stream, seen, allow_pickle=False)
    return seen


def training_data(project: Project, run: Run) -> frozenset[tuple[str, int]]:
    """Equal for runs that were trained on the same sentences with the same distant labels."""
    digests: dict[str, int] = {}
    for relation, digest in zip(run.relations, learnt_by(project, run).digests.tolist()):
        digests[relation] = (digests.get(relation, 0) + digest) % 2**64
    return frozenset((relation, digest) for relation, digest in digests.items() if digest)


def _may_cache(project: Project, path: Path) -> bool:
    if not is_writable(project.folder / DECISIONS):
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    return True


def _hashed(project: Project) -> Hashed:
    ids = []
    hasher = Hasher()
    for sentence in project.corpus.all_sentences(project.corpus.summary().last_sentence):
        ids.append(sentence.id)
        hasher.add(sentence)
    return Hashed(np.array(ids, dtype=np.int64), hasher.finish())


def _recovered(project: Project, run: Run, corpus: Hashed) -> Learnt:
    """Ids are never reused, so the run's first outputs name what it learnt from, as far as that is still here."""
    run.verify()
    outputs = run.first_outputs
    bags = outputs.bags[outputs.sentences["bag"]]
    rows = rows_of(outputs.sentences, corpus.ids)
    roles = np.where(rows >= 0, bags["role"][rows], Role.UNUSED)
    lost = int(np.count_nonzero(bags["role"]) - np.count_nonzero(roles))

    # A few sentences are also known by key, and so are found again in another split.
    keys = {Role.TRAINED: list(run.decisions()), Role.SELECTED: []}
    sampled = bags["role"][rows_of(outputs.sentences, list(run.info.sample_keys))]
    for key, role in zip(run.info.sample_keys.values(), sampled.tolist()):
        if role != Role.UNUSED:
            keys[role].append(key)
    learnt = {
        role: corpus.hashes[(roles == role) | np.isin(corpus.ids, project.corpus.match_keys(known).sentences)]
        for role, known in keys.items()
    }
    if lost:  # these outputs also flag the bags whose pair was learnt from in another split
        twins = corpus.hashes[(rows >= 0) & (roles == Role.UNUSED) & bags["leaked"][rows]]
        twins["text"] = 0
        learnt[Role.TRAINED] = np.concatenate([learnt[Role.TRAINED], twins])

    hashes = np.zeros(len(outputs.sentences), corpus.hashes.dtype)
    hashes["text"] = outputs.sentences["id"]  # stands in for a text that is gone
    hashes[rows[rows >= 0]] = corpus.hashes[rows >= 0]
    items = outputs.items[outputs.bags["role"][outputs.item_bags] == Role.TRAINED]
    digests = digests_of(hashes[items["sentence"]], items["label"], len(run.relations))
    return Learnt(content_of(learnt[Role.TRAINED]), content_of(learnt[Role.SELECTED]), digests, lost)
