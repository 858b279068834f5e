"""Importing an outside model's scores as a run."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
from msgspec import Struct

from core.config.settings import Settings
from core.domain.accents import Spellings, caseless, composed
from core.domain.errors import FileError
from core.domain.records import SPLITS, Mention, Sentence
from core.domain.text import tokenize
from core.events import Reporter
from core.formats.relation_list import means_no_relation
from core.formats.score_file import ScoreFile, Subject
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
        return sorted("\x1f".join(ids) for ids in pairs)


class _Corpus:
    """One pass over the corpus, keeping what is needed to match a file to it."""

    def __init__(self, project: Project, subjects: list[Subject], reporter: Reporter) -> None:
        self.summary = summary = project.corpus.summary()
        self.table, self.pairs = LabelTable(list(summary.relations), {}), PairIndex([])
        self.own_ids = project.corpus.keys_of_own_ids({subject.id for subject in subjects})
        keys = {subject.id for subject in subjects}.union(*self.own_ids.values())
        texts = {plain(subject.text) for subject in subjects} - {""}
        self.by_key: dict[str, list[int]] = defaultdict(list)
        self.by_text: dict[str, list[int]] = defaultdict(list)
        self.names: dict[int, str] = {}
        lengths, entities = array("i"), array("i")
        for row, sentence in enumerate(self.table.read(project.corpus.all_sentences(summary.last_sentence))):
            if row % 2000 == 0:
                reporter.check()
                reporter.progress("Matching the corpus", row / summary.last_sentence)
            self._note(row, sentence, keys, texts)
            words, (head, tail) = (tokens := tokenize(sentence)).words, tokens.ends
            lengths.append(len(words))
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
        if texts and (text := plain(sentence.text)) in texts:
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


def import_predictions(
    project: Project, path: Path, name: str, model: str | None, staging: Path, reporter: Reporter
) -> PredictionsResult:
    """Runs with the same `model` are grouped as its seeds. By default it is the name, less any `-seed3`."""
    project.runs.check_new_name(name)
    file = ScoreFile(path)
    subjects, relations, entries, values = _read(file, reporter)
    corpus = _Corpus(project, subjects, reporter)
    table = corpus.table

    targets = [corpus.sentences_of(subject) for subject in subjects]
    # An id column may be a mere row number, so ids mean sentences only if most of them fit.
    by_sentence = sum(map(bool, targets)) > len(targets) / 2 or not any(subject.head for subject in subjects)
    targets = targets if by_sentence else list(map(cache(corpus.bags_of), subjects))
    spellings = {caseless(name): n for n, name in enumerate(table.relations)} | {
        caseless(name): 0 for name in corpus.summary.negatives
    }
    exact = {name: n for n, name in enumerate(table.relations)}
    exact |= {old: exact[new] for old, new in corpus.summary.renames.items() if new in exact}
    known = Spellings(exact)
    columns = np.array(
        [0 if means_no_relation(r) else exact.get(known.of(r), spellings.get(caseless(r), -1)) for r in relations]
    )
    unmatched = [_describe(subject) for subject, found in zip(subjects, targets) if not found]
    unmatched += [f"the relation {relation!r}" for relation, column in zip(relations, columns) if column < 0]

    given = _fill(
        file,
        targets,
        columns,
        entries,
        values,
        (len(corpus.sentences if by_sentence else corpus.bags), len(table.relations)),
        by_sentence,
    )
    if np.isnan(given).all():
        raise FileError(path, f"nothing in it matches the project; the first that does not is {unmatched[0]}")
    empty = np.zeros((len(corpus.sentences), 0), dtype=np.float32)
    scores, sampled = given, np.zeros((2, 0, 0), dtype=np.float32)
    if by_sentence:
        scores, *few = (
            np.fmax.reduceat(given[g.members], g.offsets[:-1]) if len(g.members) else given[:0]
            for g in (table.bags, table.sampled(1), table.sampled(2))
        )
        sampled = np.stack(few)
    outputs = Outputs(
        corpus.sentences,
        np.zeros(0, ITEM),
        corpus.bags,
        scores,
        sampled,
        given if by_sentence else empty,
        empty,
        np.zeros((0, 2), np.int8),
    )

    scored = ~np.isnan(scores).all(1)
    split = max(range(len(SPLITS)), key=lambda n: (scored[table.bag_splits == n].sum(), n))
    missing = [corpus.names[bag] for bag in table.bag_ids[~scored & (table.bag_splits == split)].tolist()]
    notices = [
        f"{what} ({len(found):,}): {'; '.join(found[:20])}"
        for what, found in (("Unmatched", unmatched), ("No score", missing))
        if found
    ]
    seedless = match[1] if (match := _SEED_SUFFIX.fullmatch(name)) else name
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
        project.runs.publish(staging, info, {}).name,
        len(values),
        len({table.bag_pairs[bag] for bag in np.flatnonzero(scored).tolist()}),
        "sentences" if by_sentence else "bags",
        SPLITS[split],
        len(unmatched),
        len(missing),
        unmatched[:LISTED],
        missing[:LISTED],
    )


def _describe(subject: Subject) -> str:
    return f"{subject.head} → {subject.tail}" if subject.head else f"the sentence {subject.id!r}"


def _read(file: ScoreFile, reporter: Reporter) -> tuple[list[Subject], list[str], np.ndarray, np.ndarray]:
    """The distinct subjects and relations, [entry, 2] indices into them, and each entry's score."""
    subjects: dict[Subject, int] = {}
    relations: dict[str, int] = {}
    entries, values = array("i"), array("d")
    for _, subject, relation, value in file:
        if len(values) % 20_000 == 0:
            reporter.check()
            reporter.progress("Reading scores", file.records.text.fraction_read)
        entries.extend((subjects.setdefault(subject, len(subjects)), relations.setdefault(relation, len(relations))))
        values.append(value)
    if not values:
        raise FileError(file.path, "it holds no scores")
    return list(subjects), list(relations), np.reshape(entries, (-1, 2)), np.asarray(values)


def _fill(
    file: ScoreFile,
    targets: list[list[int]],
    columns: np.ndarray,
    entries: np.ndarray,
    values: np.ndarray,
    shape: tuple[int, int],
    by_sentence: bool,
) -> np.ndarray:
    """The matrix of scores. Two entries that give one cell different scores refuse the file."""
    scores, column = np.full(shape, np.nan), columns[entries[:, 1]]
    for copy in range(max(map(len, targets))):  # a pair or sentence may be in several splits
        row = np.array([found[copy] if copy < len(found) else -1 for found in targets])[entries[:, 0]]
        used = np.flatnonzero((row >= 0) & (column >= 0))
        scores[row[used], column[used]] = values[used]
        if len(clashes := used[~np.isclose(scores[row[used], column[used]], values[used], rtol=1e-6, atol=0)]):
            same = used[(row[used] == row[clashes[0]]) & (column[used] == column[clashes[0]])]
            wanted = {same[0], same[values[same] != values[same[0]]][0]}
            first, second = (score for number, score in enumerate(file) if number in wanted)
            hint = "" if by_sentence else ". Scores for single sentences need an id or text column"
            cause = f"{_describe(second.subject)} has the score {second.value} for {second.relation}"
            raise FileError(f"{file.path}, {second.place}", f"{cause}, but {first.place} gives {first.value}{hint}")
    return scores
