"""What the tabs of Compare have in common."""

import numpy as np
from PySide6.QtWidgets import QWidget

from core.evaluation.comparing.comparison import Comparison
from reviewer_app.compare.evidence_pane import EvidencePane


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
        ranked, first = self.comparison.ranked[run], max(rank - 300, 0)
        rows, columns = ranked.candidates(slice(first, max(rank + 100, 300)))
        title = f"{self.comparison.names[run]}'s facts from rank {first + 1:,} to {first + len(rows):,}"
        self.evidence.show_bags(title, rows, columns, min(rank - first, len(rows)) - 1)
