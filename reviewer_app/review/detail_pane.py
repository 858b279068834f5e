"""The right pane: the selected sentence's suggestion, the choices with their keys, and why it is flagged."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLineEdit, QScrollArea

from core.review import CHOICES, short, spoken
from reviewer_app.actions import first_key
from reviewer_app.review.state import Reviewer
from reviewer_app.widgets.basic import column, holder, label, row
from reviewer_app.widgets.key_button import KeyButton
from reviewer_app.words import listed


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
