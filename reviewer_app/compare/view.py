"""What the tabs of Compare have in common."""

import numpy as np
from PySide6.QtWidgets import QWidget

from core.api.workbench.compare import Comparison
from reviewer_app.compare.evidence_pane import EvidencePane

FACTS_BEFORE = 300
FACTS_AFTER = 100


class View(QWidget):
    """Shows the evidence pane's comparison, and sends the bags behind each mark to that pane."""

    def __init__(self, evidence: EvidencePane) -> None:
        super().__init__()
        self.evidence = evidence

    @property
    def comparison(self) -> Comparison:
        assert self.evidence.comparison
        return self.evidence.comparison

    def refresh(self) -> None:
        raise NotImplementedError

    def open_bags(self, title: str, rows: np.ndarray) -> None:
        self.evidence.show_bags(title, self.comparison.by_disagreement(rows, *self.evidence.pair))

    def open_ranking(self, run: int, rank: int) -> None:
        """A run's facts around a rank."""
        first = max(rank - FACTS_BEFORE, 0)
        last = max(rank + FACTS_AFTER, FACTS_BEFORE)
        rows, columns = self.comparison.ranked[run].candidates(slice(first, last))
        title = f"{self.comparison.names[run]}'s facts from rank {first + 1:,} to {first + len(rows):,}"
        self.evidence.show_bags(title, rows, columns, current=min(rank - first, len(rows)) - 1)
