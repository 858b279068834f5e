"""The tabs of Compare that are tables: metrics, slices, confusions and errors."""

import re

import numpy as np
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from core.domain.labels import short
from core.domain.plurals import counted
from core.evaluation.comparing import tables
from core.evaluation.comparing.slices import Slice, Slicing, rows_in
from reviewer_app.compare.evidence_pane import EvidencePane
from reviewer_app.compare.view import View
from reviewer_app.theme import colours, faded, series_colour
from reviewer_app.widgets.basic import Line, button, choice_box, choose, column, row, set_options
from reviewer_app.widgets.grid_table import Fill, GridTable
from reviewer_app.widgets.table import Index


class MetricsView(View):
    def __init__(self, evidence: EvidencePane) -> None:
        super().__init__(evidence)
        self.which, self.table, self.findings = choice_box("Table"), GridTable("Metrics"), QPlainTextEdit(readOnly=True)
        self.findings.setAccessibleName("What the figures show")
        self.setLayout(row((self.table, 2), (column(self.which, self.findings, spacing=4), 1), margin=4, spacing=14))
        self.which.activated.connect(self.refresh)
        self.table.clicked.connect(self._open)

    def refresh(self) -> None:
        comparison, grids = self.comparison, tables.summary(self.comparison)
        grids.pop("tags", None)
        set_options(self.which, [(grid.title, name) for name, grid in grids.items()])
        self.table.show_grid(grid := grids[self.which.currentData()])
        verdicts = (difference.verdict for difference in comparison.differences)
        self.findings.setPlainText("\n\n".join([*verdicts, *comparison.notices, grid.note]))

    def _open(self, index: Index) -> None:
        comparison, kind, place = self.comparison, self.which.currentData(), max(index.column() - 1, 0)
        first_runs = {group.name: comparison.names.index(group.runs[0]) for group in comparison.groups}
        if kind == "differences":
            first, second = (
                first_runs[name] for name in (comparison.differences[place].first, comparison.differences[place].second)
            )
            self.evidence.show_pair(first, second)
            return
        run = list(first_runs.values())[place] if kind == "seeds" else place
        if cutoff := re.search(r"P@(\d+)", self.table.cells.rows[index.row()][0]):
            self.open_ranking(run, int(cutoff[1]))
        else:
            self.open_bags(f"Bags that {comparison.names[run]} gets wrong", np.flatnonzero(~comparison.right[run]))


class SlicesView(View):
    def __init__(self, evidence: EvidencePane) -> None:
        super().__init__(evidence)
        self._searching, self._span = evidence.session.task(), 1.0
        self.which, self.table, self.note = choice_box("Slice by"), GridTable("AUC by slice"), Line("muted")
        self.which.setMinimumContentsLength(20)
        self.search = QLineEdit(placeholderText="Slice by a search, then Enter")
        self.search.setAccessibleName("Slice by a search")
        self.search.setMinimumWidth(220)
        self.setLayout(column(row(self.which, self.search, (self.note, 1)), self.table, margin=4, spacing=4))
        self.table.fills = self._fill
        self.which.activated.connect(self.refresh)
        self.search.returnPressed.connect(self._search)
        self.table.clicked.connect(self._open)

    @property
    def shown(self) -> tuple[Slicing, list[Slice]]:
        return self.comparison.slices[self.which.currentIndex()]

    def refresh(self) -> None:
        set_options(self.which, [(slicing.title, slicing.title) for slicing, _ in self.comparison.slices])
        grid = tables.slice_table(self.comparison, *self.shown, *self.evidence.pair)
        self._span = max((abs(line[-1]) for line in grid.rows if isinstance(line[-1], float)), default=0) or 1
        self.table.show_grid(grid, narrowest=140)
        self.note.setText(grid.note)

    def _fill(self, line: int, cell: int) -> Fill | None:
        value, runs = self.table.cells.rows[line][cell], len(self.comparison.runs)
        if not isinstance(value, float):
            return None
        if cell - 2 < runs:
            return Fill(0, value, faded(series_colour(cell - 2), 0.3))
        return Fill(0.5, 0.5 + value / self._span / 2, faded(series_colour(self.evidence.pair[value > 0]), 0.4))

    def _search(self) -> None:
        comparison, query = self.comparison, self.search.text().strip()

        def arrived(measured: tuple[Slicing, list[Slice]]) -> None:
            if comparison is self.evidence.comparison:
                comparison.add_search(query, measured)
                self.which.addItem(measured[0].title, measured[0].title)
                choose(self.which, measured[0].title)
                self.refresh()

        if query:
            self._searching.start(lambda: comparison.search(query), arrived)

    def _open(self, index: Index) -> None:
        slicing, found = self.shown
        part = found[index.row()]
        self.open_bags(f"{slicing.title}: {part.name}", rows_in(slicing, part.part, self.comparison.truth))


