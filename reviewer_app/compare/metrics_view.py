"""The tab of Compare with each run's metrics, their seeds and their differences."""

import re

import numpy as np
from PySide6.QtWidgets import QPlainTextEdit

from core.api.workbench.compare import metric_tables
from reviewer_app.compare.evidence_pane import EvidencePane
from reviewer_app.compare.view import View
from reviewer_app.widgets.basic import choice_box, column, named, row, set_options
from reviewer_app.widgets.grid_table import GridTable
from reviewer_app.widgets.table import Index


class MetricsView(View):
    def __init__(self, evidence: EvidencePane) -> None:
        super().__init__(evidence)
        self.which = choice_box("Table")
        self.table = GridTable("Metrics")
        self.findings = named("What the figures show", QPlainTextEdit(readOnly=True))
        self.setLayout(row((self.table, 2), (column(self.which, self.findings, spacing=4), 1), margin=4, spacing=14))
        self.which.activated.connect(self.refresh)
        self.table.clicked.connect(self._open)

    def refresh(self) -> None:
        grids = metric_tables(self.comparison)
        set_options(self.which, [(grid.title, name) for name, grid in grids.items()])
        shown = grids[self.which.currentData()]
        self.table.show_grid(shown)
        verdicts = [difference.verdict for difference in self.comparison.differences]
        self.findings.setPlainText("\n\n".join([*verdicts, *self.comparison.notices, shown.note]))

    def _open(self, index: Index) -> None:
        """After the metric's name, each column is a run, a group of seeds or a difference."""
        comparison = self.comparison
        kind = self.which.currentData()
        place = max(index.column() - 1, 0)
        first_runs = {group.name: comparison.names.index(group.runs[0]) for group in comparison.groups}
        if kind == "differences":
            difference = comparison.differences[place]
            self.evidence.show_pair(first_runs[difference.first], first_runs[difference.second])
            return
        run = list(first_runs.values())[place] if kind == "seeds" else place
        metric, *_ = self.table.cells.rows[index.row()]
        if precision_at := re.search(r"P@(?P<rank>\d+)", metric):
            self.open_ranking(run, int(precision_at["rank"]))
        else:
            self.open_bags(f"Bags that {comparison.names[run]} gets wrong", np.flatnonzero(~comparison.right[run]))
