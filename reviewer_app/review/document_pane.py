"""The whole document behind a pair: every mention of its two entities, and the sentences that are evidence."""

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor, QPainter, QResizeEvent, QTextLayout
from PySide6.QtWidgets import QAbstractItemView, QFrame

from core.api.workbench.evidence import Run, supporting_sentences
from core.domain.documents import entities_of, sentence_spans
from core.domain.records import Document, Sentence
from core.domain.text import spans_of_lengths
from reviewer_app.look import follow, scaled
from reviewer_app.theme import colours, faded
from reviewer_app.widgets.basic import Line, column, label, row
from reviewer_app.widgets.marked_text import Shown, lay_out
from reviewer_app.widgets.rows import PaintedRows, draw_text

GUTTER = 112


class DocumentRows(PaintedRows):
    def __init__(self) -> None:
        self.lines: list[tuple[Shown, list[int]]] = []
        """Each sentence, and the role of each mention in it."""
        self.probabilities: dict[int, float] = {}
        self.given: set[int] = set()
        self._layouts: list[QTextLayout] = []
        super().__init__("Sentences of the document")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        follow(self, self.arrange, at_once=False)

    def arrange(self) -> None:
        width = self.viewport().width() - scaled(GUTTER) - 6
        self._layouts = [lay_out(shown, (), self.font(), width, roles) for shown, roles in self.lines]
        self.set_count(len(self.lines))
        for number, layout in enumerate(self._layouts):
            self.setRowHeight(number, int(layout.boundingRect().height()) + 9)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.arrange()

    def mark(self, row: int) -> str:
        text = f"run {self.probabilities[row]:.0%}" if row in self.probabilities else ""
        return f"{text} ● file" if row in self.given else text

    def describe(self, row: int) -> str:
        return f"{self.lines[row][0].text}\n{self.mark(row)}".strip()

    def paint_row(self, painter: QPainter, area: QRect, row: int) -> None:
        c = colours()
        if row in self.probabilities:
            painter.fillRect(area, faded(c.tint, 0.1 + 0.2 * self.probabilities[row]))
        first_line = QRect(area.left() + 4, area.top() + 4, scaled(GUTTER) - 6, self.fontMetrics().height())
        draw_text(painter, first_line, f"{row + 1}  {self.mark(row).strip()}", c.muted)
        painter.setPen(QColor(c.text if self.lines[row][1] or self.mark(row) else c.muted))
        self._layouts[row].draw(painter, QPointF(area.left() + scaled(GUTTER), area.top() + 4))


class DocumentPane(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.title = Line("muted")
        self.rows = DocumentRows()
        self._shown: object = None
        self.setLayout(column(row(label("Document", "section"), (self.title, 1)), (self.rows, 1), margin=8, spacing=2))

    def show_pair(self, document: Document, sentence: Sentence, run: Run | None, at: int, is_blind: bool) -> None:
        """`at` is the sentence's row among the run's outputs, or -1."""
        if self._shown == (sentence.id, run, is_blind):
            return
        self._shown = (sentence.id, run, is_blind)
        rows = self.rows
        pair = entities_of(sentence)
        mentions = [(role, span) for role, number in enumerate(pair) for span in document.entities[number].mentions]
        rows.lines = []
        for first, last in sentence_spans(document):
            words = document.words[first:last]
            spans = spans_of_lengths(tuple(map(len, words)))
            inside = [
                (role, (spans[a - first][0], spans[b - first - 1][1])) for role, (a, b) in mentions if first <= a < last
            ]
            rows.lines.append((Shown.of(" ".join(words), [span for _, span in inside]), [role for role, _ in inside]))
        rows.probabilities = supporting_sentences(run, at) if run and at >= 0 else {}
        rows.given = {number for *entities, number in document.evidence if entities == pair and not is_blind}
        rows.arrange()
        first = min([*rows.probabilities, *rows.given] or [n for n, (_, roles) in enumerate(rows.lines) if roles])
        rows.scrollTo(rows.model().index(first, 0), QAbstractItemView.ScrollHint.PositionAtTop)
        title = document.title
        if rows.probabilities or rows.given:
            title += " · marked: the evidence that the run finds, and that the file gives"
        self.title.setText(title)
