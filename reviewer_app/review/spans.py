"""Correcting where a sentence's entities lie."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QKeySequence, QShortcut, QTextCursor
from PySide6.QtWidgets import QDialog, QTextEdit, QWidget

from core.api.workbench.drawing import ENTITIES, from_utf16
from core.api.workbench.review import Project
from core.api.workbench.sentences import correct_spans
from core.domain.errors import BagwiseError
from core.domain.records import Sentence
from core.domain.text import Span, token_spans, tokens_at
from reviewer_app.widgets.basic import button, column, dialog_buttons, label, row
from reviewer_app.widgets.marked_text import Shown, entity_format

HINT = (
    "Select words and press a button or its key. Or press the key alone, then move that entity with ← and →, "
    "and its end with Shift."
)


class SpanDialog(QDialog):
    def __init__(self, parent: QWidget, project: Project, sentence: Sentence) -> None:
        super().__init__(parent)
        self.project = project
        self.sentence = sentence
        self.tokens = token_spans(sentence)
        self.role = 0
        self.ranges = [tokens_at(self.tokens, (mention.start, mention.end)) for mention in sentence.mentions]
        self._first_ranges = list(self.ranges)
        self.setWindowTitle("Correct the entities' spans")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(720, 260)
        self.text = QTextEdit(readOnly=True)
        self.status = label(role="section")
        self.text.setAccessibleName("Sentence")
        self.text.setPlainText(Shown.of(sentence.text, []).text)
        self.text.setFont(QFont(self.font().family(), self.font().pointSize() + 2))
        keys = {"Left": (-1, -1), "Right": (1, 1), "Shift+Left": (0, -1), "Shift+Right": (0, 1)}
        buttons = []
        for key, steps in keys.items():
            QShortcut(QKeySequence(key), self).activated.connect(partial(self.nudge, *steps))
        for role, key in zip(range(len(self.ranges)), "HT3"):
            QShortcut(QKeySequence(key), self).activated.connect(partial(self.take, role))
            buttons.append(button(f"{ENTITIES[role].capitalize()} ({key})", partial(self.take, role)))
        buttons.append(button("As imported", self._reset))
        for each in (*buttons, self.text):
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        footer = row(*buttons, None, dialog_buttons(self, "Save"))
        self.setLayout(column(self.status, (self.text, 1), label(HINT, "muted", wrap=True), footer, margin=16))
        self._show()

    def spans(self) -> list[Span]:
        return [(self.tokens[first][0], self.tokens[last - 1][1]) for first, last in self.ranges]

    def take(self, role: int) -> None:
        cursor = self.text.textCursor()
        self.role = role
        start, end = (from_utf16(self.sentence.text, at) for at in (cursor.selectionStart(), cursor.selectionEnd()))
        if start < end:
            first, last = tokens_at(self.tokens, (start, end))
            if first < last:
                self.ranges[role] = first, last
        cursor.clearSelection()
        self.text.setTextCursor(cursor)
        self._show()

    def nudge(self, start: int, end: int) -> None:
        first, last = self.ranges[self.role]
        if 0 <= first + start < last + end <= len(self.tokens):
            self.ranges[self.role] = first + start, last + end
        self._show()

    def _reset(self) -> None:
        self.ranges = [
            tokens_at(self.tokens, (m.start, m.end)) for m in self.sentence.original or self.sentence.mentions
        ]
        self._show()

    def _show(self) -> None:
        marks = []
        for role, (start, end) in enumerate(Shown.of(self.sentence.text, self.spans()).entities):
            mark = QTextEdit.ExtraSelection()
            marks.append(mark)
            mark.cursor = QTextCursor(self.text.document())
            mark.format = entity_format(role)
            mark.cursor.setPosition(start)
            mark.cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
            if role == self.role:
                mark.format.setBackground(self.palette().highlight())
        self.text.setExtraSelections(marks)
        self.status.setText(f"Moving the {ENTITIES[self.role]}: {self.sentence.text[slice(*self.spans()[self.role])]}")

    def accept(self) -> None:
        """Only what was moved here is saved, so that another window's correction of the other entity stays."""
        spans = dict(enumerate(self.spans()))
        moved = {role: span for role, span in spans.items() if self.ranges[role] != self._first_ranges[role]}
        try:
            correct_spans(self.project, self.sentence, moved or spans)
        except BagwiseError as error:
            self.status.setText(f"Not saved: {error}")
        else:
            super().accept()
