"""Reading the imported corpus. Methods that return an iterator scan it and are for jobs, not the window."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import DecodeError, Struct, field, json
from msgspec.structs import replace

from core.domain.accents import composed, decomposed
from core.domain.errors import Damaged
from core.domain.records import NA, Bag, Document, Mention, Problem, Row, Sentence, Tree, sentence_key
from core.domain.text import UNSPACED, Span
from core.metrics.classification import has_directions
from core.store.db import AMONG, Database, among

_mentions = json.Decoder(tuple[Mention, ...]).decode
_lengths = json.Decoder(tuple[int, ...]).decode
_UNSPACED = re.compile(f"[{UNSPACED}]")
_OWN_LABEL = f"iif(overruled, '{NA}', label)"
_FILE_LABEL = f"coalesce(spelling, {_OWN_LABEL})"
_SAME_ROW = "SELECT 1 FROM rows WHERE sentence_id = s.id AND overruled IS NULL AND own_id IS r.own_id"
_SENTENCES = """
    SELECT id, key, bag_id, split, text, mentions, token_lengths, guessed,
           (SELECT json_group_array(DISTINCT label) FROM rows WHERE sentence_id = s.id)
    FROM sentences s"""


class SplitSize(Struct, frozen=True):
    sentences: int
    bags: int


class Summary(Struct, frozen=True):
    """Figures computed at import, so that nothing else has to scan for them."""

    revision: int = 0
    """Goes up with each import that changes the corpus."""
    rows: int = 0
    sentences: int = 0
    bags: int = 0
    last_sentence: int = 0
    splits: dict[str, SplitSize] = {}
    relations: dict[str, dict[str, int]] = field(default_factory=lambda: {NA: {}})
    """Sentences by relation and split: NA, then the relation list, then any others by name."""
    listed: tuple[str, ...] = ()
    negatives: tuple[str, ...] = ()
    """How the files spell NA. Export uses the first."""
    bag_sizes: dict[int, int] = {}
    leaks: int = 0
    rejected: int = 0
    arity: int = 2
    """Entities in each sentence."""
    documents: int = 0
    local: bool = False
    """Whether every entity belongs to one text, and to no knowledge base."""
    typed: bool = False
    """Whether the files give every entity's type."""
    last_bag: int = 0
    renames: dict[str, str] = {}
    """Those that the rows' labels have been through."""
    guessed: int = 0
    reversed_leaks: int = 0
    """Dev and test pairs that another split has only with head and tail exchanged."""

    @property
    def size(self) -> int:
        """Sentences, with one that is in several splits counted in each."""
        return sum(split.sentences for split in self.splits.values())

    @property
    def is_by_sentence(self) -> bool:
        """Whether each sentence was labelled on its own, with one relation, as in SemEval and TACRED."""
        return not self.documents and (self.local or has_directions(self.relations))


class Leak(Struct, frozen=True):
    names: tuple[str, ...]
    splits: tuple[str, ...]
    shared_sentences: int


class Matches(NamedTuple):
    """Sentence ids, and the bag of each."""

    sentences: np.ndarray
    bags: np.ndarray


class Origin(NamedTuple):
    files: set[int]
    own_ids: set[str]


LACKING_KEYS = "SELECT j.value FROM json_each(?) j WHERE NOT EXISTS (SELECT 1 FROM sentences WHERE key = j.value)"
LACKING_PAIRS = "SELECT j.value FROM json_each(?) j WHERE NOT EXISTS (SELECT 1 FROM bags WHERE pair = j.value)"


def searchable(text: str) -> str:
    """Space out unspaced scripts, so that search finds any run of their characters."""
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)


@lru_cache(maxsize=4096)
def _labels(stored: str) -> tuple[str, ...]:
    return tuple(sorted(json.decode(stored)))


def _corrected[Corrected: (Sentence, Row)](imported: Corrected, spans: Mapping[int, Span]) -> Corrected:
    mentions = list(imported.mentions)
    for role, old in enumerate(imported.mentions):
        start, end = spans.get(role, (old.start, old.end))
        if (start, end) != (old.start, old.end) and end <= len(imported.text):
            mentions[role] = Mention(start, end, old.id, imported.text[start:end], old.type)
    return replace(imported, mentions=tuple(mentions), original=imported.mentions, guessed=False)


