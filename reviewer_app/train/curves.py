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


class Curves(QFrame):
    """Points are buffered and drawn on a timer, so that a fast run cannot flood the window."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.epochs: list[Epoch] = []
        self.batches: list[BatchLoss] = []
        self.title, self.caption = Line("title"), Line("muted")
        self.loss, self.dev = Plot("epoch", "training loss"), Plot("epoch", "dev AUC, distant labels")
        self.setLayout(column(self.title, (row(self.loss, self.dev), 1), self.caption, margin=12, spacing=4))
        self._timer = QTimer(self, singleShot=True, interval=300)
        self._timer.timeout.connect(self.redraw)
        self.show_run("No run yet", [])

    def show_run(self, title: str, epochs: Sequence[Epoch]) -> None:
        self.title.setText(title)
        self.epochs, self.batches = list(epochs), []
        self.redraw()

    def add(self, event: Event) -> None:
        if isinstance(event, Epoch):
            if self.epochs and event.epoch <= self.epochs[-1].epoch:  # the control ended, and the run itself began
                self.epochs, self.batches = ([], [point for point in self.batches[-3:] if point.epoch <= event.epoch])
            self.epochs.append(event)
        elif isinstance(event, BatchLoss):
            self.batches = [*(self.batches[::2] if len(self.batches) > 2000 else self.batches), event]
        if self.isVisible() and not self._timer.isActive():
            self._timer.start()

    def redraw(self) -> None:
        c, epochs = colours(), self.epochs
        self.caption.setText(
            epoch_line(epochs[-1]) if epochs else "Loss and dev curves appear here while a model trains."
        )
        is_few_shot = any(epoch.dev_accuracy is not None for epoch in epochs)
        self.dev.setVisible(not epochs or any(epoch.dev_score is not None for epoch in epochs))
        self.dev.setLabel("left", "dev accuracy, one shot" if is_few_shot else "dev AUC, distant labels")
        for plot, points in (
            (self.loss, [(epoch.epoch, epoch.loss) for epoch in epochs]),
            (self.dev, [(epoch.epoch, epoch.dev_score) for epoch in epochs if epoch.dev_score is not None]),
        ):
            plot.clear()
            plot.setXRange(0, max(len(epochs) + 1, 5), padding=0.01)
            plot.plot(
                [x for x, _ in points],
                [y for _, y in points],
                pen=pg.mkPen(c.accent, width=2),
                symbol="o",
                symbolSize=5,
                symbolBrush=c.accent,
                symbolPen=None,
                antialias=True,
            )
            for earlier, later in pairwise(epochs):
                if earlier.stage != later.stage:
                    pen, style = (
                        pg.mkPen(c.muted, style=Qt.PenStyle.DashLine),
                        {"color": c.muted, "position": 0.5, "anchors": [(0, 0.5)] * 2},
                    )
                    plot.addItem(pg.InfiniteLine(earlier.epoch + 0.5, pen=pen, label=later.stage, labelOpts=style))
        self.loss.plot(
            [p.epoch for p in self.batches], [p.loss for p in self.batches], pen=pg.mkPen(faded(c.muted, 0.5))
        )
