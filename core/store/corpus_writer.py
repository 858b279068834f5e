"""Adding rows to the corpus, all in one transaction and in memory that does not grow with the file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

from msgspec import json
from sqlalchemy import Connection

from core.records import NA, SPLITS, Document, Problem, Row, pair_key, sentence_key
from core.store.corpus import Corpus, SplitSize, Summary, searchable
from core.store.db import among

_MERGE = (
    "INSERT OR IGNORE INTO bags (split, pair, mentions) SELECT split, pair, mentions FROM incoming",
    """INSERT OR IGNORE INTO sentences (key, split, bag_id, text, mentions, token_lengths, tree)
       SELECT key, i.split, b.id, text, i.mentions, token_lengths, tree
       FROM incoming i CROSS JOIN bags b ON b.pair = i.pair AND b.split = i.split""",
    """INSERT INTO rows (sentence_id, bag_id, source_id, line, label, own_id, gold, mentions, extra)
       SELECT s.id, s.bag_id, source_id, line, label, own_id, gold, nullif(i.mentions, s.mentions), extra
       FROM incoming i CROSS JOIN sentences s ON s.key = i.key AND s.split = i.split""",
    "DELETE FROM incoming",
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
    def __init__(self, connection: Connection, before: Summary) -> None:
        self.before = before
        self._run = connection.exec_driver_sql
        self._old_rows = self._last("rows")
        self._indexed = self._last("sentences")
        self._source = 0
        driver: Any = connection.connection.driver_connection
        driver.create_function("searchable", 1, searchable)
        self._run(
            """CREATE TEMP TABLE incoming (key, split, pair, text, mentions, token_lengths, tree,
                                           source_id, line, label, own_id, gold, extra)"""
        )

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
            self._run("INSERT OR IGNORE INTO documents VALUES (?, ?)", [(each.key, _text(each)) for each in documents])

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
            )
            for row in rows
        ]
        self._run(f"INSERT INTO incoming VALUES ({', '.join('?' * 13)})", values)
        for statement in _MERGE:
            self._run(statement)
        self._run(
            "INSERT INTO search (rowid, text) SELECT id, searchable(text) FROM sentences WHERE id > ?", (self._indexed,)
        )
        self._indexed = self._last("sentences")

    def finish(self, listed: Sequence[str], negatives: Sequence[str]) -> Added:
        """Turn the `negatives` into NA, and bring bags, leaks and the summary up to date."""
        new = (self._old_rows,)
        self._run("DROP TABLE incoming")
        self._run(
            "UPDATE rows SET label = ? WHERE label IN (SELECT value FROM json_each(?))",
            (NA, among(set(negatives) - {NA})),
        )
        sentences, bags = self._run(
            """SELECT count(DISTINCT key), count(DISTINCT s.bag_id)
               FROM rows r CROSS JOIN sentences s ON s.id = sentence_id WHERE r.id > ?""",
            new,
        ).one()
        repeated = self._run(
            """DELETE FROM rows WHERE id > ?1 AND ?1 > 0 AND EXISTS (
                   SELECT 1 FROM rows old WHERE old.sentence_id = rows.sentence_id AND old.label = rows.label
                   AND old.id <= ?1 AND old.gold IS rows.gold AND old.extra IS rows.extra)""",
            new,
        ).rowcount
        self._run(
            """UPDATE bags SET (size, labels) = (
                   SELECT count(DISTINCT s.id), json_group_array(DISTINCT label)
                   FROM sentences s CROSS JOIN rows ON sentence_id = s.id WHERE s.bag_id = bags.id)
               WHERE id IN (SELECT bag_id FROM rows WHERE id > ?)""",
            new,
        )
        self._find_leaks()
        summary = self._summarise(listed, negatives)
        self._run("INSERT OR REPLACE INTO meta VALUES ('summary', ?)", (_text(summary),))
        return Added(sentences, bags, repeated, summary)

    def _find_leaks(self) -> None:
        self._run("DELETE FROM leaks")
        self._run(
            """INSERT INTO leaks
               SELECT pair, mentions, (SELECT json_group_array(split) FROM bags WHERE pair = b.pair),
                      (SELECT count(*) - count(DISTINCT key) FROM sentences
                       WHERE bag_id IN (SELECT id FROM bags WHERE pair = b.pair))
               FROM bags b WHERE id IN (SELECT min(id) FROM bags GROUP BY pair HAVING count(*) > 1)"""
        )

    def _summarise(self, listed: Sequence[str], negatives: Sequence[str]) -> Summary:
        def one(sql: str) -> Any:
            return self._run(sql).scalar()

        relations: dict[str, dict[str, int]] = {name: {} for name in (NA, *listed) if name not in negatives}
        relations = {NA: {}} | relations
        for label, split, count in self._run(
            """SELECT label, split, count(*) FROM (SELECT DISTINCT label, sentence_id, bag_id FROM rows)
               CROSS JOIN bags ON bags.id = bag_id GROUP BY label, split ORDER BY label"""
        ):
            relations.setdefault(label, {})[split] = count
        for (label,) in self._run(
            "SELECT DISTINCT value FROM rows, json_each(gold) WHERE gold IS NOT NULL ORDER BY value"
        ):
            relations.setdefault(NA if label in negatives else label, {})
        sizes = {s: SplitSize(n, b) for s, n, b in self._run("SELECT split, sum(size), count(*) FROM bags GROUP BY 1")}
        rows = one("SELECT count(*) FROM rows")
        return Summary(
            revision=self.before.revision + (rows != self.before.rows),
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
            rejected=one("SELECT count(*) FROM problems WHERE NOT kept"),
            arity=one("SELECT json_array_length(mentions) FROM bags") or 2,
            documents=one("SELECT count(*) FROM documents"),
            local=not one(f"SELECT 1 FROM bags WHERE pair NOT GLOB '*@{'[0-9a-f]' * 10}.[0-9]*'"),
            typed=not one("SELECT 1 FROM bags, json_each(mentions) WHERE json_extract(value, '$[4]') = ''"),
        )


@contextmanager
def writing(corpus: Corpus) -> Iterator[CorpusWriter]:
    """Nothing that the writer adds is visible until the block ends, or ever if it raises."""
    with corpus.db.write() as connection:
        yield CorpusWriter(connection, corpus.summary())