def _integers(joined: str | None) -> np.ndarray:
    """Parse `group_concat`'s text, which crosses from SQLite many times faster than rows do."""
    return np.fromstring(joined or "", dtype=np.int64, sep=",")


OWNERS = "SELECT group_concat(id), group_concat(bag_id) FROM sentences"


def packed_owners(row: Sequence[Any]) -> bytes:
    """From the row that `OWNERS` gives."""
    ids, bags = map(_integers, row)
    owners = np.zeros(ids.max(initial=0) + 1, "<i4")
    owners[ids] = bags
    return owners.tobytes()


class Corpus:
    def __init__(self, path: Path, create: bool = True) -> None:
        self.db = Database(path, create, page_size=16384)
        self._owners = -1, np.zeros(0, dtype=np.int32)
        self.spans: dict[str, dict[int, Span]] = {}
        """People's corrections of entities' spans, by sentence key and entity. The history holds them."""

    def _sentence(self, row: Any) -> Sentence:
        id_, key, bag, split, text, mentions, lengths, guessed, labels = row
        try:
            lengths = lengths and _lengths(lengths)
            mentions = _mentions(mentions)
        except DecodeError, TypeError:
            raise Damaged(self.db.path, "a sentence cannot be read") from None
        sentence = Sentence(id_, key, bag, split, text, mentions, lengths, _labels(labels), guessed=bool(guessed))
        return _corrected(sentence, self.spans[key]) if key in self.spans else sentence

    def summary(self) -> Summary:
        try:
            return json.decode(self.db.value("SELECT value FROM meta WHERE name = 'summary'") or "{}", type=Summary)
        except DecodeError:
            raise Damaged(self.db.path, "its summary cannot be read") from None

    def owners(self) -> np.ndarray:
        """By sentence id, its bag. A filter that finds most of the corpus could not look each one up in time."""
        summary = self.summary()
        if self._owners[0] != summary.revision:
            stored = self.db.value("SELECT value FROM meta WHERE name = 'owners'")
            self._owners = summary.revision, np.frombuffer(stored or packed_owners(self.db.rows(OWNERS)[0]), "<i4")
        return self._owners[1]

    def leaks(self, limit: int) -> list[Leak]:
        rows = self.db.rows("SELECT mentions, splits, shared_sentences FROM leaks LIMIT ?", limit)
        return [Leak(tuple(m.name for m in _mentions(a)), tuple(json.decode(b)), n) for a, b, n in rows]

    def problems(self, limit: int) -> list[Problem]:
        """The newest file's problems first."""
        sql = """SELECT name, line, cause, kept FROM problems JOIN sources ON sources.id = source_id
                 ORDER BY source_id DESC, kept, line LIMIT ?"""
        return [Problem(name, line, cause, bool(kept)) for name, line, cause, kept in self.db.rows(sql, limit)]

    # Look-ups by index

    def last_ids(self) -> tuple[int, int]:
        """The highest bag id and sentence id. None is ever used twice, so replacing a corpus leaves gaps."""
        summary = self.summary()
        return max(summary.last_bag, summary.bags), summary.last_sentence

    def bag_ids(self) -> np.ndarray:
        if (last := self.last_ids()[0]) == self.summary().bags:
            return np.arange(1, last + 1)
        return np.sort(_integers(self.db.value("SELECT group_concat(id) FROM bags")))

    def is_stale(self) -> bool:
        """Whether an upgrade has left the labels to be worked out again."""
        return bool(self.db.value("SELECT 1 FROM meta WHERE name = 'stale'"))

    def lacking_keys(self, keys: Iterable[str]) -> set[str]:
        return {key for (key,) in self.db.rows(LACKING_KEYS, among(sorted(keys)))}

    def lacking_pairs(self, pairs: Iterable[str]) -> set[str]:
        return {pair for (pair,) in self.db.rows(LACKING_PAIRS, among(pairs))}

    def origins(self, ids: Iterable[int]) -> dict[int, Origin]:
        """The imports that brought each sentence, and the ids that their files gave it."""
        origins: dict[int, Origin] = {}
        sql = f"SELECT sentence_id, source_id, own_id FROM rows WHERE sentence_id {AMONG}"
        for id_, file, own_id in self.db.rows(sql, among(ids)):
            origin = origins.setdefault(id_, Origin(set(), set()))
            origin.files.add(file)
            if own_id:
                origin.own_ids.add(own_id)
        return origins

    def file_labels(self, ids: Iterable[int]) -> dict[int, set[str]]:
        """Each sentence's relations as its files have them, before any renaming or merging."""
        negatives = {NA, *self.summary().negatives}
        labels: dict[int, set[str]] = {}
        sql = f"SELECT sentence_id, {_FILE_LABEL} FROM rows WHERE sentence_id {AMONG}"
        for id_, label in self.db.rows(sql, among(ids)):
            labels.setdefault(id_, set()).update({label} - negatives)
        return labels

    def some_keys(self, count: int) -> list[str]:
        """Keys are hashes, so the lowest are a random sample."""
        return [key for (key,) in self.db.rows("SELECT DISTINCT key FROM sentences ORDER BY key LIMIT ?", count)]

    def bags(self, ids: Iterable[int]) -> dict[int, Bag]:
        rows = self.db.rows(f"SELECT id, split, pair, mentions, labels, size FROM bags WHERE id {AMONG}", among(ids))
        return {
            id_: Bag(id_, split, pair, tuple(m.name for m in _mentions(mentions)), _labels(labels), size)
            for id_, split, pair, mentions, labels, size in rows
        }

    def bags_of_pairs(self, pairs: Iterable[str], split: str) -> dict[str, int]:
        sql = f"SELECT pair, id FROM bags INDEXED BY bags_by_pair WHERE pair {AMONG} AND split = ?"
        return {pair: id_ for pair, id_ in self.db.rows(sql, among(pairs), split)}  # noqa: C416

    def bag_sizes(self, ids: np.ndarray) -> np.ndarray:
        sql = "SELECT group_concat(size) FROM json_each(?) j CROSS JOIN bags ON bags.id = j.value"
        return _integers(self.db.value(sql, among(ids.tolist())))

    def bags_in(self, split: str) -> np.ndarray:
        return _integers(self.db.value("SELECT group_concat(id) FROM bags WHERE split = ?", split))

    def members(self, bag: int) -> dict[int, str]:
        """The key of each sentence of a bag, by sentence id in import order."""
        keys = self.db.value("SELECT json_group_object(id, key) FROM sentences WHERE bag_id = ?", bag)
        return dict(sorted(json.decode(keys, type=dict[int, str]).items()))

    def first_members(self, bags: Iterable[int], limit: int) -> list[int]:
        """Up to `limit` sentence ids of each bag."""
        sql = "SELECT id FROM sentences WHERE bag_id = ? LIMIT ?"
        return [id_ for bag in bags for (id_,) in self.db.rows(sql, bag, limit)]

    def sentences(self, ids: Iterable[int]) -> dict[int, Sentence]:
        return {row[0]: self._sentence(row) for row in self.db.rows(f"{_SENTENCES} WHERE id {AMONG}", among(ids))}

    def with_keys(self, keys: Iterable[str]) -> list[Sentence]:
        """A sentence that is in several splits comes once for each."""
        return [self._sentence(row) for row in self.db.rows(f"{_SENTENCES} WHERE key {AMONG} ORDER BY id", among(keys))]

    def keys_by_id(self, ids: Iterable[int]) -> dict[int, str]:
        """The key of each that is there."""
        return dict(self.db.rows(f"SELECT id, key FROM sentences WHERE id {AMONG}", among(ids)))

    def keys_of(self, ids: Iterable[int]) -> list[str]:
        sql = "SELECT json_group_array(s.key) FROM json_each(?) j CROSS JOIN sentences s ON s.id = j.value"
        return json.decode(self.db.value(sql, among(ids)))

    def ids_of_keys(self, keys: Iterable[str]) -> Sequence[tuple[str, int]]:
        return self.db.rows(f"SELECT key, id FROM sentences WHERE key {AMONG}", among(keys))

    def file_trees(self, ids: Iterable[int]) -> dict[int, Tree]:
        rows = self.db.rows(f"SELECT id, tree FROM sentences WHERE id {AMONG} AND tree IS NOT NULL", among(ids))
        return {id_: json.decode(tree, type=Tree) for id_, tree in rows}

    def documents(self, keys: Iterable[str | None]) -> dict[str, Document]:
        rows = self.db.rows(f"SELECT key, document FROM documents WHERE key {AMONG}", among(set(keys)))
        return {key: json.decode(document, type=Document) for key, document in rows}

    def _matches(self, source: str, *parameters: Any) -> Matches:
        """`source` selects `id`. The search index still has the ids of removed sentences, which have no bag."""
        ids = _integers(self.db.value(f"SELECT group_concat(id) FROM ({source})", *parameters))
        owners = self.owners()
        ids = ids[ids < len(owners)]
        ids = ids[owners[ids] > 0]
        return Matches(ids, owners[ids].astype(np.int64))

    def match_keys(self, keys: Iterable[str]) -> Matches:
        return self._matches(
            "SELECT s.id FROM json_each(?) j CROSS JOIN sentences s ON s.key = j.value", among(dict.fromkeys(keys))
        )

    def match_sentences(self, ids: Iterable[int]) -> Matches:
        return self._matches(f"SELECT id FROM sentences WHERE id {AMONG}", among(ids))

    def match_bags(self, ids: Iterable[int]) -> Matches:
        return self._matches(f"SELECT id FROM sentences WHERE bag_id {AMONG}", among(ids))

    def match_label(self, label: str) -> Matches:
        return self._matches("SELECT DISTINCT sentence_id AS id FROM rows WHERE label = ?", label)

    def match_guessed(self) -> Matches:
        return self._matches("SELECT id FROM sentences WHERE guessed")

    def match_words(self, query: str) -> Matches:
        """Sentences with every word or "quoted phrase" of the query. A last bare word may be a prefix."""
        terms = [term for term in re.findall(r'"[^"]*"|[^\s"]+', query) if re.search(r"[^\W_]", term)]
        phrases = []
        for number, term in enumerate(terms, 1):
            star = "*" if number == len(terms) and term[0] != '"' and len(term) > 1 else ""
            words = term.strip('"').replace("\x00", " ")
            forms = dict.fromkeys([words, composed(words), decomposed(words)])
            phrases.append("(" + " OR ".join(f'"{searchable(form)}"{star}' for form in forms) + ")")
        return self._matches("SELECT rowid AS id FROM search WHERE search MATCH ?", " AND ".join(phrases) or '""')

    # The ids that files use

    def keys_of_own_ids(self, ids: Iterable[str]) -> dict[str, set[str]]:
        """The sentences that each of the files' own ids names. More than one makes it unusable."""
        sql = f"SELECT own_id, key FROM rows JOIN sentences s ON s.id = sentence_id WHERE own_id {AMONG}"
        keys: dict[str, set[str]] = {}
        for own_id, key in self.db.rows(sql, among(ids)):
            keys.setdefault(own_id, set()).add(key)
        return keys

    def ambiguous_own_ids(self) -> set[str]:
        sql = """SELECT own_id FROM rows JOIN sentences s ON s.id = sentence_id WHERE own_id IN
                     (SELECT own_id FROM rows WHERE own_id IS NOT NULL GROUP BY own_id HAVING count(*) > 1)
                 GROUP BY own_id HAVING count(DISTINCT key) > 1"""
        return {own_id for (own_id,) in self.db.rows(sql)}

    # Scans

    def all_sentences(self, last: int) -> Iterator[Sentence]:
        """Sentences up to id `last`. Ids only grow, so this repeats exactly while an import goes on."""
        return map(self._sentence, self.db.stream(f"{_SENTENCES} WHERE id <= ? ORDER BY id", last))

    def texts(self) -> Iterator[tuple[int, str]]:
        return self.db.stream("SELECT id, text FROM sentences")

    def count_keys(self, split: str | None) -> int:
        summary = self.summary()
        return summary.splits[split].sentences if split else summary.sentences

    def with_file_trees(self) -> np.ndarray:
        return _integers(self.db.value("SELECT group_concat(id) FROM sentences WHERE tree IS NOT NULL"))

    def all_bags(self) -> Iterator[tuple[int, str, tuple[Mention, ...]]]:
        """Each bag's id, split and entities."""
        return ((id_, split, _mentions(m)) for id_, split, m in self.db.stream("SELECT id, split, mentions FROM bags"))

    def instances(self) -> Iterator[tuple[int, int, str, str]]:
        """Each row of the files as its sentence, its bag, its label and its file's name. Benchmarks count rows."""
        sql = f"SELECT sentence_id, bag_id, {_OWN_LABEL}, name FROM rows JOIN sources s ON s.id = source_id"
        return self.db.stream(sql)

    def gold(self) -> Iterator[tuple[int, list[str]]]:
        sql = "SELECT sentence_id, gold FROM rows WHERE gold IS NOT NULL"
        return ((sentence, json.decode(gold)) for sentence, gold in self.db.stream(sql))

    def rows(
        self, split: str | None = None, sentences: Sequence[int] | None = None, corrected: bool = True
    ) -> Iterator[tuple[int, str, list[Row]]]:
        """Each sentence's id, key and original rows, with people's corrections of spans unless not `corrected`.

        An overruled NA row is left out, unless it has an id or gold labels of its own.
        """
        sql = f"""SELECT s.id, key, split, text, coalesce(r.mentions, s.mentions), token_lengths,
                         line, label, gold, extra
                  FROM sentences s CROSS JOIN rows r ON r.sentence_id = s.id
                  WHERE (overruled IS NULL OR gold IS NOT NULL OR NOT EXISTS ({_SAME_ROW}))
                  AND split = coalesce(?, split) {"" if sentences is None else f"AND s.id {AMONG}"}
                  ORDER BY s.id"""
        stored = self.db.stream(sql, split, *([] if sentences is None else [among(sentences)]))
        for (sentence, key), group in groupby(stored, lambda row: row[:2]):
            rows = [
                Row(
                    line,
                    text,
                    _mentions(mentions),
                    label,
                    lengths and _lengths(lengths),
                    gold and tuple(json.decode(gold)),
                    row_split,
                    extra=json.decode(extra) if extra else {},
                )
                for _, _, row_split, text, mentions, lengths, line, label, gold, extra in group
            ]
            if corrected and key in self.spans:
                rows = [_corrected(row, self.spans[key]) for row in rows]
            yield sentence, key, rows if len(rows) == 1 else sorted(rows, key=lambda row: row.line)

    def faults(self) -> list[str]:
        if faults := self.db.faults():
            return faults
        checks = {
            "bags have the wrong size": """SELECT count(*) FROM bags
                WHERE size != (SELECT count(*) FROM sentences WHERE bag_id = bags.id)""",
            "sentences have no row": """SELECT count(*) FROM sentences s
                WHERE NOT EXISTS (SELECT 1 FROM rows WHERE sentence_id = s.id)""",
        }
        faults = [f"{count} {what}" for what, sql in checks.items() if (count := self.db.value(sql))]
        if (rows := self.db.value("SELECT count(*) FROM rows")) != self.summary().rows:
            faults.append(f"{self.summary().rows} rows were imported but {rows} are there")
        if changed := sum(not _fits_key(*row) for row in self.db.stream("SELECT key, text, mentions FROM sentences")):
            faults.append(f"{changed} sentences have changed since they were imported")
        return [str(Damaged(self.db.path, fault)) for fault in faults]


def _fits_key(key: str, text: str, mentions: str) -> bool:
    try:
        return sentence_key(text, _mentions(mentions)) == key
    except DecodeError, TypeError:
        return False
