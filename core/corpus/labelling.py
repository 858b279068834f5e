"""Distant supervision: which pairs of a sentence's matched entities become rows, with which labels and split."""

from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import permutations, product
from pathlib import Path

from msgspec import Struct

from core.domain.errors import BagwiseError, FileError
from core.domain.records import NA, Mention, Row
from core.formats.knowledge import KnowledgeBase

MOST_ENTITIES = 30
"""A sentence that matches more is a list, and is skipped."""
TEXT_SUFFIXES = (".txt", ".text", ".md", ".gz", "")

Match = tuple[int, int, list[str]]
"""A span of characters, and the entities that have that name."""
Pair = tuple[str, str]


class Labelling(Struct, frozen=True):
    facts: str
    text: str
    """A folder, or one file."""
    entities: str | None = None
    na_ratio: float = 2.0
    """NA pairs to sample for each pair with a fact."""
    dev: float = 0.1
    test: float = 0.1
    ignore_case: bool = False
    language: str = "en"
    seed: int = 0

    def files(self) -> list[Path]:
        """The texts, after checking the rest."""
        if not (0 <= self.na_ratio <= 1000 and min(self.dev, self.test) >= 0 and self.dev + self.test < 1):
            raise BagwiseError("The NA ratio must be from 0 to 1,000, and dev and test must leave a share to train on.")
        for name in filter(None, (self.facts, self.text, self.entities)):
            if not Path(name).exists():
                raise FileError(name, "there is no such file or folder")
        text, tables = Path(self.text), {Path(name).resolve() for name in (self.facts, self.entities) if name}
        found = sorted(text.rglob("[!.]*")) if text.is_dir() else [text]
        found = [
            p
            for p in found
            if p.is_file() and p.resolve() not in tables and (p == text or p.suffix.lower() in TEXT_SUFFIXES)
        ]
        if not found:
            raise FileError(text, "it holds no .txt files")
        return found


class Labelled(Struct, frozen=True):
    read: int
    """Sentences of the text."""
    is_whole: bool
    """False for a preview that read only its start."""
    facts: int
    found_facts: int
    rows: dict[str, int]
    """By relation."""
    pairs: dict[str, int]
    """By split."""
    examples: list[Row]
    notices: list[str]


class Labeller:
    """Sees every sentence twice: first to count the pairs, and then, with NA pairs drawn, to make rows."""

    def __init__(self, base: KnowledgeBase, request: Labelling) -> None:
        self.base, self.request = base, request
        self.related, self.unrelated = set[Pair](), set[Pair]()
        self.rows, self.splits = Counter[str](), dict[Pair, str]()

    def _pairs(self, matches: list[Match]) -> dict[Pair, list[tuple[Match, Match]]]:
        """A name that several entities share counts only where a fact says which is meant.

        The reverse of a fact is never NA, since the relation may hold both ways.
        """
        found: dict[Pair, list[tuple[Match, Match]]] = {}
        facts = self.base.facts
        for head, tail in permutations(matches, 2):
            for pair in product(head[2], tail[2]):
                is_plain = len(head[2]) == len(tail[2]) == 1 and pair[0] != pair[1] and pair[::-1] not in facts
                if is_plain or pair in facts:
                    found.setdefault(pair, []).append((head, tail))
        return found

    def count(self, matches: list[Match]) -> None:
        for pair in self._pairs(matches):
            (self.related if pair in self.base.facts else self.unrelated).add(pair)

    def _draw(self, purpose: str, ids: Iterable[str]) -> float:
        content = "\x1f".join([purpose, str(self.request.seed), *ids]).encode()
        return int.from_bytes(blake2b(content, digest_size=6).digest()) / 2**48

    def choose(self) -> None:
        """Whole pairs are sampled and split, and (A, B) goes with (B, A), so no bag is cut and none leaks."""
        wanted, request = round(self.request.na_ratio * len(self.related)), self.request
        for pair in (*self.related, *sorted(self.unrelated, key=lambda pair: self._draw("NA", pair))[:wanted]):
            draw = self._draw("split", sorted(pair))
            self.splits[pair] = (
                "test" if draw < request.test else "dev" if draw < request.test + request.dev else "train"
            )

    def rows_of(self, text: str, matches: list[Match], source: str, line: int) -> Iterator[Row]:
        """Of several mentions of a pair, the two that lie closest are taken."""
        for pair, options in self._pairs(matches).items():
            if split := self.splits.get(pair):
                closest = min(options, key=lambda o: max(o[0][0] - o[1][1], o[1][0] - o[0][1]))
                mentions = tuple(
                    Mention(start, end, id_, text[start:end], self.base.types.get(id_, ""))
                    for id_, (start, end, _) in zip(pair, closest)
                )
                for label in sorted(self.base.facts.get(pair, [NA])):
                    self.rows[label] += 1
                    yield Row(
                        line, text, mentions, label, split=split, extra={"source": source}, guessed=len(options) > 1
                    )

    def result(self, read: int, is_whole: bool, examples: list[Row], notices: list[str]) -> Labelled:
        facts = self.base.facts
        found, pairs = sum(len(facts[pair]) for pair in self.related), dict(Counter(self.splits.values()))
        return Labelled(
            read,
            is_whole,
            sum(map(len, facts.values())),
            found,
            dict(self.rows.most_common()),
            pairs,
            examples,
            notices,
        )
