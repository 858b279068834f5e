"""pyqtgraph plots in the window's colours."""

import pyqtgraph as pg
from PySide6.QtCore import QEvent

from reviewer_app.theme import colours


class Plot(pg.PlotWidget):
    """Axis titles are markup to pyqtgraph, so they must be our own words."""

    def __init__(self, bottom: str, left: str) -> None:
        super().__init__(enableMenu=False)
        self.setAccessibleName(f"{left} by {bottom}")
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.showGrid(x=False, y=True, alpha=0.12)
        self.plotItem.setContentsMargins(2, 8, 10, 2)
        for side, title in (("bottom", bottom), ("left", left)):
            self.getAxis(side).enableAutoSIPrefix(False)
            self.setLabel(side, title)
        self._recolour()

    def _recolour(self) -> None:
        self.setBackground(colours().base)
        for side in ("bottom", "left"):
            self.getAxis(side).setPen(colours().muted)
            self.getAxis(side).setTextPen(colours().muted)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and vars(self).get("plotItem"):
            self._recolour()
