"""Importing an outside model's scores as a run."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from core.config.settings import Settings
from core.domain.accents import Spellings, caseless, composed
from core.domain.errors import FileError
from core.domain.records import PAIR_SEPARATOR, SPLITS, Mention, Sentence
from core.domain.text import tokenize
from core.events import Reporter
from core.formats.relation_list import means_no_relation
from core.formats.score_file import ScoreFile, Subject
from core.metrics.ranked import NA_COLUMN
from core.metrics.segments import Groups
from core.runs.dataset import LabelTable
from core.store.entries import now
from core.store.outputs import ITEM, Outputs
from core.store.project import Project
from core.store.runs import OUTPUTS, RunInfo

LISTED = 1000
_SEED_SUFFIX = re.compile(r"(.+?)(?:[-_ .]?seed|[-_ .]s)[-_ =]?\d+", re.IGNORECASE)


class PredictionsResult(Struct, frozen=True):
    run: str
    scores: int
    pairs: int
    level: str
    """What the file scores: bags, or sentences. A bag takes the best of its sentences' scores."""
    split: str
    unmatched: int
    missing: int
    unmatched_entries: list[str]
    missing_pairs: list[str]


def plain(name: str) -> str:
    return " ".join(caseless(name.replace("_", " ")).split())


class PairIndex:
    """Finds entity pairs by their ids or, failing that, by their names in any case and spacing."""

    def __init__(self, entities: Iterable[tuple[Mention, ...]]) -> None:
        self._ids: dict[tuple[str, ...], set[tuple[str, ...]]] = defaultdict(set)
        self._names: dict[tuple[str, ...], set[tuple[str, ...]]] = defaultdict(set)
        for mentions in entities:
            self.add(mentions)

    def add(self, mentions: tuple[Mention, ...]) -> None:
        ids = tuple(m.id for m in mentions)
        self._ids[tuple(map(composed, ids))].add(ids)
        self._names[tuple(plain(m.name) for m in mentions)].add(ids)

    def find(self, head: str, tail: str) -> list[str]:
        """Every pair that fits. More than one means that the names are ambiguous."""
        pairs = self._ids.get((composed(head), composed(tail))) or self._names.get((plain(head), plain(tail)), set())
        if (head, tail) in pairs:
            pairs = {(head, tail)}
        return sorted(PAIR_SEPARATOR.join(ids) for ids in pairs)


