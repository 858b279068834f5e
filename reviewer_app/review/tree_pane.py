"""The selected sentence's dependency tree, and the worker that parses what is on screen first."""

import math
from collections.abc import Callable

from msgspec import json
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QFileDialog, QFrame

from core.api.workbench.drawing import tree_fault
from core.api.workbench.evidence import Run, graph_seen, pruning_distance, reads_graphs
from core.api.workbench.jobs import FetchParserJob, ParseJob
from core.api.workbench.sentences import DEFAULT_PARSER, choose_parser, is_installed, parser_model, tree_of
from core.domain.errors import BagwiseError, explain
from core.domain.records import Sentence
from core.domain.text import tokenize
from core.events import Done, Event, Failed, Parsed
from reviewer_app.look import follow
from reviewer_app.processes import JobProcess
from reviewer_app.session import Session
from reviewer_app.widgets.basic import Line, button, choice_box, column, holder, label, row
from reviewer_app.widgets.tree_layout import diagram, model_diagram
from reviewer_app.widgets.tree_view import TreeView
from reviewer_app.words import is_right_to_left

DISTANCES = [
    ("K = 0: path", 0),
    ("K = 1", 1),
    ("K = 2", 2),
    ("K = 3", 3),
    ("K = ∞: subtree", math.inf),
    ("Whole tree", None),
]
AS_SEEN = "as seen"


def _legend(run: Run, has_soft_edges: bool, joins_sentences: bool) -> str:
    parts = []
    distance = pruning_distance(run)
    if distance is not None:
        parts.append(f"K = {distance}")
    parts.append(f"%: {run.info.evidence}")
    if has_soft_edges:
        parts.append("below: soft edges")
    if joins_sentences:
        parts.append("dashed: joins sentences")
    return " · ".join(parts)


class TreePane(QFrame):
    def __init__(self, session: Session, upcoming: Callable[[], list[int]]) -> None:
        """`upcoming` lists the sentences to parse, most urgent first."""
        super().__init__()
        self.setObjectName("card")
        self.session = session
        self._upcoming = upcoming
        self._sentence: Sentence | None = None
        self._worker: JobProcess | None = None
        self._run: Run | None = None
        self._row = -1
        self._trouble = ""
        self.view = TreeView()
        self.source = Line("muted")
        self.distance = choice_box("Pruning distance from the entity path", DISTANCES)
        self.distance.setMinimumContentsLength(12)
        self.distance.setCurrentIndex(1)
        self.fold = QCheckBox("Fold pruned words")
        self.fold.setChecked(True)
        for control in (self.distance, self.fold):
            control.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.offer = holder(
            row(
                None,
                button(f"Download {DEFAULT_PARSER} (13 MB)", self.fetch, "primary"),
                button("Choose a model folder…", self._choose_folder),
                None,
            )
        )
        self.offer.hide()
        header = row(label("Dependency tree", "section"), (self.source, 1), self.fold, self.distance)
        self.setLayout(column(header, (self.view, 1), self.offer, margin=8, spacing=2))
        self.distance.currentIndexChanged.connect(self.redraw)
        follow(self, self.redraw, at_once=False)
        self.fold.toggled.connect(self.redraw)
        self._pause = QTimer(self, singleShot=True, interval=60)
        self._pause.timeout.connect(self._request)
        self._find_model()

    def _find_model(self) -> None:
        self._model = parser_model()
        missing = f"Trees need the spaCy model {self._model}, which is not installed. Everything else works without it."
        self._lacks_model = not is_installed(self._model)
        self._trouble = missing if self._lacks_model else ""

    def widen(self, step: int) -> None:
        self.distance.setCurrentIndex(min(max(self.distance.currentIndex() + step, 0), self.distance.count() - 1))

    def show_sentence(self, sentence: Sentence | None, run: Run | None, row: int) -> None:
        """`row` is the sentence's among the run's outputs, or -1. A run that reads graphs adds its own view."""
        run = run if run and reads_graphs(run) else None
        if (sentence, run) != (self._sentence, self._run):
            had_run = bool(self._run)
            self._sentence = sentence
            self._run = run
            self._row = row
            if run and not had_run:
                self.distance.addItem("As the run saw it", AS_SEEN)
                self.distance.setCurrentIndex(len(DISTANCES))
            elif had_run and not run:
                if self.distance.currentData() == AS_SEEN:
                    self.distance.setCurrentIndex(1)
                self.distance.removeItem(len(DISTANCES))
            self.redraw()
            if not self._pause.isActive():
                self._pause.start()

    def redraw(self) -> None:
        sentence = self._sentence
        trouble = self._trouble
        lacks_model = self._lacks_model
        try:
            tree = tree_of(self.session.project, sentence) if sentence else None
        except (BagwiseError, OSError) as error:  # of the cache, which must not stop the deciding
            self.session.complain(error)
            tree = None
            trouble = explain(error)
            lacks_model = False
        self.source.setText(f"from {tree.parser}" if tree else "")
        self.offer.setVisible(bool(sentence and not tree and lacks_model and not self.session.running(FetchParserJob)))
        self.view.is_mirrored = bool(sentence and is_right_to_left(sentence.text))
        distance = self.distance.currentData()
        run = self._run
        fold = self.fold.isChecked()
        graph = graph_seen(run, self._row) if run and distance == AS_SEEN and self._row >= 0 else None
        if sentence and run and graph:
            words, arcs, soft_edges = model_diagram(tree, tokenize(sentence), *graph, fold)
            self.view.show_tree(words, arcs, soft_edges)
            self.source.setText(_legend(run, bool(soft_edges), any(arc.joins_sentences for arc in arcs)))
        elif not sentence or not tree:
            self.view.show_message((trouble or "Parsing…") if sentence else "")
        elif fault := tree_fault(tree.heads):
            self.view.show_message(f"This parse is not a tree: {fault}.")
        else:
            self.view.show_tree(*diagram(tree, tokenize(sentence), None if distance == AS_SEEN else distance, fold))

    def _request(self) -> None:
        if self._trouble or not self._sentence or not (self._worker or not self.view.words):
            return
        if not self._worker:
            self._worker = self.session.start(ParseJob(self._model, everything=False), title="")
            self._worker.reported.connect(self._parsed)
            self._worker.ended.connect(self._worker_ended)
        self._worker.send(json.encode(self._upcoming()))

    def _parsed(self, event: Event) -> None:
        if (
            isinstance(event, Parsed)
            and self._sentence
            and self._sentence.id in event.sentences
            and not self.view.words
        ):
            self.redraw()

    def _worker_ended(self, end: Done | Failed) -> None:
        self._worker = None
        if isinstance(end, Failed) and not end.stopped:
            self._trouble = end.message
            self._lacks_model = end.lacks_model
            self.redraw()

    def _try_again(self) -> None:
        self._find_model()
        self.redraw()
        self._request()

    def fetch(self) -> None:
        job = self.session.start(FetchParserJob(), "spaCy model", lambda _: self._use(DEFAULT_PARSER))
        job.ended.connect(self.redraw)
        self.redraw()

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Choose a spaCy model's folder (it holds config.cfg)"):
            self._use(folder)

    def _use(self, model: str) -> None:
        choose_parser(model)
        self._try_again()
