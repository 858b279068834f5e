"""What the window asks after every key: the tally, and which sentences are decided.

Each is read whole once, and from then on only for the sentences that the history has touched.
"""

from collections import Counter
from sys import intern
from threading import Lock
from typing import NamedTuple

import numpy as np

from core.domain.records import Tally
from core.store.consensus import consensus
from core.store.corpus import Corpus
from core.store.decisions import Decisions, kind_of
from core.store.entries import person_of
from core.store.history import History

FEW = 2000
"""After more changes than this, reading all again is as quick."""


class _Read(NamedTuple):
    """When something was read."""

    last: int = 0
    basis: object = None
    """All else that it follows from."""


class Standing:
    def __init__(self, corpus: Corpus, history: History) -> None:
        self._corpus = corpus
        self._history = history
        self._decisions = Decisions(history)
        self._masks: dict[str | None, tuple[_Read, np.ndarray]] = {}
        self._kinds: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        self._counted = _Read()
        self._masking = Lock()
        self._counting = Lock()

    def _changes(self, before: _Read, basis: object) -> tuple[_Read, set[str] | None]:
        """The present, and the sentences that were touched since; None if all must be read again."""
        now = _Read(self._history.last(), (basis, self._history.moves_stamp()))
        if now.basis != before.basis:
            return now, None
        touched = self._history.touched(before.last, FEW) if now.last != before.last else []
        return now, set(touched) if len(touched) < FEW else None

    def decided(self, annotator: str | None = None) -> np.ndarray:
        """By sentence id, whether anyone has decided it, or this annotator."""
        person = annotator and person_of(annotator)
        with self._masking:
            summary = self._corpus.summary()
            before, mask = self._masks.get(person, (_Read(), np.zeros(0, dtype=bool)))
            now, touched = self._changes(before, summary.revision)
            if touched is None:
                mask = np.zeros(summary.last_sentence + 1, dtype=bool)
                ids = self._corpus.match_keys(self._decisions.keys(annotator=annotator)).sentences
                mask[ids[ids < len(mask)]] = True
            elif touched:
                mask = mask.copy()
                everyone = self._decisions.everyone_on(touched)
                for key, id_ in self._corpus.ids_of_keys(touched):
                    people = {person_of(each.annotator) for each in everyone.get(key, ())}
                    mask[id_ : id_ + 1] = person in people if person else bool(people)
            self._masks[person] = now, mask
            return mask

    def _count(self) -> None:
        decisions = self._decisions
        now, touched = self._changes(self._counted, decisions.renames())
        if touched is None:
            self._kinds = {key: intern(kind) for key, kind in decisions.kinds_of_unshared().items()}
            self._kinds |= {key: kind_of(consensus(said)) for key, said in decisions.shared().items()}
            self._counts = Counter(self._kinds.values())
        elif touched:
            kinds = {key: kind_of(each) for key, each in decisions.of_keys(touched).items()}
            self._counts.subtract(self._kinds.pop(key) for key in touched if key in self._kinds)
            self._counts.update(kinds.values())
            self._kinds |= kinds
        self._counted = now

    def tally(self) -> Tally:
        totals: Counter[str] = Counter()
        with self._counting:
            self._count()
            for kind, count in self._counts.items():
                outcome, flags = kind.split()
                flagged, changed, disputed = map(int, flags)
                totals[outcome] += count
                totals["flagged"] += count * flagged * (outcome != "unsure")
                totals["hits"] += count * flagged * changed
                totals["disputed"] += count * disputed
        return Tally(**totals)