class _Corpus:
    """One pass over the corpus, keeping what is needed to match a file to it."""

    def __init__(self, project: Project, subjects: list[Subject], reporter: Reporter) -> None:
        self.summary = summary = project.corpus.summary()
        self.table = LabelTable(list(summary.relations), {})
        self.pairs = PairIndex([])
        self.own_ids = project.corpus.keys_of_own_ids({subject.id for subject in subjects})
        keys = {subject.id for subject in subjects}.union(*self.own_ids.values())
        texts = {plain(subject.text) for subject in subjects} - {""}
        self.by_key: dict[str, list[int]] = defaultdict(list)
        self.by_text: dict[str, list[int]] = defaultdict(list)
        self.names: dict[int, str] = {}
        lengths = array("i")
        entities = array("i")
        for row, sentence in enumerate(self.table.read(project.corpus.all_sentences(summary.last_sentence))):
            if row % 2000 == 0:
                reporter.check()
                reporter.progress("Matching the corpus", row / summary.last_sentence)
            self._note(row, sentence, keys, texts)
            tokens = tokenize(sentence)
            head, tail = tokens.ends
            lengths.append(len(tokens.words))
            entities.extend(head + tail)
        self.sentences, self.bags = self.table.blank_outputs(np.asarray(lengths), np.reshape(entities, (-1, 2, 2)))
        self.by_pair: dict[str, list[int]] = defaultdict(list)
        for bag, pair in enumerate(self.table.bag_pairs):
            self.by_pair[pair].append(bag)

    def _note(self, row: int, sentence: Sentence, keys: set[str], texts: set[str]) -> None:
        self.pairs.add(sentence.mentions)
        if sentence.original:  # scores may have been made before or after a span was corrected
            self.pairs.add(sentence.original)
        self.names.setdefault(sentence.bag, " → ".join(m.name for m in sentence.mentions))
        if sentence.key in keys:
            self.by_key[sentence.key].append(row)
        if texts:
            text = plain(sentence.text)
            if text in texts:
                self.by_text[text].append(row)

    def sentences_of(self, subject: Subject) -> list[int]:
        keys = self.own_ids.get(subject.id, {subject.id})
        rows = [row for key in keys for row in self.by_key.get(key, ())] or self.by_text.get(plain(subject.text), [])
        if not subject.head:
            return rows if len(keys) == 1 else []
        pairs = self.pairs.find(subject.head, subject.tail)
        return [row for row in rows if self.table.bag_pairs[self.table.sentence_bags[row]] in pairs]

    def bags_of(self, subject: Subject) -> list[int]:
        """Of namesakes, the pair in test is meant if there is just one."""
        pairs = self.pairs.find(subject.head, subject.tail)
        if len(pairs) > 1:
            pairs = [p for p in pairs if any(SPLITS[self.table.bag_splits[bag]] == "test" for bag in self.by_pair[p])]
        return self.by_pair[pairs[0]] if len(pairs) == 1 else []

    def columns_of(self, relations: list[str]) -> np.ndarray:
        """The column of each of a file's relations, by its spelling or else in any case. -1 if it has none."""
        exact = {name: column for column, name in enumerate(self.table.relations)}
        exact |= {old: exact[new] for old, new in self.summary.renames.items() if new in exact}
        loose = {caseless(name): column for column, name in enumerate(self.table.relations)}
        loose |= {caseless(name): NA_COLUMN for name in self.summary.negatives}
        spellings = Spellings(exact)

        def column_of(relation: str) -> int:
            if means_no_relation(relation):
                return NA_COLUMN
            return exact.get(spellings.of(relation), loose.get(caseless(relation), -1))

        return np.array([column_of(relation) for relation in relations])

    def outputs_of(self, given: np.ndarray, by_sentence: bool) -> Outputs:
        """From a file's scores for sentences, or for bags."""

        def best_of(groups: Groups) -> np.ndarray:
            return np.fmax.reduceat(given[groups.members], groups.offsets[:-1]) if len(groups.members) else given[:0]

        empty = np.zeros((len(self.sentences), 0), dtype=np.float32)
        if by_sentence:
            scores = best_of(self.table.bags)
            sampled = np.stack([best_of(self.table.sampled(size)) for size in (1, 2)])
        else:
            scores = given
            sampled = np.zeros((2, 0, 0), dtype=np.float32)
        return Outputs(
            sentences=self.sentences,
            items=np.zeros(0, ITEM),
            bags=self.bags,
            scores=scores,
            sampled=sampled,
            probabilities=given if by_sentence else empty,
            attention=empty,
            evidence=np.zeros((0, 2), np.int8),
        )


class _Entries(NamedTuple):
    """A file's scores. The arrays have an element for each."""

    subjects: list[Subject]
    relations: list[str]
    subject_numbers: np.ndarray
    relation_numbers: np.ndarray
    values: np.ndarray


