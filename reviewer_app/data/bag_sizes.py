"""A bar chart of how many bags have how many sentences."""

from itertools import pairwise

import numpy as np
import pyqtgraph as pg

from reviewer_app.theme import colours
from reviewer_app.widgets.plots import Plot

SIZE_STEPS = (1, 2, 3, 5, 10, 20, 50, 100, 1000)
"""The smallest bag of each bar."""


def _bar_names() -> list[str]:
    closed = [f"{low}" if high == low + 1 else f"{low}–{high - 1}" for low, high in pairwise(SIZE_STEPS)]
    return [*closed, f"{SIZE_STEPS[-1]}+"]


class BagSizes(Plot):
    def __init__(self) -> None:
        super().__init__("sentences in the bag", "bags")

    def show_sizes(self, bags_by_size: dict[int, int]) -> None:
        bars = np.searchsorted(SIZE_STEPS, list(bags_by_size), side="right") - 1
        heights = np.bincount(bars, weights=list(bags_by_size.values()), minlength=len(SIZE_STEPS))
        self.clear()
        self.addItem(
            pg.BarGraphItem(x=range(len(heights)), height=heights, width=0.7, brush=colours().accent, pen=None)
        )
        self.getAxis("bottom").setTicks([list(enumerate(_bar_names()))])
        self.setYRange(0, max(heights.max(), 1) * 1.15, padding=0)
        for place, height in enumerate(heights):
            figure = pg.TextItem(f"{int(height):,}", colours().muted, anchor=(0.5, 1))
            figure.setPos(place, height)
            self.addItem(figure)
