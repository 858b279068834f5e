"""Try a sentence: what a run extracts from text as it is typed."""

import msgspec
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from core.api.workbench.jobs import PredictJob
from core.api.workbench.new_text import Extraction, as_sentence, extractions_of
from core.api.workbench.review import trained_runs
from core.domain.errors import BagwiseError
from core.domain.labels import short
from core.domain.records import NA
from core.events import Done, Event, Extracted, Failed
from reviewer_app.processes import JobProcess
from reviewer_app.session import Session
from reviewer_app.widgets.basic import Line, choice_box, choose, column, label, row
from reviewer_app.widgets.marked_text import SentenceLabel
from reviewer_app.widgets.table import TableView

HINT = (
    "Type or paste text. Its entities are found for you; or mark them, as [Curie] or <e1>Curie</e1> and <e2>Paris</e2>."
)


class TryDialog(QDialog):
    """A worker holds the run while this is open."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        runs = {run.name: run for run in trained_runs(session.project)}
        if not runs:
            raise BagwiseError("There is no run to try a sentence with. Train one first.")
        super().__init__(parent)
        self.session = session
        self.runs = runs
        self.extractions = list[Extraction]()
        self._worker: JobProcess | None = None
        self.setWindowTitle("Try a sentence")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(820, 500)
        self.run = choice_box("Run", [(name, name) for name in runs])
        self.run.setMinimumContentsLength(16)
        choose(self.run, session.run.name if session.run else None)
        self.text = QPlainTextEdit(placeholderText=HINT, tabChangesFocus=True)
        self.text.setAccessibleName("Text")
        self.text.setFixedHeight(4 * self.fontMetrics().height() + 16)
        self.status = Line("muted")
        self.legend = Line("muted")
        self.sentence = SentenceLabel()
        self.table = TableView("Relations found", wide=4)
        header = row((self.status, 1), label("Run"), self.run)
        self.setLayout(column(self.text, header, (self.table, 1), self.sentence, self.legend, margin=16))
        self._pause = QTimer(self, singleShot=True, interval=250)
        self._pause.timeout.connect(self._ask)
        self.text.textChanged.connect(lambda: self._pause.start())
        self.run.activated.connect(self._load)
        self.table.selectionModel().currentRowChanged.connect(self._select)
        self.finished.connect(self._unload)
        self._load()

    def _load(self) -> None:
        self._unload()
        self._worker = self.session.start(PredictJob(self.run.currentData()), title="")
        self._worker.reported.connect(self._answered)
        self._worker.ended.connect(self._ended)
        self._ask()

    def _unload(self) -> None:
        if worker := self._worker:
            self._worker = None
            worker.reported.disconnect(self._answered)
            worker.ended.disconnect(self._ended)
            worker.cancel()

    def _ended(self, end: Done | Failed) -> None:
        self._worker = None
        self._show([], end.message if isinstance(end, Failed) else "")

    def _ask(self) -> None:
        text = self.text.toPlainText()
        if not text.strip():
            self._show([], "")
        elif self._worker:
            self.status.setText("Reading…")
            self._worker.send(msgspec.json.encode(text))

    def _answered(self, event: Event) -> None:
        if isinstance(event, Extracted) and event.text == self.text.toPlainText():
            extractions = extractions_of(event)
            self._show(
                extractions,
                event.refusal or "No sentence has two entities that were recognised. Mark them in [brackets].",
            )

    def _show(self, extractions: list[Extraction], if_empty: str) -> None:
        self.extractions = extractions
        self.table.empty = if_empty
        rows = [
            (
                each.head,
                ", ".join(filter(None, [each.tail, each.third])),
                short(each.relation),
                each.score,
                " · ".join(f"{short(name)} {score:.2f}" for name, score in list(each.scores.items())[1:3]),
            )
            for each in extractions
        ]
        self.table.fill(("Head", "Tail", "Relation", "Score", "Next best"), rows)
        related = sum(each.relation != NA for each in extractions)
        self.status.setText(f"Pairs with a relation: {related} of {len(extractions)}" if extractions else "")
        self.table.selectRow(0)
        self._select()

    def _select(self) -> None:
        place = self.table.currentIndex().row()
        if place < 0:
            self.sentence.show_sentence(None)
            self.legend.setText("")
            return
        each = self.extractions[place]
        method = self.runs[self.run.currentData()].info.evidence
        sentence = as_sentence(each)
        self.sentence.show_sentence(sentence, each.saliency)
        self.legend.setText(f"tints: {method}" if method else "")
