"""Map: DCRE's sentence vectors in two dimensions, moving through the epochs."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication, QListWidget, QListWidgetItem, QSlider

from core.domain.errors import BagwiseError
from core.domain.labels import listed, short
from core.events import Event, Progress
from core.jobs.specs import MapJob
from core.runs.maps import SAMPLE_SEED, Map, can_map, load_map
from core.store.outputs import rows_of
from core.store.project import Project
from core.store.runs import Run
from reviewer_app.look import fix_width, follow
from reviewer_app.map.canvas import SIGNS, Canvas
from reviewer_app.session import Session
from reviewer_app.theme import colours, series_colour
from reviewer_app.widgets.basic import Line, button, card, choice_box, column, label, row, set_options
from reviewer_app.widgets.marked_text import SentenceLabel
from reviewer_app.workspace import Workspace

STEPS = 12
"""Positions of the slider between two frames."""
OUTCOMES = ("accepted", "corrected", "kept", "unsure")
COLOURINGS = [("By distant label", "label"), ("By cluster", "cluster"), ("By decision", "decision")]


class Colouring(NamedTuple):
    names: list[str]
    groups: np.ndarray
    """Each point's index into `names`, commonest first, or -1."""
    rest: str


def colouring(project: Project, run: Run, sentences: np.ndarray, by: str) -> Colouring:
    """A cluster goes by the relation that it generates under the kept weights."""
    outputs = run.outputs
    found = outputs.sentences[rows_of(outputs.sentences, sentences)]
    names, rest = list(map(short, run.relations)), "no cluster label"
    codes = found["suggestion"] if by == "cluster" else outputs.items["label"][found["first_item"]]
    if by == "decision":
        names, codes, rest = list(OUTCOMES), np.full(len(sentences), -1), "undecided"
        for code, outcome in enumerate(OUTCOMES):
            codes[np.isin(sentences, project.corpus.match_keys(project.decisions.keys(outcome)).sentences)] = code
    # Relations keep one colour under both colourings, so that they can be told apart by eye.
    counts = np.bincount(outputs.items["label"].clip(0), minlength=len(names))
    order = np.arange(len(names)) if by == "decision" else np.argsort(-counts, kind="stable")
    return Colouring([names[code] for code in order], np.where(codes >= 0, np.argsort(order)[codes], -1), rest)


class MapWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.run: Run | None = None
        self.map: Map | None = None
        self._loading, self._started = session.task(), set[str]()
        self.canvas, self.legend, self.sentence = Canvas(), QListWidget(), SentenceLabel()
        self.legend.setAccessibleName("Legend")
        self.legend.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.runs, self.by = choice_box("DCRE run"), choice_box("Colour", COLOURINGS)
        self.slider, self.epoch, self.about = QSlider(Qt.Orientation.Horizontal), label(), Line("muted")
        self.slider.setAccessibleName("Epoch")
        self.slider.setPageStep(STEPS)
        self.epoch.setMinimumWidth(self.fontMetrics().horizontalAdvance("Epoch 000, pre-training (kept)"))
        self.method = label(role="muted", wrap=True)
        self.play_button, self.go_on = button("Play", self.play), button("Lay out the other epochs", self._lay_out)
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
        session.runs_changed.connect(lambda: self.reload() if self.isVisible() else None)

    def handlers(self) -> dict[str, Callable[[], object]]:
        return {
            "play": self.play,
            "next_epoch": partial(self._step, 1),
            "previous_epoch": partial(self._step, -1),
            "map_review": self._review_group,
        }

    def reload(self) -> None:
        runs = {run.name: run for run in reversed(self.session.project.runs.all()) if can_map(run)}
        set_options(self.runs, [(name, name) for name in runs])
        run = runs.get(self.runs.currentData())
        if run is None or self.run is None or run.name != self.run.name:
            self._show(None, None)
            self.canvas.reset_view()
        self.run = run
        self.canvas.message = "Laying out the sentences…" if run else "The map shows a DCRE run. Train one in Train."
        self._load()

    def _load(self) -> None:
        project, run, by = self.session.project, self.run, self.by.currentData()

        def read() -> tuple[Map | None, Colouring | None]:
            found = load_map(project, run) if run else None
            return found, colouring(project, run, found.sentences, by) if run and found else None

        def arrived(found: tuple[Map | None, Colouring | None]) -> None:
            self._show(*found)
            if run and run.name not in self._started and not (self.map and self.map.is_complete):
                self._lay_out()

        self._loading.start(read, arrived)

    def _lay_out(self) -> None:
        if self.run and not self.session.running(MapJob):
            self._started.add(self.run.name)
            self.go_on.hide()
            job = self.session.start(MapJob(self.run.name), f"Map of {self.run.name}")
            job.reported.connect(self._progress)
            job.ended.connect(lambda: self._load() if self.isVisible() and not self.session.is_closed else None)

    def _progress(self, event: Event) -> None:
        if isinstance(event, Progress) and event.fraction and self.isVisible():
            self._load()

    def _show(self, found: Map | None, coloured: Colouring | None) -> None:
        before, canvas = self.map, self.canvas
        self.map, canvas.under = found, -1
        self.go_on.setVisible(bool(self.run and not (found and found.is_complete) and not self.session.running(MapJob)))
        self.legend.clear()
        if not found or not coloured or not self.run:
            canvas.points, canvas.groups = canvas.points[:0], canvas.groups[:0]
            self.slider.setRange(0, 0)
            for text in (self.method, self.epoch):
                text.clear()
            canvas.update()
            return
        epoch = before.epochs[round(self.slider.value() / STEPS)] if before else self.run.info.best_epoch
        canvas.groups, canvas.highlighted = coloured.groups, None
        canvas.bounds = np.array([found.points.min((0, 1)), found.points.max((0, 1))])
        if before is None or len(before.epochs) != len(found.epochs):
            self.slider.setRange(0, STEPS * (len(found.epochs) - 1))
            self.slider.setValue(STEPS * int(np.searchsorted(found.epochs, epoch)))
        for group, count in zip(*np.unique(coloured.groups, return_counts=True)):
            name = coloured.names[group] if group >= 0 else coloured.rest
            item = QListWidgetItem(f"{SIGNS[max(group, 0) % len(SIGNS)]} {name}  ({count:,})")
            item.setForeground(QColor(series_colour(group) if group >= 0 else colours().muted))
            item.setData(Qt.ItemDataRole.UserRole, int(group))
            self.legend.addItem(item)
        self.method.setText(
            f"t-SNE of a random sample of {len(found.sentences):,} of {len(self.run.outputs.sentences):,} sentences "
            f"(seed {SAMPLE_SEED}). Neighbours mean something; far distances do not. Choose a name to single it out."
        )
        self._hover(-1)
        self._place_points()

    def _place_points(self) -> None:
        if not self.map or not self.run:
            return
        frame, part = divmod(self.slider.value(), STEPS)
        points = self.map.points
        self.canvas.points = points[frame] + part / STEPS * (points[min(frame + 1, len(points) - 1)] - points[frame])
        epoch = self.run.info.epochs[self.map.epochs[round(self.slider.value() / STEPS)] - 1]
        self.epoch.setText(
            f"Epoch {epoch.epoch}, {epoch.stage}" + " (kept)" * (epoch.epoch == self.run.info.best_epoch)
        )
        self.canvas.update()

    def _step(self, step: int) -> None:
        self.slider.setValue(STEPS * (round(self.slider.value() / STEPS) + step))

    def play(self) -> None:
        if not self._player.isActive() and self.slider.value() == self.slider.maximum():
            self.slider.setValue(0)
        self._player.stop() if self._player.isActive() else self._player.start()
        self.play_button.setText("Pause" if self._player.isActive() else "Play")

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
        found = (
            self.session.project.corpus.sentences([int(self.map.sentences[point])]) if self.map and point >= 0 else {}
        )
        if not found or not self.run:
            self.about.setText("Hover for a sentence. Drag round points to open them in Review. Scroll to zoom.")
            self.sentence.show_sentence(None)
            return
        (sentence,) = found.values()
        generated = self.run.outputs.sentences["suggestion"][rows_of(self.run.outputs.sentences, [sentence.id])[0]]
        cluster = short(self.run.relations[generated]) if generated >= 0 else "none"
        self.about.setText(f"Distant: {listed(sentence.labels)} · cluster: {cluster} · {sentence.split}")
        self.sentence.show_sentence(sentence)

    def _review(self, points: list[int]) -> None:
        assert self.map and self.run
        self.session.choose_run(self.run.name)
        self.session.review(self.session.project.corpus.match_sentences(self.map.sentences[points].tolist()))
