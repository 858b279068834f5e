"""A sentence laid out with its entities marked and its words tinted."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QTextCharFormat, QTextLayout, QTextOption
from PySide6.QtWidgets import QWidget

from core.domain.records import Row, Sentence
from core.domain.text import Span, readable, token_spans
from reviewer_app.look import follow
from reviewer_app.theme import colours, entity_colour, faded
from reviewer_app.words import is_right_to_left

FAINTEST_SALIENCY = 0.2
_LINE_BREAKS = str.maketrans("\n\r\t\u2028\u2029", "     ")


class Shown(NamedTuple):
    """Spans count UTF-16 units, as Qt does."""

    text: str
    tokens: list[Span]
    entities: list[Span]

    @classmethod
    def of(cls, text: str, entities: list[Span]) -> Shown:
        """From spans in code points."""
        at = [0, *accumulate(1 + (character > "\uffff") for character in text)]
        return cls(text.translate(_LINE_BREAKS), [], [(at[start], at[end]) for start, end in entities])


def as_shown(sentence: Sentence | Row) -> Shown:
    """The text as people read it: real brackets for `-lrb-`, and spaces for an entity's underscores."""
    characters = list(sentence.text.translate(_LINE_BREAKS))
    tokens = token_spans(sentence)
    for mention in sentence.mentions:
        characters[mention.start : mention.end] = "".join(characters[mention.start : mention.end]).replace("_", " ")
    for start, end in tokens:
        plain = readable(sentence.text[start:end])
        if plain != sentence.text[start:end]:
            characters[start:end] = [plain] + [""] * (end - start - 1)
    at = [0, *accumulate(len(character) + (character > "\uffff") for character in characters)]
    entities = [(at[mention.start], at[mention.end]) for mention in sentence.mentions]
    return Shown("".join(characters), [(at[start], at[end]) for start, end in tokens], entities)


def entity_format(role: int) -> QTextCharFormat:
    """Each role has its own underline, so colour is not the only difference."""
    style = QTextCharFormat()
    style.setFontWeight(QFont.Weight.Bold)
    style.setForeground(QColor(entity_colour(role)))
    underlines = QTextCharFormat.UnderlineStyle
    style.setUnderlineStyle((underlines.SingleUnderline, underlines.DashUnderline, underlines.DotLine)[role])
    return style


def _range(span: Span, style: QTextCharFormat) -> QTextLayout.FormatRange:
    marked = QTextLayout.FormatRange()
    marked.start = span[0]
    marked.length = span[1] - span[0]
    marked.format = style
    return marked


def lay_out(
    shown: Shown, saliency: Sequence[float], font: QFont, width: float, roles: Sequence[int] = (0, 1, 2)
) -> QTextLayout:
    formats = [_range(span, entity_format(role)) for role, span in zip(roles, shown.entities)]
    for span, amount in zip(shown.tokens, saliency):
        if amount >= FAINTEST_SALIENCY:
            style = QTextCharFormat()
            style.setBackground(faded(colours().tint, 0.6 * amount))
            formats.append(_range(span, style))
    layout = QTextLayout(shown.text, font)
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    if is_right_to_left(shown.text):
        option.setTextDirection(Qt.LayoutDirection.RightToLeft)
        option.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignAbsolute)
    else:
        option.setTextDirection(Qt.LayoutDirection.LeftToRight)
    layout.setTextOption(option)
    layout.setFormats(formats)
    layout.setCacheEnabled(True)
    layout.beginLayout()
    y = 0.0
    while (line := layout.createLine()).isValid():
        line.setLineWidth(max(width, 40))
        line.setPosition(QPointF(0, y))
        y += line.height() + 2
    layout.endLayout()
    return layout


class SentenceLabel(QWidget):
    """Room for three lines of one sentence."""

    def __init__(self) -> None:
        super().__init__()
        self.sentence: Sentence | None = None
        self.saliency: Sequence[float] = ()
        follow(self, lambda: self.setFixedHeight(3 * (self.fontMetrics().height() + 2)))

    def show_sentence(self, sentence: Sentence | None, saliency: Sequence[float] = ()) -> None:
        self.sentence = sentence
        self.saliency = saliency
        self.setAccessibleName(sentence.text if sentence else "")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.sentence:
            with QPainter(self) as painter:
                lay_out(as_shown(self.sentence), self.saliency, self.font(), self.width()).draw(painter, QPointF(0, 0))
