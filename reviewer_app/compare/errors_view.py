"""The tab of Compare with the errors that two runs share or not, and their tagged causes."""

from functools import partial
from typing import NamedTuple

import numpy as np

from core.api.workbench.compare import bags_tagged, tag_table
from core.domain.plurals import counted
from reviewer_app.compare.evidence_pane import EvidencePane
from reviewer_app.compare.view import View
from reviewer_app.widgets.basic import button, column, row
from reviewer_app.widgets.grid_table import GridTable
from reviewer_app.widgets.table import Index

MOST_SELECTIONS = 4
FIRST_RUN_COLUMN = 1
"""After the cause."""


class _Selection(NamedTuple):
    title: str
    rows: np.ndarray


class ErrorsView(View):
    def __init__(self, evidence: EvidencePane) -> None:
        super().__init__(evidence)
        self.table = GridTable("Errors by tagged cause", "No error is tagged yet. Open a bag below, and press Tag.")
        self.buttons = [button("", partial(self._open_selection, number)) for number in range(MOST_SELECTIONS)]
        self.setLayout(row((column(*self.buttons, None, spacing=6), 1), (self.table, 1), margin=6, spacing=14))
        self.table.clicked.connect(self._open_tagged)
        evidence.tagged.connect(self.refresh)

    def _selections(self) -> list[_Selection]:
        names = self.comparison.names
        is_right = self.comparison.right
        first, second = self.evidence.pair
        both_wrong = np.flatnonzero(~is_right[first] & ~is_right[second])
        if first == second:
            return [_Selection(f"{names[first]} is wrong", both_wrong)]
        return [
            _Selection(f"Both {names[first]} and {names[second]} are wrong", both_wrong),
            _Selection(f"{names[first]} and {names[second]} disagree", self.comparison.disagreements(first, second)),
            _Selection(f"Only {names[first]} is right", np.flatnonzero(is_right[first] & ~is_right[second])),
            _Selection(f"Only {names[second]} is right", np.flatnonzero(~is_right[first] & is_right[second])),
        ]

    def refresh(self) -> None:
        selections = self._selections()
        for widget, selection in zip(self.buttons, selections):
            widget.setText(f"{selection.title}: {counted(len(selection.rows), 'bag')}")
        for number, widget in enumerate(self.buttons):
            widget.setVisible(number < len(selections))
        self.table.show_grid(tag_table(self.comparison))

    def _open_selection(self, number: int) -> None:
        selection = self._selections()[number]
        self.open_bags(selection.title, selection.rows)

    def _open_tagged(self, index: Index) -> None:
        cause, *_ = self.table.cells.rows[index.row()]
        run = index.column() - FIRST_RUN_COLUMN if index.column() >= FIRST_RUN_COLUMN else None
        self.open_bags(f"Tagged {cause}", bags_tagged(self.comparison, cause, run))
