"""Precision and recall curves with a threshold cursor."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider

from core.api.workbench.compare import THRESHOLD
from core.api.workbench.exporting import Cells, Grid
from reviewer_app.compare.evidence_pane import EvidencePane
from reviewer_app.compare.view import View
from reviewer_app.theme import colours, faded, series_colour
from reviewer_app.widgets.basic import Line, column, label, row
from reviewer_app.widgets.grid_table import Fill, GridTable
from reviewer_app.widgets.plots import Plot

SYMBOLS = (("o", "●"), ("s", "■"), ("t1", "▲"), ("d", "◆"), ("t", "▼"), ("star", "★"))
"""Each run's marker, by its name in the plot and as text."""
NAME_COLUMN = 0


def _legend_fill(line: int, cell: int) -> Fill | None:
    return Fill(0, 1, faded(series_colour(line), 0.28)) if cell == NAME_COLUMN else None


class CurvesView(View):
    def __init__(self, evidence: EvidencePane) -> None:
        super().__init__(evidence)
        self.readout = GridTable("Each run at the threshold")
        self.plot = Plot("recall", "precision")
        self.plot.setRange(xRange=(0, 1), yRange=(0, 1.02), padding=0)
        self.markers = pg.ScatterPlotItem(size=12, pen=None)
        self.caption = label()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Threshold")
        self.slider.setInvertedAppearance(True)
        self.thresholds = np.zeros(0)
        self.threshold = THRESHOLD
        hint = Line("muted")
        hint.setText("Click a curve for the facts at that point.")
        side = column(self.caption, self.slider, (self.readout, 1), hint, spacing=4)
        self.setLayout(row((self.plot, 1), (side, 1), margin=4, spacing=14))
        self.slider.valueChanged.connect(lambda place: self.move_cursor(float(self.thresholds[place])))
        self.plot.scene().sigMouseClicked.connect(self._clicked)
        self.readout.fills = _legend_fill
        self.readout.clicked.connect(lambda index: self._open_cursor(index.row()))

    def refresh(self) -> None:
        comparison = self.comparison
        self.plot.clear()
        for number, overlay in enumerate(comparison.overlays, len(comparison.runs)):
            dashed = pg.mkPen(series_colour(number), style=Qt.PenStyle.DashLine)
            self.plot.plot(overlay.recall, overlay.precision, pen=dashed)
        for run, (recall, precision, _) in enumerate(comparison.curves):
            self.plot.plot(recall, precision, pen=pg.mkPen(series_colour(run), width=2), skipFiniteCheck=True)
        self.plot.addItem(self.markers)
        scores = [ranked.descending[ranks - 1] for ranked, (*_, ranks) in zip(comparison.ranked, comparison.curves)]
        self.thresholds = np.unique(np.concatenate(scores))
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, max(len(self.thresholds) - 1, 0))
            self.slider.setPageStep(len(self.thresholds) // 20 + 1)
        self.move_cursor(self.threshold)

    def move_cursor(self, threshold: float) -> None:
        comparison = self.comparison
        self.threshold = threshold
        with QSignalBlocker(self.slider):
            self.slider.setValue(int(np.searchsorted(self.thresholds, threshold)))
        rows: list[Cells] = []
        spots: list[dict[str, object]] = []
        for run, (name, ranked) in enumerate(zip(comparison.names, comparison.ranked)):
            symbol, sign = SYMBOLS[run % len(SYMBOLS)]
            count = int(ranked.count_from(threshold))
            hits = int(ranked.hits_in(count))
            precision = ranked.precision_at(count)
            recall = hits / ranked.facts
            f1 = 2 * hits / (count + ranked.facts)
            rows.append((f"{sign} {name}", count, precision, recall, f1))
            if precision is not None:
                look = {"symbol": symbol, "brush": series_colour(run), "pen": colours().base}
                spots.append({"pos": (recall, precision), **look})
        rows += [(f"┅ {overlay.label}", "", "", "", "") for overlay in comparison.overlays]
        self.markers.setData(spots)
        self.caption.setText(f"Threshold {threshold:.4g}")
        self.readout.show_grid(Grid("", ("Run", "Facts", "Precision", "Recall", "F1"), rows))

    def _clicked(self, event: Any) -> None:
        point = self.plot.getViewBox().mapSceneToView(event.scenePos())
        self.pick(point.x(), point.y())

    def pick(self, recall: float, precision: float) -> None:
        """Move the cursor to the nearest point of any run's curve, and open the facts there."""
        distances = [np.hypot(x - recall, y - precision) for x, y, _ in self.comparison.curves]
        run = int(np.argmin([each.min(initial=np.inf) for each in distances]))
        if len(distances[run]):
            *_, ranks = self.comparison.curves[run]
            rank = int(ranks[distances[run].argmin()])
            self.move_cursor(float(self.comparison.ranked[run].descending[rank - 1]))
            self.open_ranking(run, rank)

    def _open_cursor(self, run: int) -> None:
        if run < len(self.comparison.runs):
            count = int(self.comparison.ranked[run].count_from(self.threshold))
            self.open_ranking(run, max(count, 1))
