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
        text = Path(self.text)
        tables = {Path(name).resolve() for name in (self.facts, self.entities) if name}
        if text.is_dir():
            paths = [path for path in sorted(text.rglob("[!.]*")) if path.suffix.lower() in TEXT_SUFFIXES]
        else:
            paths = [text]
        files = [path for path in paths if path.is_file() and path.resolve() not in tables]
        if not files:
            raise FileError(text, "it holds no .txt files")
        return files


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


def _gap(matches: tuple[Match, Match]) -> int:
    """The characters between two matches."""
    (head_start, head_end, _), (tail_start, tail_end, _) = matches
    return max(head_start - tail_end, tail_start - head_end)


class Labeller:
    """Sees every sentence twice: first to count the pairs, and then, with NA pairs drawn, to make rows."""

    def __init__(self, base: KnowledgeBase, request: Labelling) -> None:
        self.base = base
        self.request = request
        self.related = set[Pair]()
        self.unrelated = set[Pair]()
        self.rows = Counter[str]()
        self.splits = dict[Pair, str]()

    def _pairs(self, matches: list[Match]) -> dict[Pair, list[tuple[Match, Match]]]:
        """A name that several entities share counts only where a fact says which is meant.

        The reverse of a fact is never NA, since the relation may hold both ways.
        """
        pairs: dict[Pair, list[tuple[Match, Match]]] = {}
        facts = self.base.facts
        for head, tail in permutations(matches, 2):
            _, _, head_ids = head
            _, _, tail_ids = tail
            is_unambiguous = len(head_ids) == len(tail_ids) == 1
            for pair in product(head_ids, tail_ids):
                may_be_na = is_unambiguous and pair[0] != pair[1] and pair[::-1] not in facts
                if may_be_na or pair in facts:
                    pairs.setdefault(pair, []).append((head, tail))
        return pairs

    def count(self, matches: list[Match]) -> None:
        for pair in self._pairs(matches):
            if pair in self.base.facts:
                self.related.add(pair)
            else:
                self.unrelated.add(pair)

    def _draw(self, purpose: str, ids: Iterable[str]) -> float:
        content = "\x1f".join([purpose, str(self.request.seed), *ids]).encode()
        return int.from_bytes(blake2b(content, digest_size=6).digest()) / 2**48

    def choose(self) -> None:
        """Whole pairs are sampled and split, and (A, B) goes with (B, A), so no bag is cut and none leaks."""
        wanted = round(self.request.na_ratio * len(self.related))
        sampled = sorted(self.unrelated, key=lambda pair: self._draw("NA", pair))[:wanted]
        for pair in (*self.related, *sampled):
            draw = self._draw("split", sorted(pair))
            if draw < self.request.test:
                self.splits[pair] = "test"
            elif draw < self.request.test + self.request.dev:
                self.splits[pair] = "dev"
            else:
                self.splits[pair] = "train"

    def rows_of(self, text: str, matches: list[Match], source: str, line: int) -> Iterator[Row]:
        """Of several mentions of a pair, the two that lie closest are taken."""
        for pair, options in self._pairs(matches).items():
            if split := self.splits.get(pair):
                closest = min(options, key=_gap)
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
        return Labelled(
            read=read,
            is_whole=is_whole,
            facts=sum(map(len, facts.values())),
            found_facts=sum(len(facts[pair]) for pair in self.related),
            rows=dict(self.rows.most_common()),
            pairs=dict(Counter(self.splits.values())),
            examples=examples,
            notices=notices,
        )
