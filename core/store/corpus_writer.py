"""Adding rows to the corpus, all in one transaction and in memory that does not grow with the file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

from msgspec import json
from sqlalchemy import Connection

from core.domain.records import NA, SPLITS, Document, Problem, Row, locality, pair_key, sentence_key
from core.store.corpus import LACKING_KEYS, LACKING_PAIRS, OWNERS, Corpus, SplitSize, Summary, packed_owners, searchable
from core.store.db import AMONG, among

INDEXED_AT_ONCE = 100_000
_MERGE = (
    "INSERT OR IGNORE INTO bags (split, pair, mentions) SELECT split, pair, mentions FROM incoming",
    """INSERT OR IGNORE INTO sentences (key, split, bag_id, text, mentions, token_lengths, tree, guessed)
       SELECT key, i.split, b.id, text, i.mentions, token_lengths, tree, guessed
       FROM incoming i CROSS JOIN bags b ON b.pair = i.pair AND b.split = i.split""",
    """INSERT INTO rows (sentence_id, bag_id, source_id, line, label, own_id, gold, mentions, extra)
       SELECT s.id, s.bag_id, source_id, line, label, own_id, gold, nullif(i.mentions, s.mentions), extra
       FROM incoming i CROSS JOIN sentences s ON s.key = i.key AND s.split = i.split""",
    """INSERT OR IGNORE INTO brought_again
       SELECT s.id, i.mentions, i.token_lengths, i.tree, i.guessed
       FROM incoming i CROSS JOIN sentences s ON s.key = i.key AND s.split = i.split
       WHERE {last_old} > 0 AND s.id <= {last_old}""",
    "DELETE FROM incoming",
)
_REVERSED_LEAKS = """
    SELECT count(DISTINCT pair) FROM bags b WHERE split IN ('dev', 'test') AND pair NOT IN (SELECT pair FROM leaks)
    AND EXISTS (SELECT 1 FROM bags INDEXED BY bags_by_pair WHERE split NOT IN (b.split, 'test') AND pair =
                substr(b.pair, instr(b.pair, char(31)) + 1) || char(31)
                || substr(b.pair, 1, instr(b.pair, char(31)) - 1))"""
_RENEW = (
    """UPDATE rows SET mentions = nullif(coalesce(rows.mentions, s.mentions), r.mentions)
       FROM brought_again r CROSS JOIN sentences s ON s.id = r.id
       WHERE sentence_id = r.id AND s.mentions != r.mentions""",
    """UPDATE sentences AS s
       SET (mentions, token_lengths, tree, guessed) = (r.mentions, r.token_lengths, r.tree, r.guessed)
       FROM brought_again r WHERE s.id = r.id
       AND (s.mentions, s.token_lengths, s.tree, s.guessed) IS NOT (r.mentions, r.token_lengths, r.tree, r.guessed)""",
)


class Added(NamedTuple):
    sentences: int
    bags: int
    repeated_rows: int
    """Rows that an earlier import had already stored, and that were not stored again."""
    summary: Summary


def _text(value: Any) -> str | None:
    return None if value is None else json.encode(value).decode()


class CorpusWriter:
    def __init__(self, connection: Connection, before: Summary, helper: ThreadPoolExecutor) -> None:
        """On `helper`, SQLite stores one chunk while Python reads the next."""
        self.before = before
        self._execute = connection.exec_driver_sql
        self._helper = helper
        self._storing: Future[None] | None = None
        self._unindexed = 0
        self._old_rows = self._last("rows")
        self._indexed = self._last("sentences")
        self._source = 0
        self._is_changed = False
        driver: Any = connection.connection.driver_connection
        driver.create_function("searchable", 1, searchable)
        self._run(
            """CREATE TEMP TABLE incoming (key, split, pair, text, mentions, token_lengths, tree,
                                           source_id, line, label, own_id, gold, extra, guessed)"""
        )
        self._run("CREATE TEMP TABLE brought_again (id INTEGER PRIMARY KEY, mentions, token_lengths, tree, guessed)")
        self._last_old = self._indexed
        # Runs refer to sentences and bags by id. These two rows keep the ids of removed ones from being used again.
        self._last_bag = max(before.last_bag, self._last("bags"))
        if self._last_bag > self._last("bags"):
            self._run("INSERT INTO bags (id, split, pair, mentions) VALUES (?, '', '', '')", (self._last_bag,))
        if before.last_sentence > self._indexed:
            self._indexed = before.last_sentence
            self._run(
                "INSERT INTO sentences VALUES (?, '', '', ?, '', '', NULL, NULL, NULL)", (self._indexed, self._last_bag)
            )

    def _run(self, *statement: Any) -> Any:
        if storing := self._storing:
            self._storing = None
            storing.result()
        return self._execute(*statement)

    def _last(self, table: str) -> int:
        return self._run(f"SELECT max(id) FROM {table}").scalar() or 0

    def begin_file(self, name: str, format_name: str) -> None:
        # A file that is imported again is judged afresh, so its old problems go.
        self._run("DELETE FROM problems WHERE source_id IN (SELECT id FROM sources WHERE name = ?)", (name,))
        values = name, format_name, datetime.now(UTC).isoformat(timespec="seconds")
        self._source = self._run("INSERT INTO sources (name, format, time) VALUES (?, ?, ?)", values).lastrowid

    def add_problems(self, problems: Sequence[Problem]) -> None:
        if problems:
            values = [(self._source, p.line, p.cause, p.kept) for p in problems]
            self._run("INSERT INTO problems VALUES (?, ?, ?, ?)", values)

    def add_documents(self, documents: Sequence[Document]) -> None:
        if documents:
            self._run("INSERT OR REPLACE INTO documents VALUES (?, ?)", [(each.key, _text(each)) for each in documents])

    def add_rows(self, rows: Sequence[Row]) -> None:
        """Store rows whose `split` is set. Rows with equal text, spans and entity ids share a sentence."""
        if not rows:
            return
        values = [
            (
                sentence_key(row.text, row.mentions),
                row.split,
                pair_key(row.mentions),
                row.text,
                _text(row.mentions),
                _text(row.token_lengths),
                _text(row.tree),
                self._source,
                row.line,
                row.label,
                None if (own_id := row.own_id) is None else str(own_id).strip(),
                _text(row.gold),
                _text(row.extra or None),
                row.guessed or None,
            )
            for row in rows
        ]
        self._run(f"INSERT INTO incoming VALUES ({', '.join('?' * 14)})", values)
        self._unindexed += len(rows)
        self._storing = self._helper.submit(self._store)

    def _store(self) -> None:
        for statement in _MERGE:
            self._execute(statement.format(last_old=self._last_old))
        if self._unindexed >= INDEXED_AT_ONCE:
            self._index()

    def _index(self) -> None:
        """Each statement makes a piece of the search index, and few large pieces are far quicker than many."""
        self._execute(f"INSERT INTO search (search, rank) VALUES ('hashsize', {32 << 20})")
        self._execute(
            """INSERT INTO search (rowid, text)
               SELECT id, iif(length(text) = length(CAST(text AS BLOB)), text, searchable(text))
               FROM sentences WHERE id > ?""",
            (self._indexed,),
        )
        self._indexed = max(self._indexed, self._execute("SELECT max(id) FROM sentences").scalar() or 0)
        self._unindexed = 0

    def drop_older(self, splits: Iterable[str]) -> int:
        """Make these splits hold just what this import brought, as it brought it. Returns how many sentences went."""
        chosen = among(splits)
        self._is_changed = True
        self._run(
            f"DELETE FROM rows WHERE id <= ? AND bag_id IN (SELECT id FROM bags WHERE split {AMONG})",
            (self._old_rows, chosen),
        )
        gone = self._run(
            f"""DELETE FROM sentences
                WHERE split {AMONG} AND NOT EXISTS (SELECT 1 FROM rows WHERE sentence_id = sentences.id)""",
            (chosen,),
        ).rowcount
        for statement in _RENEW:
            self._run(statement)
        self._run(
            f"""UPDATE bags SET mentions = coalesce(
                    (SELECT mentions FROM sentences WHERE id = (SELECT min(id) FROM sentences WHERE bag_id = bags.id)),
                    mentions)
                WHERE split {AMONG} AND id <= ?""",
            (chosen, self._last_bag),
        )
        if self.before.documents:
            pairs = self._run("SELECT pair FROM bags WHERE id IN (SELECT bag_id FROM sentences)").scalars()
            in_use = {place[0] for place in map(locality, pairs) if place}
            self._run(f"DELETE FROM documents WHERE key NOT {AMONG}", (among(in_use),))
        return gone

    def lacking(self, keys: Iterable[str], pairs: Iterable[str]) -> tuple[set[str], set[str]]:
        """Those that the corpus will not have once this is committed."""
        return (
            set(self._run(LACKING_KEYS, (among(keys),)).scalars()),
            set(self._run(LACKING_PAIRS, (among(pairs),)).scalars()),
        )

    def _overrule(self) -> set[int]:
        """No sentence is both NA and a relation: its NA rows take the relation. Returns the bags that this touches."""
        sql = """UPDATE rows SET overruled = 1,
                     label = (SELECT min(label) FROM rows r WHERE r.sentence_id = rows.sentence_id AND r.label != ?1)
                 WHERE id IN (SELECT none.id FROM rows related CROSS JOIN rows none
                              ON none.sentence_id = related.sentence_id AND none.label = ?1
                              WHERE related.label < ?1 OR related.label > ?1)
                 RETURNING bag_id"""
        return set(self._run(sql, (NA,)).scalars())

    def _relabel(self, names: Mapping[str, str], restored: Iterable[str]) -> set[int]:
        """Give rows the names that their files' labels have now. Returns the older bags that this touches."""
        touched = set[Any]()
        sql = """UPDATE rows SET spelling = ?1, label = ?2
                 WHERE label IN (?1, ?3) AND coalesce(spelling, label) = ?1 AND label != ?2
                 RETURNING CASE WHEN id <= ?4 THEN bag_id END"""
        for spelling, name in {**{name: name for name in restored}, **names}.items():
            was = NA if spelling in self.before.negatives else self.before.renames.get(spelling, spelling)
            touched.update(self._run(sql, (spelling, name, was, self._old_rows)).scalars())
        return touched - {None}

    def finish(self, listed: Sequence[str], negatives: Sequence[str], renames: Mapping[str, str]) -> Added:
        """Turn the `negatives` into NA, rename, and bring bags, leaks and the summary up to date."""
        new = (self._old_rows,)
        before = self.before
        self._last_bag = max(self._last_bag, self._last("bags"))
        self.close()
        names = {**renames, **dict.fromkeys(negatives, NA)}
        sql = "UPDATE rows SET label = ?, overruled = NULL WHERE overruled RETURNING bag_id"
        were_overruled = set(self._run(sql, (NA,)).scalars())
        touched = self._relabel(names, {*before.renames, *before.negatives} - names.keys())
        self._is_changed |= bool(touched) or renames != before.renames
        self._is_changed |= bool(self._run("DELETE FROM meta WHERE name = 'stale'").rowcount)
        sql = """SELECT count(DISTINCT key), count(DISTINCT s.bag_id)
                 FROM rows r CROSS JOIN sentences s ON s.id = sentence_id WHERE r.id > ?"""
        counts = self._run(sql, new).one() if self._old_rows else None
        repeated = self._run(
            """DELETE FROM rows WHERE id > ?1 AND ?1 > 0 AND EXISTS (
                   SELECT 1 FROM rows old WHERE old.sentence_id = rows.sentence_id AND old.label = rows.label
                   AND old.id <= ?1 AND old.gold IS rows.gold AND old.extra IS rows.extra)""",
            new,
        ).rowcount
        touched |= were_overruled | self._overrule()
        self._run(
            """UPDATE bags SET (size, labels) = (
                   SELECT count(DISTINCT s.id), json_group_array(DISTINCT label)
                   FROM sentences s CROSS JOIN rows ON sentence_id = s.id WHERE s.bag_id = bags.id)
               WHERE id IN (SELECT bag_id FROM rows WHERE id > ? UNION SELECT value FROM json_each(?))""",
            (*new, among(touched)),
        )
        if self._is_changed:
            self._run("DELETE FROM bags WHERE NOT EXISTS (SELECT 1 FROM sentences WHERE bag_id = bags.id)")
        self._find_leaks()
        summary = self._summarise(listed, negatives, renames)
        self._run("INSERT OR REPLACE INTO meta VALUES ('summary', ?)", (_text(summary),))
        self._run("INSERT OR REPLACE INTO meta VALUES ('owners', ?)", (packed_owners(self._run(OWNERS).one()),))
        sentences, bags = counts or (summary.sentences, summary.bags)
        return Added(sentences, bags, repeated, summary)

    def close(self) -> None:
        self._run("DROP TABLE IF EXISTS incoming")
        self._run("DROP TABLE IF EXISTS brought_again")
        if self._unindexed:
            self._index()
        self._run("DELETE FROM sentences WHERE key = ''")
        self._run("DELETE FROM bags WHERE split = ''")

    def _find_leaks(self) -> None:
        self._run("DELETE FROM leaks")
        self._run(
            """INSERT INTO leaks
               SELECT pair, mentions, (SELECT json_group_array(split) FROM bags WHERE pair = b.pair),
                      (SELECT count(*) - count(DISTINCT key) FROM sentences
                       WHERE bag_id IN (SELECT id FROM bags WHERE pair = b.pair))
               FROM bags b WHERE id IN (SELECT min(id) FROM bags GROUP BY pair HAVING count(*) > 1)"""
        )

    def _summarise(self, listed: Sequence[str], negatives: Sequence[str], renames: Mapping[str, str]) -> Summary:
        def one(sql: str) -> Any:
            return self._run(sql).scalar()

        relations: dict[str, dict[str, int]] = {renames.get(name, name): {} for name in listed if name not in negatives}
        relations = {NA: {}} | relations
        for label, split, count in self._run(
            """SELECT label, split, count(*) FROM (SELECT DISTINCT label, sentence_id, bag_id FROM rows)
               CROSS JOIN bags ON bags.id = bag_id GROUP BY label, split ORDER BY label"""
        ):
            relations.setdefault(label, {})[split] = count
        for (label,) in self._run(
            "SELECT DISTINCT value FROM rows, json_each(gold) WHERE gold IS NOT NULL ORDER BY value"
        ):
            relations.setdefault(NA if label in negatives else renames.get(label, label), {})
        sizes = {s: SplitSize(n, b) for s, n, b in self._run("SELECT split, sum(size), count(*) FROM bags GROUP BY 1")}
        rows = one("SELECT count(*) FROM rows")
        return Summary(
            revision=self.before.revision + (rows != self.before.rows or self._is_changed),
            rows=rows,
            sentences=one("SELECT count(DISTINCT key) FROM sentences"),
            bags=sum(size.bags for size in sizes.values()),
            last_sentence=self._indexed,
            splits={split: sizes[split] for split in SPLITS if split in sizes},
            relations=relations,
            listed=tuple(listed),
            negatives=tuple(negatives),
            bag_sizes={size: n for size, n in self._run("SELECT size, count(*) FROM bags GROUP BY size")},  # noqa: C416
            leaks=one("SELECT count(*) FROM leaks"),
            reversed_leaks=one(_REVERSED_LEAKS),
            rejected=one("SELECT count(*) FROM problems WHERE NOT kept"),
            last_bag=self._last_bag,
            renames=dict(renames),
            guessed=one("SELECT count(DISTINCT key) FROM sentences WHERE guessed"),
            arity=one("SELECT json_array_length(mentions) FROM bags") or 2,
            documents=one("SELECT count(*) FROM documents"),
            local=not one(f"SELECT 1 FROM bags WHERE pair NOT GLOB '*@{'[0-9a-f]' * 10}.[0-9]*'"),
            typed=not one("SELECT 1 FROM bags, json_each(mentions) WHERE json_extract(value, '$[4]') = ''"),
        )


@contextmanager
def writing(corpus: Corpus) -> Iterator[CorpusWriter]:
    """Nothing that the writer adds is visible until the block ends, or ever if it raises."""
    with corpus.db.write() as connection, ThreadPoolExecutor(1) as helper:
        yield (writer := CorpusWriter(connection, corpus.summary(), helper))
        writer.close()
