"""The cache of dependency trees, keyed by the words that were parsed, the parser, and whether it tagged them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from hashlib import blake2b
from itertools import batched
from pathlib import Path

from msgspec import json

from core.domain.records import Row, Sentence, Tree
from core.domain.text import as_read
from core.store.corpus import Corpus
from core.store.db import AMONG, Database, among

_decode_tree = json.Decoder(Tree).decode


def words_digest(sentence: Sentence | Row) -> str:
    """Stands for the words that a parser is given."""
    return blake2b(json.encode(as_read(sentence).words), digest_size=10).hexdigest()


class Parses:
    """Only the installed parser's trees are given. Where none is installed, any parser's are better than none."""

    def __init__(self, path: Path, installed_parser: Callable[[], str | None]) -> None:
        """`installed_parser` gives a fingerprint."""
        self.db = Database(path)
        self._installed_parser = installed_parser

    def get(self, sentences: Sequence[tuple[str, Sentence | Row]], tagged: bool = False) -> list[Tree | None]:
        """The tree of each sentence, which comes with its key. One that was made as `tagged` says is preferred."""
        parser = self._installed_parser()
        keys = among(key for key, _ in sentences)
        sql = f"""SELECT key, words, tree FROM parses WHERE key {AMONG} AND parser = coalesce(?, parser)
                  ORDER BY tagged = ?, rowid"""
        by_words: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for key, words, tree in self.db.rows(sql, keys, parser, tagged):
            by_words[key][words] = tree
        unlabelled = {} if parser else dict(self.db.rows(f"SELECT key, tree FROM trees WHERE key {AMONG}", keys))

        def tree_of(key: str, sentence: Sentence | Row) -> Tree | None:
            stored = by_words[key].get(words_digest(sentence)) if key in by_words else None
            if stored:
                return _decode_tree(stored)
            if key not in unlabelled:
                return None
            tree = _decode_tree(unlabelled[key])  # Bagwise 0.2.0 recorded neither the words nor the parser
            return tree if len(tree.heads) == len(as_read(sentence).words) else None

        return [tree_of(key, sentence) for key, sentence in sentences]

    def add(self, sentences: Sequence[Sentence], trees: Sequence[Tree], parser: str, tagged: bool) -> None:
        rows = [
            (each.key, parser, words_digest(each), tagged, _token_lengths(each), json.encode(tree).decode())
            for each, tree in zip(sentences, trees, strict=True)
        ]
        with self.db.write() as connection:
            connection.exec_driver_sql("INSERT OR REPLACE INTO parses VALUES (?, ?, ?, ?, ?, ?)", rows)

    def count(self) -> int:
        """How many sentences have been parsed."""
        source, parameters = self._usable()
        return self.db.value(f"SELECT count(DISTINCT key) FROM ({source})", *parameters)

    def sentence_ids(self, corpus: Corpus) -> list[int]:
        """The sentences that have a tree here.

        A key and token lengths settle a sentence's words unless a span was corrected, so few need tokenising.
        """
        source, parameters = self._usable()
        listing = self.db.value(f"SELECT json_group_object(key, token_lengths) FROM ({source})", *parameters)
        sql = """SELECT json_group_array(s.id) FILTER (WHERE j.value IN ('any', coalesce(s.token_lengths, ''))),
                        json_group_array(s.id)
                 FROM json_each(?) j CROSS JOIN sentences s ON s.key = j.key"""
        alike, candidates = (set(json.decode(ids)) for ids in corpus.db.rows(sql, listing)[0])
        parsed = alike - {id_ for _, id_ in corpus.ids_of_keys(corpus.spans)}
        for ids in batched(candidates - parsed, 4000, strict=False):
            sentences = corpus.sentences(ids).values()
            trees = self.get([(each.key, each) for each in sentences])
            parsed.update(each.id for each, tree in zip(sentences, trees) if tree)
        return list(parsed)

    def _usable(self) -> tuple[str, tuple[str, ...]]:
        """A query for the key and token lengths of each tree that `get` would consider, and its parameters."""
        parser = self._installed_parser()
        if parser:
            return "SELECT key, token_lengths FROM parses WHERE parser = ?", (parser,)
        return "SELECT key, token_lengths FROM parses UNION ALL SELECT key, 'any' FROM trees", ()


def _token_lengths(sentence: Sentence) -> str | None:
    if sentence.original:
        return None
    return json.encode(sentence.token_lengths).decode() if sentence.token_lengths else ""