def import_predictions(
    project: Project, path: Path, name: str, model: str | None, staging: Path, reporter: Reporter
) -> PredictionsResult:
    """Runs with the same `model` are grouped as its seeds. By default it is the name, less any `-seed3`."""
    project.runs.check_new_name(name)
    file = ScoreFile(path)
    entries = _read(file, reporter)
    subjects = entries.subjects
    corpus = _Corpus(project, subjects, reporter)
    table = corpus.table

    targets = [corpus.sentences_of(subject) for subject in subjects]
    # An id column may be a mere row number, so ids mean sentences only if most of them fit.
    by_sentence = sum(map(bool, targets)) > len(targets) / 2 or not any(subject.head for subject in subjects)
    targets = targets if by_sentence else list(map(cache(corpus.bags_of), subjects))
    columns = corpus.columns_of(entries.relations)
    unmatched = [_describe(subject) for subject, rows in zip(subjects, targets) if not rows]
    unmatched += [f"the relation {relation!r}" for relation, column in zip(entries.relations, columns) if column < 0]

    shape = len(corpus.sentences if by_sentence else corpus.bags), len(table.relations)
    given = _fill(file, entries, targets=targets, columns=columns, shape=shape, by_sentence=by_sentence)
    if np.isnan(given).all():
        raise FileError(path, f"nothing in it matches the project; the first that does not is {unmatched[0]}")
    outputs = corpus.outputs_of(given, by_sentence)

    scored = ~np.isnan(outputs.scores).all(1)
    split = max(range(len(SPLITS)), key=lambda n: (scored[table.bag_splits == n].sum(), n))
    missing = [corpus.names[bag] for bag in table.bag_ids[~scored & (table.bag_splits == split)].tolist()]
    notices = [
        f"{what} ({len(names):,}): {'; '.join(names[:20])}"
        for what, names in (("Unmatched", unmatched), ("No score", missing))
        if names
    ]
    seeded = _SEED_SUFFIX.fullmatch(name)
    seedless = seeded[1] if seeded else name
    info = RunInfo(
        name=name,
        model=model or seedless,
        settings=Settings(),
        labels="distant",
        status="imported",
        created=now(),
        device="",
        precision="",
        relations=table.relations,
        unchecked=(),
        evidence="",
        revision=corpus.summary.revision,
        decisions=0,
        epochs=(),
        best_epoch=0,
        notices=(f"Imported from {path.name}.", *notices),
    )
    outputs.save(staging / OUTPUTS)
    return PredictionsResult(
        run=project.runs.publish(staging, info, {}).name,
        scores=len(entries.values),
        pairs=len({table.bag_pairs[bag] for bag in np.flatnonzero(scored).tolist()}),
        level="sentences" if by_sentence else "bags",
        split=SPLITS[split],
        unmatched=len(unmatched),
        missing=len(missing),
        unmatched_entries=unmatched[:LISTED],
        missing_pairs=missing[:LISTED],
    )


def _describe(subject: Subject) -> str:
    return f"{subject.head} → {subject.tail}" if subject.head else f"the sentence {subject.id!r}"


def _read(file: ScoreFile, reporter: Reporter) -> _Entries:
    subjects: dict[Subject, int] = {}
    relations: dict[str, int] = {}
    subject_numbers = array("i")
    relation_numbers = array("i")
    values = array("d")
    for _, subject, relation, value in file:
        if len(values) % 20_000 == 0:
            reporter.check()
            reporter.progress("Reading scores", file.records.text.fraction_read)
        subject_numbers.append(subjects.setdefault(subject, len(subjects)))
        relation_numbers.append(relations.setdefault(relation, len(relations)))
        values.append(value)
    if not values:
        raise FileError(file.path, "it holds no scores")
    return _Entries(
        subjects=list(subjects),
        relations=list(relations),
        subject_numbers=np.asarray(subject_numbers),
        relation_numbers=np.asarray(relation_numbers),
        values=np.asarray(values),
    )


def _fill(
    file: ScoreFile,
    entries: _Entries,
    *,
    targets: list[list[int]],
    columns: np.ndarray,
    shape: tuple[int, int],
    by_sentence: bool,
) -> np.ndarray:
    """The matrix of scores, from each subject's rows and each relation's column.

    Two entries that give one cell different scores refuse the file.
    """
    scores = np.full(shape, np.nan)
    values = entries.values
    column = columns[entries.relation_numbers]
    for copy in range(max(map(len, targets))):  # a pair or sentence may be in several splits
        row = np.array([rows[copy] if copy < len(rows) else -1 for rows in targets])[entries.subject_numbers]
        used = np.flatnonzero((row >= 0) & (column >= 0))
        scores[row[used], column[used]] = values[used]
        clashes = used[~np.isclose(scores[row[used], column[used]], values[used], rtol=1e-6, atol=0)]
        if len(clashes):
            same = used[(row[used] == row[clashes[0]]) & (column[used] == column[clashes[0]])]
            wanted = {same[0], same[values[same] != values[same[0]]][0]}
            first, second = (score for number, score in enumerate(file) if number in wanted)
            hint = "" if by_sentence else ". Scores for single sentences need an id or text column"
            cause = f"{_describe(second.subject)} has the score {second.value} for {second.relation}"
            raise FileError(f"{file.path}, {second.place}", f"{cause}, but {first.place} gives {first.value}{hint}")
    return scores