class ConfusionView(View):
    def __init__(self, evidence: EvidencePane) -> None:
        super().__init__(evidence)
        self.which, self.table, self.note = choice_box("Run"), GridTable("Confusion matrix"), Line("muted")
        self.which.setMinimumContentsLength(20)
        self.columns, self.shares = np.zeros(0, dtype=np.int64), np.zeros((0, 0))
        self.setLayout(column(row(self.which, (self.note, 1)), self.table, margin=4, spacing=4))
        self.table.fills = self._fill
        self.which.activated.connect(self.refresh)
        self.table.clicked.connect(self._open)

    def refresh(self) -> None:
        comparison = self.comparison
        set_options(self.which, [(name, name) for name in comparison.names])
        self.columns, counts = comparison.confusion(self.which.currentIndex())
        self.shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
        grid = tables.confusion(comparison, self.which.currentIndex())
        names = [short(comparison.truth.relations[place]) for place in self.columns]
        rows = [(name, *(count or "" for count in line)) for name, line in zip(names, counts.tolist())]
        self.table.show_grid(grid._replace(headers=("Label", *names), rows=rows))
        self.note.setText(f"{grid.note} Shading is the share of the row.")

    def _fill(self, line: int, cell: int) -> Fill | None:
        share, c = self.shares[line, cell - 1], colours()
        return (
            Fill(0, 1, faded(c.accent if line == cell - 1 else c.flag, 0.06 + 0.45 * share)) if cell and share else None
        )

    def _open(self, index: Index) -> None:
        comparison, run, label = self.comparison, self.which.currentIndex(), self.columns[index.row()]
        title = f"Labelled {short(comparison.truth.relations[label])}"
        if index.column() == 0:
            self.open_bags(title, np.flatnonzero(comparison.labels_for(run) == label))
        else:
            guess = self.columns[index.column() - 1]
            title += f", where {comparison.names[run]} says {short(comparison.truth.relations[guess])}"
            self.open_bags(title, comparison.confused(run, int(label), int(guess)))


class ErrorsView(View):
    def __init__(self, evidence: EvidencePane) -> None:
        super().__init__(evidence)
        self.table = GridTable("Errors by tagged cause", "No error is tagged yet. Open a bag below, and press Tag.")
        self.buttons = [button("", lambda n=n: self.open_bags(*self._selections()[n])) for n in range(4)]  # type: ignore[misc]
        self.setLayout(row((column(*self.buttons, None, spacing=6), 1), (self.table, 1), margin=6, spacing=14))
        self.table.clicked.connect(self._open)
        evidence.tagged.connect(self.refresh)

    def _selections(self) -> list[tuple[str, np.ndarray]]:
        comparison, (a, b) = self.comparison, self.evidence.pair
        names, right = comparison.names, comparison.right
        return [
            (
                f"Both {names[a]} and {names[b]} are wrong" if a != b else f"{names[a]} is wrong",
                np.flatnonzero(~right[a] & ~right[b]),
            ),
            (f"{names[a]} and {names[b]} disagree", comparison.disagreements(a, b)),
            (f"Only {names[a]} is right", np.flatnonzero(right[a] & ~right[b])),
            (f"Only {names[b]} is right", np.flatnonzero(~right[a] & right[b])),
        ]

    def refresh(self) -> None:
        for number, (widget, (title, rows)) in enumerate(zip(self.buttons, self._selections())):
            widget.setText(f"{title}: {counted(len(rows), 'bag')}")
            widget.setVisible(number == 0 or len(set(self.evidence.pair)) > 1)
        self.table.show_grid(tables.tags(self.comparison))

    def _open(self, index: Index) -> None:
        wanted, found = self.table.cells.rows[index.row()][0], self.comparison.tagged()
        rows = {at for (run, at), tag in found.items() if tag == wanted and index.column() in (0, run + 1)}
        self.open_bags(f"Tagged {wanted}", np.array(sorted(rows), dtype=np.int64))
