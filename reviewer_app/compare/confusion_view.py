"""The tab of Compare with a run's confusion matrix."""

import numpy as np

from core.api.workbench.compare import confusion_table
from core.domain.labels import short
from reviewer_app.compare.evidence_pane import EvidencePane
from reviewer_app.compare.view import View
from reviewer_app.theme import colours, faded
from reviewer_app.widgets.basic import Line, choice_box, column, row, set_options
from reviewer_app.widgets.grid_table import Fill, GridTable
from reviewer_app.widgets.table import Index

LABEL_COLUMN = 0
FIRST_GUESS_COLUMN = 1


class ConfusionView(View):
    def __init__(self, evidence: EvidencePane) -> None:
        super().__init__(evidence)
        self.columns: np.ndarray = np.zeros(0, dtype=np.int64)
        """The matrix's relations, as columns of the comparison's truth."""
        self.shares: np.ndarray = np.zeros((0, 0))
        self.which = choice_box("Run")
        self.which.setMinimumContentsLength(20)
        self.note = Line("muted")
        self.table = GridTable("Confusion matrix")
        self.table.fills = self._fill
        self.setLayout(column(row(self.which, (self.note, 1)), self.table, margin=4, spacing=4))
        self.which.activated.connect(self.refresh)
        self.table.clicked.connect(self._open)

    def refresh(self) -> None:
        set_options(self.which, [(name, name) for name in self.comparison.names])
        run = self.which.currentIndex()
        self.columns, counts = self.comparison.confusion(run)
        self.shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
        names = [self._name_of(relation) for relation in self.columns]
        rows = [(name, *(count or "" for count in line)) for name, line in zip(names, counts.tolist())]
        grid = confusion_table(self.comparison, run)
        self.table.show_grid(grid._replace(headers=("Label", *names), rows=rows))
        self.note.setText(f"{grid.note} Shading is the share of the row.")

    def _name_of(self, relation: int) -> str:
        return short(self.comparison.truth.relations[relation])

    def _fill(self, line: int, cell: int) -> Fill | None:
        if cell == LABEL_COLUMN:
            return None
        guess = cell - FIRST_GUESS_COLUMN
        share = self.shares[line, guess]
        if not share:
            return None
        colour = colours().accent if guess == line else colours().flag
        return Fill(0, 1, faded(colour, 0.06 + 0.45 * share))

    def _open(self, index: Index) -> None:
        comparison = self.comparison
        run = self.which.currentIndex()
        label = int(self.columns[index.row()])
        title = f"Labelled {self._name_of(label)}"
        if index.column() == LABEL_COLUMN:
            self.open_bags(title, np.flatnonzero(comparison.labels_for(run) == label))
            return
        guess = int(self.columns[index.column() - FIRST_GUESS_COLUMN])
        title += f", where {comparison.names[run]} says {self._name_of(guess)}"
        self.open_bags(title, comparison.confused(run, label, guess))
