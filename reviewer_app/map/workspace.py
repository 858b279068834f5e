"""Map: DCRE's sentence vectors in two dimensions, moving through the epochs."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication, QListWidget, QListWidgetItem, QSlider

from core.api.workbench.corpus import pick_sentences, sentence_by_id
from core.api.workbench.jobs import MapJob
from core.api.workbench.map import SAMPLE_SEED, ColouredMap, Colouring, Map, cluster_label, load_map, runs_with_maps
from core.api.workbench.runs import Run
from core.domain.errors import BagwiseError
from core.domain.labels import listed, short
from core.events import Event, Progress
from reviewer_app.look import fix_width, follow
from reviewer_app.map.canvas import SIGNS, Canvas
from reviewer_app.session import Session
from reviewer_app.theme import colours, series_colour
from reviewer_app.widgets.basic import Line, button, card, choice_box, column, label, row, set_options
from reviewer_app.widgets.marked_text import SentenceLabel
from reviewer_app.workspace import Workspace

STEPS = 12
"""Positions of the slider between two frames."""
COLOURINGS = [("By distant label", "label"), ("By cluster", "cluster"), ("By decision", "decision")]


class MapWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.run: Run | None = None
        self.map: Map | None = None
        self._loading = session.task()
        self._started: set[str] = set()
        """The runs whose layout was started. One that the user stops is not started again unasked."""

        self.canvas = Canvas()
        self.sentence = SentenceLabel()
        self.legend = QListWidget()
        self.legend.setAccessibleName("Legend")
        self.legend.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.runs = choice_box("DCRE run")
        self.by = choice_box("Colour", COLOURINGS)
        self.epoch = label()
        self.about = Line("muted")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Epoch")
        self.slider.setPageStep(STEPS)
        self.epoch.setMinimumWidth(self.fontMetrics().horizontalAdvance("Epoch 000, pre-training (kept)"))
        self.method = label(role="muted", wrap=True)
        self.play_button = button("Play", self.play)
        self.go_on = button("Lay out the other epochs", self._lay_out)
        self._player = QTimer(self, interval=33)

        side = card(column(self.runs, self.by, (self.legend, 1), self.go_on, self.method, margin=12))
        fix_width(side, 265)
        main = column(
            (self.canvas, 1),
            row(self.play_button, (self.slider, 1), self.epoch),
            self.about,
            self.sentence,
            margin=10,
            spacing=4,
        )
        self.setLayout(row(side, (card(main), 1), margin=8))
        self.setFocusProxy(self.slider)

        self._player.timeout.connect(self._tick)
        self.slider.valueChanged.connect(self._place_points)
        self.runs.activated.connect(self.reload)
        self.by.activated.connect(self._load)
        self.legend.itemClicked.connect(self._highlight)
        self.legend.currentItemChanged.connect(lambda item: self._arrow_to(item))
        follow(self, self._load, at_once=False)
        self.canvas.hovered.connect(self._hover)
        self.canvas.lassoed.connect(self._review)
        session.runs_changed.connect(self.reload_if_visible)

    def handlers(self) -> dict[str, Callable[[], object]]:
        return {
            "play": self.play,
            "next_epoch": partial(self._step, 1),
            "previous_epoch": partial(self._step, -1),
            "map_review": self._review_group,
        }

    def reload(self) -> None:
        runs = {run.name: run for run in runs_with_maps(self.session.project)}
        set_options(self.runs, [(name, name) for name in runs])
        run = runs.get(self.runs.currentData())
        if run is None or self.run is None or run.name != self.run.name:
            self._show(None)
            self.canvas.reset_view()
        self.run = run
        self.canvas.message = "Laying out the sentences…" if run else "The map shows a DCRE run. Train one in Train."
        self._load()

    def _load(self) -> None:
        if self.run is None:
            self._loading.cancel()
            self._show(None)
            return
        read = partial(load_map, self.session.project, self.run, self.by.currentData())
        self._loading.start(read, partial(self._arrived, self.run))

    def _arrived(self, run: Run, coloured: ColouredMap | None) -> None:
        self._show(coloured)
        if run.name not in self._started and not self._is_complete:
            self._lay_out()

    @property
    def _is_complete(self) -> bool:
        return self.map is not None and self.map.is_complete

    def _lay_out(self) -> None:
        if self.run and not self.session.running(MapJob):
            self._started.add(self.run.name)
            self.go_on.hide()
            job = self.session.start(MapJob(self.run.name), f"Map of {self.run.name}")
            job.reported.connect(self._progress)
            job.ended.connect(self._layout_ended)

    def _progress(self, event: Event) -> None:
        if isinstance(event, Progress) and event.fraction and self.isVisible():
            self._load()

    def _layout_ended(self) -> None:
        if self.isVisible() and not self.session.is_closed:
            self._load()

    def _show(self, coloured: ColouredMap | None) -> None:
        before = self.map
        self.map = coloured.map if coloured else None
        self.canvas.under = -1
        self.go_on.setVisible(self.run is not None and not self._is_complete and not self.session.running(MapJob))
        self.legend.clear()
        if not coloured or not self.run:
            self._clear()
            return
        laid_out, colouring = coloured
        epoch = before.epochs[self._nearest_frame] if before else self.run.info.best_epoch
        self.canvas.groups = colouring.groups
        self.canvas.highlighted = None
        self.canvas.bounds = np.array([laid_out.points.min((0, 1)), laid_out.points.max((0, 1))])
        if before is None or len(before.epochs) != len(laid_out.epochs):
            self.slider.setRange(0, STEPS * (len(laid_out.epochs) - 1))
            self.slider.setValue(STEPS * int(np.searchsorted(laid_out.epochs, epoch)))
        self._fill_legend(colouring)
        self.method.setText(
            f"t-SNE of a random sample of {len(laid_out.sentences):,} of {len(self.run.outputs.sentences):,} sentences "
            f"(seed {SAMPLE_SEED}). Neighbours mean something; far distances do not. Choose a name to single it out."
        )
        self._hover(-1)
        self._place_points()

    def _clear(self) -> None:
        self.canvas.points = self.canvas.points[:0]
        self.canvas.groups = self.canvas.groups[:0]
        self.slider.setRange(0, 0)
        self.method.clear()
        self.epoch.clear()
        self.canvas.update()

    def _fill_legend(self, colouring: Colouring) -> None:
        groups, counts = np.unique(colouring.groups, return_counts=True)
        for group, count in zip(groups.tolist(), counts.tolist()):
            name = colouring.names[group] if group >= 0 else colouring.rest
            sign = SIGNS[max(group, 0) % len(SIGNS)]
            item = QListWidgetItem(f"{sign} {name}  ({count:,})")
            item.setForeground(QColor(series_colour(group) if group >= 0 else colours().muted))
            item.setData(Qt.ItemDataRole.UserRole, group)
            self.legend.addItem(item)

    @property
    def _nearest_frame(self) -> int:
        return round(self.slider.value() / STEPS)

    def _place_points(self) -> None:
        """Between two frames, each point is on the straight line from one place to the other."""
        if not self.map or not self.run:
            return
        frame, steps_past = divmod(self.slider.value(), STEPS)
        start = self.map.points[frame]
        end = self.map.points[min(frame + 1, len(self.map.points) - 1)]
        self.canvas.points = start + steps_past / STEPS * (end - start)
        epoch = self.run.info.epochs[self.map.epochs[self._nearest_frame] - 1]
        caption = f"Epoch {epoch.epoch}, {epoch.stage}"
        if epoch.epoch == self.run.info.best_epoch:
            caption += " (kept)"
        self.epoch.setText(caption)
        self.canvas.update()

    def _step(self, step: int) -> None:
        self.slider.setValue(STEPS * (self._nearest_frame + step))

    def play(self) -> None:
        """Or pause."""
        if self._player.isActive():
            self._player.stop()
            self.play_button.setText("Play")
            return
        if self.slider.value() == self.slider.maximum():
            self.slider.setValue(0)
        self._player.start()
        self.play_button.setText("Pause")

    def _tick(self) -> None:
        self.slider.setValue(self.slider.value() + 1)
        if self.slider.value() == self.slider.maximum() or not self.isVisible():
            self.play()

    def _highlight(self, item: QListWidgetItem) -> None:
        group = item.data(Qt.ItemDataRole.UserRole)
        self.canvas.highlighted = None if self.canvas.highlighted == group else group
        item.setSelected(self.canvas.highlighted is not None)
        self.canvas.update()

    def _arrow_to(self, item: QListWidgetItem | None) -> None:
        if item and QApplication.mouseButtons() == Qt.MouseButton.NoButton:
            self.canvas.highlighted = None
            self._highlight(item)

    def _review_group(self) -> None:
        if self.canvas.highlighted is None:
            raise BagwiseError("Choose a name in the legend first.")
        self._review(np.flatnonzero(self.canvas.groups == self.canvas.highlighted).tolist())

    def _hover(self, point: int) -> None:
        sentence = None
        if self.map and point >= 0:
            sentence = sentence_by_id(self.session.project, int(self.map.sentences[point]))
        if sentence is None or not self.run:
            self.about.setText("Hover for a sentence. Drag round points to open them in Review. Scroll to zoom.")
            self.sentence.show_sentence(None)
            return
        generated = cluster_label(self.run, sentence.id)
        cluster = "none" if generated is None else short(generated)
        self.about.setText(f"Distant: {listed(sentence.labels)} · cluster: {cluster} · {sentence.split}")
        self.sentence.show_sentence(sentence)

    def _review(self, points: list[int]) -> None:
        assert self.map and self.run
        self.session.choose_run(self.run.name)
        self.session.review(pick_sentences(self.session.project, self.map.sentences[points].tolist()))
