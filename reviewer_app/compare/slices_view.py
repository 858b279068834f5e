"""The tab of Compare with each run's AUC on parts of the test set."""

from functools import partial

from PySide6.QtWidgets import QLineEdit

from core.api.workbench.compare import Comparison, Slice, Slicing, bags_in_slice, slice_table
from reviewer_app.compare.evidence_pane import EvidencePane
from reviewer_app.compare.view import View
from reviewer_app.theme import faded, series_colour
from reviewer_app.widgets.basic import Line, choice_box, choose, column, named, row, set_options
from reviewer_app.widgets.grid_table import Fill, GridTable
from reviewer_app.widgets.table import Index

FIRST_RUN_COLUMN = 2
"""After the slice's name and its number of facts. After the runs comes the difference between two of them."""


class SlicesView(View):
    def __init__(self, evidence: EvidencePane) -> None:
        super().__init__(evidence)
        self._searching = evidence.session.task()
        self._widest_difference = 1.0
        self.which = choice_box("Slice by")
        self.which.setMinimumContentsLength(20)
        self.search = named("Slice by a search", QLineEdit(placeholderText="Slice by a search, then Enter"))
        self.search.setMinimumWidth(220)
        self.note = Line("muted")
        self.table = GridTable("AUC by slice")
        self.table.fills = self._fill
        self.setLayout(column(row(self.which, self.search, (self.note, 1)), self.table, margin=4, spacing=4))
        self.which.activated.connect(self.refresh)
        self.search.returnPressed.connect(self._search)
        self.table.clicked.connect(self._open)

    @property
    def shown(self) -> tuple[Slicing, list[Slice]]:
        return self.comparison.slices[self.which.currentIndex()]

    def refresh(self) -> None:
        set_options(self.which, [(slicing.title, slicing.title) for slicing, _ in self.comparison.slices])
        slicing, slices = self.shown
        grid = slice_table(self.comparison, slicing, slices, self.evidence.pair)
        differences = [abs(last) for *_, last in grid.rows if isinstance(last, float)]
        self._widest_difference = max(differences, default=0) or 1
        self.table.show_grid(grid, narrowest=140)
        self.note.setText(grid.note)

    def _fill(self, line: int, cell: int) -> Fill | None:
        """An AUC is a bar from the left. A difference is one from the middle, in the better run's colour."""
        value = self.table.cells.rows[line][cell]
        if not isinstance(value, float):
            return None
        run = cell - FIRST_RUN_COLUMN
        if run < len(self.comparison.runs):
            return Fill(0, value, faded(series_colour(run), 0.3))
        left, right = self.evidence.pair
        better = right if value > 0 else left
        return Fill(0.5, 0.5 + value / self._widest_difference / 2, faded(series_colour(better), 0.4))

    def _search(self) -> None:
        if query := self.search.text().strip():
            comparison = self.comparison
            self._searching.start(partial(comparison.search, query), partial(self._searched, comparison, query))

    def _searched(self, comparison: Comparison, query: str, measured: tuple[Slicing, list[Slice]]) -> None:
        if comparison is not self.evidence.comparison:
            return
        comparison.add_search(query, measured)
        slicing, _ = measured
        self.which.addItem(slicing.title, slicing.title)
        choose(self.which, slicing.title)
        self.refresh()

    def _open(self, index: Index) -> None:
        slicing, slices = self.shown
        chosen = slices[index.row()]
        self.open_bags(f"{slicing.title}: {chosen.name}", bags_in_slice(self.comparison, slicing, chosen))
