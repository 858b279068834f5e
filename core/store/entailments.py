"""The cache of what the entailment model computed, so that reading can stop and go on."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from core.store.db import AMONG, Database, among


class Readings:
    def __init__(self, path: Path) -> None:
        self.db = Database(path)

    def get(self, keys: Iterable[str]) -> dict[str, np.ndarray]:
        sql = f"SELECT key, numbers FROM readings WHERE key {AMONG}"
        return {key: np.frombuffer(numbers, "<f2") for key, numbers in self.db.rows(sql, among(keys))}

    def add(self, found: Mapping[str, np.ndarray]) -> None:
        with self.db.write() as connection:
            connection.exec_driver_sql(
                "INSERT OR REPLACE INTO readings VALUES (?, ?)",
                [(key, numbers.astype("<f2").tobytes()) for key, numbers in found.items()],
            )
