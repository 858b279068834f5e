"""A run's loss and dev curves, live or finished."""

from collections.abc import Sequence
from itertools import pairwise

import pyqtgraph as pg
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame

from core.api.wording import epoch_line
from core.events import BatchLoss, Epoch, Event
from reviewer_app.theme import colours, faded
from reviewer_app.widgets.basic import Line, column, row
from reviewer_app.widgets.plots import Plot

MOST_BATCHES = 2000
"""Beyond so many points, every other one is dropped."""


class Curves(QFrame):
    """Points are buffered and drawn on a timer, so that a fast run cannot flood the window."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.epochs: list[Epoch] = []
        self.batches: list[BatchLoss] = []
        self.title = Line("title")
        self.caption = Line("muted")
        self.loss = Plot("epoch", "training loss")
        self.dev = Plot("epoch", "dev AUC, distant labels")
        self.setLayout(column(self.title, (row(self.loss, self.dev), 1), self.caption, margin=12, spacing=4))
        self._timer = QTimer(self, singleShot=True, interval=300)
        self._timer.timeout.connect(self.redraw)
        self.show_run("No run yet", [])

    def show_run(self, title: str, epochs: Sequence[Epoch]) -> None:
        self.title.setText(title)
        self.epochs = list(epochs)
        self.batches = []
        self.redraw()

    def add(self, event: Event) -> None:
        if isinstance(event, Epoch):
            if self.epochs and event.epoch <= self.epochs[-1].epoch:  # the control ended, and the run itself began
                self.epochs = []
                self.batches = [point for point in self.batches[-3:] if point.epoch <= event.epoch]
            self.epochs.append(event)
        elif isinstance(event, BatchLoss):
            if len(self.batches) > MOST_BATCHES:
                self.batches = self.batches[::2]
            self.batches.append(event)
        if self.isVisible() and not self._timer.isActive():
            self._timer.start()

    def redraw(self) -> None:
        epochs = self.epochs
        dev_scores = {epoch.epoch: epoch.dev_score for epoch in epochs if epoch.dev_score is not None}
        is_few_shot = any(epoch.dev_accuracy is not None for epoch in epochs)
        self.caption.setText(
            epoch_line(epochs[-1]) if epochs else "Loss and dev curves appear here while a model trains."
        )
        self.dev.setVisible(not epochs or bool(dev_scores))
        self.dev.setLabel("left", "dev accuracy, one shot" if is_few_shot else "dev AUC, distant labels")
        self._draw(self.loss, {epoch.epoch: epoch.loss for epoch in epochs})
        self._draw(self.dev, dev_scores)
        self.loss.plot(
            [batch.epoch for batch in self.batches],
            [batch.loss for batch in self.batches],
            pen=pg.mkPen(faded(colours().muted, 0.5)),
        )

    def _draw(self, plot: Plot, by_epoch: dict[int, float]) -> None:
        plot.clear()
        plot.setXRange(0, max(len(self.epochs) + 1, 5), padding=0.01)
        plot.plot(
            list(by_epoch),
            list(by_epoch.values()),
            pen=pg.mkPen(colours().accent, width=2),
            symbol="o",
            symbolSize=5,
            symbolBrush=colours().accent,
            symbolPen=None,
            antialias=True,
        )
        for earlier, later in pairwise(self.epochs):
            if earlier.stage != later.stage:
                plot.addItem(_stage_line(earlier.epoch + 0.5, later.stage))


def _stage_line(position: float, stage: str) -> pg.InfiniteLine:
    pen = pg.mkPen(colours().muted, style=Qt.PenStyle.DashLine)
    on_the_right = (0, 0.5)
    style = {"color": colours().muted, "position": 0.5, "anchors": [on_the_right, on_the_right]}
    return pg.InfiniteLine(position, pen=pen, label=stage, labelOpts=style)
