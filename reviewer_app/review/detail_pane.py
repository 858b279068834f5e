"""The right pane: the selected sentence's suggestion, the choices with their keys, and why it is flagged."""

from collections.abc import Callable

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QLineEdit, QScrollArea

from core.review import CHOICES, short, spoken
from reviewer_app.actions import first_key
from reviewer_app.review.rows import draw_text
from reviewer_app.review.state import Reviewer
from reviewer_app.review.words import listed
from reviewer_app.theme import colours, faded
from reviewer_app.widgets.basic import column, holder, label, row, tooltip


class KeyButton(QAbstractButton):
    """A choice with its key, and optionally a probability as a figure and a bar."""

    def __init__(self, key: str, text: str, action: Callable[[], object], strong: bool = False) -> None:
        super().__init__()
        self.key, self.strong = key, strong
        self.caption = text
        self.amount: float | None = None
        self.setAccessibleName(text)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.clicked.connect(lambda: action())

    def show_choice(self, caption: str, amount: float | None = None, detail: str = "", enabled: bool = True) -> None:
        self.caption, self.amount = caption, amount
        self.setAccessibleName(caption)
        self.setToolTip(tooltip(detail))
        self.setEnabled(enabled)
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, self.fontMetrics().height() + (14 if self.strong else 7))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        c, area, live = colours(), self.rect(), self.isEnabled()
        if not self.caption:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            if live and (self.strong or self.underMouse()):
                painter.setBrush(QColor(c.selected))
                painter.drawRoundedRect(area, 5, 5)
            height = self.fontMetrics().height() + 1
            cap = QRect(
                4, (area.height() - height) // 2, max(self.fontMetrics().horizontalAdvance(self.key) + 8, 20), height
            )
            text = area.adjusted(cap.right() + 8, 0, -6, 0)
            if self.amount is not None and not self.strong:
                painter.setBrush(faded(c.accent, 0.5))
                painter.drawRect(text.left(), area.bottom() - 1, round(text.width() * self.amount), 2)
            painter.setBrush(QColor(c.window))
            painter.setPen(QColor(c.line))
            painter.drawRoundedRect(cap, 4, 4)
            draw_text(painter, cap, self.key, c.text if live else c.muted, Qt.AlignmentFlag.AlignHCenter)
            if self.amount is not None:
                draw_text(painter, text, f"{self.amount:.2f}", c.muted, Qt.AlignmentFlag.AlignRight)
                text.adjust(0, 0, -self.fontMetrics().horizontalAdvance("0.00 "), 0)
            font = self.font()
            font.setBold(self.strong and live)
            painter.setFont(font)
            draw_text(painter, text, self.caption, c.text if live else c.muted)


class DetailPane(QFrame):
    def __init__(self, trigger: Callable[[str], object]) -> None:
        """`trigger` runs an action by its name, as its key would."""
        super().__init__()
        self.setObjectName("card")

        def key_button(action: str, text: str = "", strong: bool = False) -> KeyButton:
            return KeyButton(first_key(action), text, lambda: trigger(action), strong)

        self.heading = label("Suggestion", "section")
        self.accept, self.keep = key_button("accept", strong=True), key_button("keep")
        self.choices_heading = label("Read alone, it says", "section")
        self.choices = [key_button(f"choose_{number + 1}") for number in range(CHOICES)]
        self.why_heading, self.why = label("", "section"), label(wrap=True)
        self.guideline_heading, self.guideline = label("Guideline", "section"), label(wrap=True)
        self.note = QLineEdit(placeholderText=f"Note, saved with the decision  ( {first_key('note')} )")
        self.note.setAccessibleName("Note")
        explanation = QScrollArea(widgetResizable=True)
        explanation.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        explanation.setWidget(
            holder(column(self.why_heading, self.why, self.guideline_heading, self.guideline, None, spacing=4))
        )
        for part in (explanation.viewport(), explanation.widget()):
            assert part
            part.setAutoFillBackground(False)
        decide = column(
            self.heading,
            self.accept,
            self.keep,
            row(key_button("no_relation", "No relation"), key_button("pick", "Other…"), spacing=0),
            row(key_button("reverse", "Reversed"), key_button("wrong_entity", "Wrong entity"), spacing=0),
            key_button("unsure", "Unsure"),
            spacing=3,
        )
        self.setLayout(
            column(
                decide,
                column(self.choices_heading, *self.choices, spacing=2),
                (explanation, 1),
                self.note,
                margin=10,
                spacing=10,
            )
        )

    def refresh(self, reviewer: Reviewer, guidelines: dict[str, str]) -> None:
        sentence, opinion, run = reviewer.sentence, reviewer.opinion, reviewer.run
        self.setEnabled(sentence is not None)
        labels = sentence.labels if sentence else ()

        def about(relation: str) -> str:
            return f"{spoken(relation)}\n{guidelines.get(relation, '')}".strip()

        self.heading.setText("DCRE's generated label" if run and run.is_dcre else "Suggestion")
        if opinion and opinion.suggestion:
            self.accept.show_choice(short(opinion.suggestion), opinion.confidence, about(opinion.suggestion))
        else:
            self.accept.show_choice("None for this sentence" if opinion else "None without a run", enabled=False)
        self.keep.show_choice(
            f"Keep {listed(labels) if labels else 'the distant label'}", detail="\n".join(map(about, labels))
        )
        choices = opinion.choices if opinion else []
        self.choices_heading.setVisible(bool(opinion))
        for number, widget in enumerate(self.choices):
            widget.setVisible(bool(opinion))
            if number < len(choices):
                widget.show_choice(short(choices[number][0]), choices[number][1], about(choices[number][0]))
            else:
                widget.show_choice("", enabled=False)
        self.why_heading.setText(
            "" if not opinion else "Why it is flagged" if opinion.shown.flagged else "What the model sees"
        )
        self.why.setText("\n\n".join(finding.reason for finding in opinion.findings) if opinion else "")
        described = [
            name
            for name in dict.fromkeys([*labels, opinion.suggestion if opinion else None])
            if name and guidelines.get(name)
        ]
        self.guideline_heading.setVisible(bool(described))
        self.guideline.setText("\n\n".join(f"{short(name)}: {guidelines[name]}" for name in described))
