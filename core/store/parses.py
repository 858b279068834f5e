"""The cache of dependency trees."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import json

from core.records import Tree
from core.store.db import Database, among


class Parses:
    def __init__(self, path: Path) -> None:
        self.db = Database(path)

    def get(self, key: str) -> Tree | None:
        tree = self.db.value("SELECT tree FROM trees WHERE key = ?", key)
        return tree and json.decode(tree, type=Tree)

    def known(self, keys: Iterable[str]) -> set[str]:
        sql = "SELECT key FROM trees WHERE key IN (SELECT value FROM json_each(?))"
        return {key for (key,) in self.db.rows(sql, among(keys))}

    def count(self) -> int:
        return self.db.value("SELECT count(*) FROM trees")

    def add(self, trees: Mapping[str, Tree]) -> None:
        with self.db.write() as connection:
            connection.exec_driver_sql(
                "INSERT OR REPLACE INTO trees VALUES (?, ?)",
                [(key, json.encode(tree).decode()) for key, tree in trees.items()],
            )
