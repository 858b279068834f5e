"""The cache of dependency trees."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import json

from core.records import Tree
from core.store.db import Database, among


class Parses:
    def __init__(self, path: Path) -> None:
        self.db = Database(path)

    def get(self, keys: Iterable[str]) -> dict[str, Tree]:
        sql = "SELECT key, tree FROM trees WHERE key IN (SELECT value FROM json_each(?))"
        return {key: json.decode(tree, type=Tree) for key, tree in self.db.rows(sql, among(keys))}

    def keys(self) -> list[str]:
        return json.decode(self.db.value("SELECT json_group_array(key) FROM trees"))

    def count(self) -> int:
        return self.db.value("SELECT count(*) FROM trees")

    def add(self, trees: Mapping[str, Tree]) -> None:
        with self.db.write() as connection:
            connection.exec_driver_sql(
                "INSERT OR REPLACE INTO trees VALUES (?, ?)",
                [(key, json.encode(tree).decode()) for key, tree in trees.items()],
            )
