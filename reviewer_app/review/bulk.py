"""Deciding many sentences at once: preview them, untick the exceptions, apply."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from PySide6.QtCore import QPointF, QRect, Qt, Signal
from PySide6.QtGui import QColor, QKeySequence, QPainter, QShortcut
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from core.api.workbench.bulk import Group, decide_all, find_group, likeliest_grouping
from core.api.workbench.review import Beliefs, Filter, Project, known_relations
from core.api.workbench.sentences import read_sentences
from core.api.workbench.suspects import premise
from core.domain.labels import listed
from core.domain.plurals import counted
from core.domain.records import Choice, Sentence
from reviewer_app.look import scaled
from reviewer_app.session import Session
from reviewer_app.theme import colours
from reviewer_app.widgets.basic import Line, card, choice_box, choose, column, label, row
from reviewer_app.widgets.marked_text import Shown, as_shown, lay_out
from reviewer_app.widgets.rows import PaintedRows, draw_text

KINDS = {
    "words": "The same words between the entities",
    "path": "The same dependency path",
    "bag": "This bag",
    "search": "The queue's search",
}


class Preview(PaintedRows):
    def __init__(self, project: Project, beliefs: Beliefs | None) -> None:
        super().__init__("Sentences to decide")
        self.ids = np.zeros(0, dtype=np.int64)
        self.ticked = np.zeros(0, dtype=bool)
        self.beliefs = beliefs
        self._sentence = lru_cache(256)(lambda id_: read_sentences(project, [id_])[id_])
        self.size_rows(2, 16)

    def show_ids(self, ids: np.ndarray, message: str) -> None:
        self.ids = ids
        self.ticked = np.ones(len(ids), dtype=bool)
        self.message = message
        self.set_count(len(ids))
        self.step(1)

    def step(self, step: int) -> None:
        self.set_current(min(max(self.current + step, 0), self.count - 1))

    def describe(self, row: int) -> str:
        return self._sentence(int(self.ids[row])).text

    def paint_row(self, painter: QPainter, area: QRect, row: int) -> None:
        c = colours()
        sentence = self._sentence(int(self.ids[row]))
        line = self.fontMetrics().height()
        draw_text(painter, QRect(12, area.top() + 6, 26, line), "☑" if self.ticked[row] else "☐", c.text)
        doubt = f" · {self.beliefs.suspicion_of(self.ids[row : row + 1])[0]:.0%} suspect" if self.beliefs else ""
        for place, text in enumerate((listed(sentence.labels), sentence.split + doubt)):
            draw_text(
                painter,
                QRect(area.right() - scaled(160), area.top() + 6 + place * line, scaled(160) - 6, line),
                text,
                c.muted,
                Qt.AlignmentFlag.AlignRight,
            )
        painter.setOpacity(1 if self.ticked[row] else 0.4)
        painter.setPen(QColor(c.text))
        painter.setClipRect(area.adjusted(0, 0, 0, -5))
        width = area.width() - 50 - scaled(160)
        shown = lay_out(as_shown(sentence), (), self.font(), width)
        if shown.lineCount() > 2:
            text, entities = premise(sentence)
            cut = Shown.of(f"… {text} …", [(start + 2, end + 2) for start, end in entities])
            shown = lay_out(cut, (), self.font(), width)
        shown.draw(painter, QPointF(38, area.top() + 6))


class BulkDialog(QDialog):
    applied = Signal(int)

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        sentence: Sentence,
        wanted: Filter,
        beliefs: Beliefs | None,
        proposed: Choice | None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Decide in bulk")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(980, 600)
        self.session = session
        project = session.project
        self._task = session.bulk_task
        self._find_group = partial(find_group, project, beliefs, sentence, wanted)
        self.kind = choice_box("Which sentences", [(text, kind) for kind, text in KINDS.items()])
        choose(self.kind, likeliest_grouping(beliefs, sentence, wanted))
        self._choices = {
            "Keep their distant labels": None,
            "No relation": Choice(),
            "Reversed": Choice("reversed"),
            "Wrong entity": Choice("wrong_entity"),
            **{f"Only {name}": Choice("relations", (name,)) for name in known_relations(project)[1:]},
        }
        self.choice = choice_box("The decision", [(text, text) for text in self._choices])
        if proposed and proposed.labels != sentence.labels:
            choose(self.choice, next((text for text, each in self._choices.items() if each == proposed), None))
        self.title = Line("section")
        self.preview = Preview(project, beliefs)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.apply_button = self.buttons.addButton("", QDialogButtonBox.ButtonRole.AcceptRole)
        self.apply_button.setDefault(True)
        hint = label("Click or press Space to untick an exception. One undo takes it all back.", "muted")
        top = row(label("Sentences"), (self.kind, 1), label("Decision"), (self.choice, 1))
        self.setLayout(
            column(top, self.title, (card(column(self.preview, margin=1)), 1), row(hint, None, self.buttons), margin=14)
        )

        self.buttons.accepted.connect(self._apply)
        self.buttons.rejected.connect(self.reject)
        self.kind.currentIndexChanged.connect(self._load)
        self.preview.picked.connect(self._toggle)
        keys: dict[str, Callable[[], object]] = {
            "Space": lambda: self._toggle(self.preview.current),
            "Down": partial(self.preview.step, 1),
            "Up": partial(self.preview.step, -1),
        }
        for key, action in keys.items():
            QShortcut(QKeySequence(key), self.preview, action, context=Qt.ShortcutContext.WidgetShortcut)
        self.preview.setFocus()
        self._load()

    def _load(self) -> None:
        self._show(Group("", self.preview.ids[:0]), "Looking…")
        self._task.start(
            partial(self._find_group, self.kind.currentData()),
            self._show,
            partial(self._show, Group("", self.preview.ids)),
        )

    def _show(self, group: Group, message: str = "All of them are decided already.") -> None:
        self.title.setText(group.title)
        self.preview.show_ids(group.sentences, message)
        self._count()

    def _toggle(self, place: int) -> None:
        if place >= 0:
            self.preview.ticked[place] ^= True
            self.preview.set_current(place)
            self._count()

    def _count(self) -> None:
        count = int(self.preview.ticked.sum())
        self.apply_button.setText(f"Decide {counted(count, 'sentence')}")
        self.apply_button.setEnabled(count > 0)

    def _apply(self) -> None:
        """The dialog stays until the decisions are on disk."""
        ids = self.preview.ids[self.preview.ticked].tolist()
        choice = self._choices[self.choice.currentData()]
        self.setEnabled(False)
        self._task.start(partial(decide_all, self.session.project, ids, choice), self._saved, self._refused)

    def _saved(self, count: int) -> None:
        self.applied.emit(count)
        self.accept()

    def _refused(self, message: str) -> None:
        self.setEnabled(True)
        self.title.setText(f"✕ Not saved: {message}")

    def done(self, result: int) -> None:
        if result or self.isEnabled():
            self._task.cancel()
            super().done(result)
