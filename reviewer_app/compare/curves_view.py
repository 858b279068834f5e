"""Precision and recall curves with a threshold cursor."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider

from core.formats.grid import Cells, Grid
from core.metrics.ranked import THRESHOLD
from reviewer_app.compare.evidence_pane import EvidencePane
from reviewer_app.compare.view import View
from reviewer_app.theme import colours, faded, series_colour
from reviewer_app.widgets.basic import Line, column, label, row
from reviewer_app.widgets.grid_table import Fill, GridTable
from reviewer_app.widgets.plots import Plot

SYMBOLS = (("o", "●"), ("s", "■"), ("t1", "▲"), ("d", "◆"), ("t", "▼"), ("star", "★"))


class CurvesView(View):
    def __init__(self, evidence: EvidencePane) -> None:
        super().__init__(evidence)
        self.plot, self.readout = Plot("recall", "precision"), GridTable("Each run at the threshold")
        self.plot.setRange(xRange=(0, 1), yRange=(0, 1.02), padding=0)
        self.markers = pg.ScatterPlotItem(size=12, pen=None)
        self.slider, self.caption = QSlider(Qt.Orientation.Horizontal), label()
        self.slider.setAccessibleName("Threshold")
        self.slider.setInvertedAppearance(True)
        self.thresholds = np.zeros(0)
        self.threshold = THRESHOLD
        hint = Line("muted")
        hint.setText("Click a curve for the facts at that point.")
        self.setLayout(
            row(
                (self.plot, 1),
                (column(self.caption, self.slider, (self.readout, 1), hint, spacing=4), 1),
                margin=4,
                spacing=14,
            )
        )
        self.slider.valueChanged.connect(lambda place: self.move_cursor(float(self.thresholds[place])))
        self.plot.scene().sigMouseClicked.connect(self._clicked)
        self.readout.fills = lambda line, cell: Fill(0, 1, faded(series_colour(line), 0.28)) if cell == 0 else None
        self.readout.clicked.connect(lambda index: self._open_cursor(index.row()))

    def refresh(self) -> None:
        comparison = self.comparison
        self.plot.clear()
        for number, overlay in enumerate(comparison.overlays, len(comparison.runs)):
            self.plot.plot(
                overlay.recall, overlay.precision, pen=pg.mkPen(series_colour(number), style=Qt.PenStyle.DashLine)
            )
        for run, (recall, precision, _) in enumerate(comparison.curves):
            self.plot.plot(recall, precision, pen=pg.mkPen(series_colour(run), width=2), skipFiniteCheck=True)
        self.plot.addItem(self.markers)
        scores = [ranked.descending[ranks - 1] for ranked, (*_, ranks) in zip(comparison.ranked, comparison.curves)]
        self.thresholds = np.unique(np.concatenate(scores))
        self.slider.blockSignals(True)
        self.slider.setRange(0, max(len(self.thresholds) - 1, 0))
        self.slider.setPageStep(len(self.thresholds) // 20 + 1)
        self.slider.blockSignals(False)
        self.move_cursor(self.threshold)

    def move_cursor(self, threshold: float) -> None:
        comparison, spots = self.comparison, []
        rows: list[Cells] = []
        self.threshold = threshold
        self.slider.blockSignals(True)
        self.slider.setValue(int(np.searchsorted(self.thresholds, threshold)))
        self.slider.blockSignals(False)
        for run, (name, ranked) in enumerate(zip(comparison.names, comparison.ranked)):
            count, (symbol, sign) = int(ranked.count_from(threshold)), SYMBOLS[run % len(SYMBOLS)]
            hits, precision = int(ranked.hits_in(count)), ranked.precision_at(count)
            rows.append((f"{sign} {name}", count, precision, hits / ranked.facts, 2 * hits / (count + ranked.facts)))
            if precision is not None:
                look = {"symbol": symbol, "brush": series_colour(run), "pen": colours().base}
                spots.append({"pos": (hits / ranked.facts, precision), **look})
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
            rank = int(self.comparison.curves[run][2][distances[run].argmin()])
            self.move_cursor(float(self.comparison.ranked[run].descending[rank - 1]))
            self.open_ranking(run, rank)

    def _open_cursor(self, run: int) -> None:
        if run < len(self.comparison.runs):
            self.open_ranking(run, max(int(self.comparison.ranked[run].count_from(self.threshold)), 1))
