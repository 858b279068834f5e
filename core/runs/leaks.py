"""The one leak rule: two sentences leak into each other if they share an entity pair or a text.

A pair is the same in either direction, under the same ids or the same names. A text is the same whatever its
spacing, letter case and entities. Entities that belong to one text or document are known by that text alone.
Runs store these hashes, so their recipe is part of the stored format.
"""

from array import array
from dataclasses import dataclass
from enum import IntFlag
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from core.domain.errors import FileError
from core.domain.files import replacing
from core.domain.records import Sentence, locality
from core.domain.text import bare

HASHES = np.dtype([("ids", "<u8"), ("names", "<u8"), ("text", "<u8"), ("scope", "<u8")])
"""For each sentence. Local entities have a `scope` and no `names`, and others the reverse. 0 is none."""
MOST_NAMESAKES = 10
"""Names that more pairs than this go by are placeholders, such as "GENE" and "DRUG", and identify none."""
FEWEST_ROWS = 10
FEWEST_FACTS = 5


class Seen(IntFlag):
    """How a run learnt from a sentence's pair or text."""

    TRAINED = 1
    SELECTED = 2


def _hash(kind: bytes, content: str) -> int:
    return int.from_bytes(blake2b(content.encode(), digest_size=8, person=kind).digest(), "little")


class Hasher:
    """Collects the hashes of sentences as they stream past."""

    def __init__(self) -> None:
        self._hashes = array("Q")

    def add(self, sentence: Sentence) -> None:
        entities = tuple([(each.id, each.name) for each in sentence.original or sentence.mentions])
        ids, names, scope = _entity_hashes(entities)
        self._hashes.extend((ids, names, _hash(b"text", bare(sentence.text)), scope))

    def finish(self) -> np.ndarray:
        hashes = np.array(self._hashes, dtype="<u8").view(HASHES)
        _, distinct = np.unique(hashes["ids"] ^ hashes["names"], return_index=True)
        names, pairs = np.unique(hashes["names"][distinct], return_counts=True)
        hashes["names"][_among(hashes["names"], names[pairs > MOST_NAMESAKES])] = 0
        return hashes


@lru_cache(4096)
def _entity_hashes(entities: tuple[tuple[str, str], ...]) -> tuple[int, int, int]:
    ids = _hash(b"ids", "\x1f".join(sorted(id_ for id_, _ in entities)))
    for id_, _ in entities:
        if place := locality(id_):
            return ids, 0, _hash(b"scope", place[0])
    return ids, _hash(b"names", "\x1f".join(sorted(bare(name) for _, name in entities))), 0


def content_of(hashes: np.ndarray) -> np.ndarray:
    """The pairs and texts of these sentences, as one sorted set."""
    content = np.sort(np.concatenate([hashes[name] for name in HASHES.names or ()]))
    return content[np.diff(content, prepend=np.uint64(0)) > 0]


def _among(values: np.ndarray, content: np.ndarray) -> np.ndarray:
    if not len(content):
        return np.zeros(len(values), dtype=bool)
    return content.take(np.searchsorted(content, values), mode="clip") == values


def shares_pair(hashes: np.ndarray, content: np.ndarray) -> np.ndarray:
    """The sentences whose pair is in `content`, under any of the names that its sentences give it."""
    ids = hashes["ids"]
    named = np.sort(ids[_among(hashes["names"], content)])
    return _among(ids, content) | _among(ids, named)


def shares_text(hashes: np.ndarray, content: np.ndarray) -> np.ndarray:
    """The sentences whose text is in `content`. A model reads a document whole, so one passage counts for all."""
    scopes = hashes["scope"]
    shared = _among(hashes["text"], content) | _among(scopes, content)
    touched = np.unique(scopes[shared])
    return shared | _among(scopes, touched[touched > 0])


def shares(hashes: np.ndarray, content: np.ndarray) -> np.ndarray:
    return shares_pair(hashes, content) | shares_text(hashes, content)


def digests_of(hashes: np.ndarray, labels: np.ndarray, relations: int) -> np.ndarray:
    """For each relation, a digest of the sentences that have it as a label, whatever their order and ids."""
    digests = np.zeros(relations, dtype="<u8")
    np.add.at(digests, labels, hashes["text"] ^ hashes["names"])
    return digests


def leaves_too_little(facts: np.ndarray, kept: np.ndarray) -> bool:
    """Whether keeping only these rows spoils a figure. `facts` counts each row's.

    A split that was tiny to begin with is scored as long as half of it stays.
    """
    too_few_rows = np.count_nonzero(kept) < min(FEWEST_ROWS, len(kept) / 2)
    too_few_facts = int(facts[kept].sum()) < min(FEWEST_FACTS, int(facts.sum()) / 2)
    return bool(too_few_rows or too_few_facts)


@dataclass(frozen=True)
class Learnt:
    """A run's record of the pairs and texts that it learnt from."""

    trained: np.ndarray
    selected: np.ndarray
    digests: np.ndarray
    """Of its training data, by `digests_of`."""
    lost: int = 0
    """Sentences that the run learnt from, and that were removed before the record was made."""

    def seen(self, hashes: np.ndarray) -> np.ndarray:
        """Each sentence's `Seen` flags."""
        seen = np.zeros(len(hashes), dtype=np.uint8)
        seen[shares(hashes, self.trained)] |= Seen.TRAINED.value
        seen[shares(hashes, self.selected)] |= Seen.SELECTED.value
        return seen

    def inheriting(self, parent: Learnt) -> Learnt:
        trained = np.union1d(self.trained, parent.trained)
        selected = np.union1d(self.selected, parent.selected)
        return Learnt(trained, selected, self.digests)

    def save(self, path: Path) -> None:
        with replacing(path) as stream:
            np.savez(stream, trained=self.trained, selected=self.selected, digests=self.digests, lost=self.lost)

    @classmethod
    def load(cls, path: Path) -> Learnt:
        try:
            with np.load(path, allow_pickle=False) as stored:
                return cls(stored["trained"], stored["selected"], stored["digests"], int(stored["lost"]))
        except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
            raise FileError(path, f"this record of a run is damaged ({error}). Put back a copy, or delete it") from None
