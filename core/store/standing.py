"""What the window asks after every key: the tally, and which sentences are decided.

Each is read whole once, and from then on only for the sentences that the history has touched.
"""

from collections import Counter
from sys import intern
from threading import Lock

import numpy as np

from core.records import Tally
from core.store.corpus import Corpus
from core.store.decisions import Decisions, consensus, kind_of

FEW = 2000
"""After more changes than this, reading all again is as quick."""


class Standing:
    def __init__(self, corpus: Corpus, decisions: Decisions) -> None:
        self._corpus, self._decisions = corpus, decisions
        self._masks: dict[str | None, tuple[int, int, np.ndarray]] = {}
        self._kinds, self._counts = dict[str, str](), Counter[str]()
        self._counted: tuple[int, dict[str, str] | None] = 0, None
        self._masking, self._counting = Lock(), Lock()

    def decided(self, annotator: str | None = None) -> np.ndarray:
        """By sentence id, whether anyone has decided it, or this annotator."""
        corpus, decisions = self._corpus, self._decisions
        with self._masking:
            summary, last = corpus.summary(), decisions.last()
            revision, seen, mask = self._masks.get(annotator, (-1, 0, np.zeros(0, dtype=bool)))
            if revision != summary.revision or last - seen > FEW:
                mask = np.zeros(summary.last_sentence + 1, dtype=bool)
                ids = corpus.match_keys(decisions.keys(annotator=annotator)).sentences
                mask[ids[ids < len(mask)]] = True
            elif last > seen:
                mask, said = mask.copy(), decisions.everyone_on(keys := decisions.touched(seen))
                for key, id_ in corpus.ids_of_keys(keys):
                    mask[id_ : id_ + 1] = any(annotator in (None, each.annotator) for each in said.get(key, ()))
            self._masks[annotator] = summary.revision, last, mask
            return mask

    def tally(self) -> Tally:
        decisions, totals = self._decisions, Counter[str]()
        with self._counting:
            (seen, renames), now = self._counted, (decisions.last(), decisions.renames())
            if renames != now[1] or now[0] - seen > FEW:
                self._kinds = {key: intern(kind) for key, kind in decisions.kinds_of_unshared().items()}
                self._kinds |= {key: kind_of(consensus(said)) for key, said in decisions.shared().items()}
                self._counts = Counter(self._kinds.values())
            elif now[0] > seen:
                keys = set(decisions.touched(seen))
                kinds = {key: kind_of(each) for key, each in decisions.of_keys(keys).items()}
                self._counts.subtract(self._kinds.pop(key) for key in keys if key in self._kinds)
                self._counts.update(kinds.values())
                self._kinds |= kinds
            self._counted = now
            for kind, count in self._counts.items():
                outcome, (flagged, changed, disputed) = kind[:-4], map(int, kind[-3:])
                totals[outcome] += count
                totals["flagged"] += count * flagged * (outcome != "unsure")
                totals["hits"] += count * flagged * changed
                totals["disputed"] += count * disputed
        return Tally(**totals)
