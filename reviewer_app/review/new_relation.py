"""Defining a relation from a few examples."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from core.api.workbench.new_text import as_example, examples_in, runs_for_examples
from core.domain.errors import BagwiseError
from core.domain.records import Sentence
from reviewer_app.session import Session
from reviewer_app.widgets.basic import button, choice_box, column, dialog_buttons, label, row


class NewRelationDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session, sentence: Sentence | None) -> None:
        super().__init__(parent)
        self.session = session
        self.setWindowTitle("Define a relation from examples")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(680, 380)
        self.name = QLineEdit(placeholderText="taught_at")
        self.examples = QPlainTextEdit(placeholderText="[Curie] lectured at [the Sorbonne].", tabChangesFocus=True)
        self.examples.setAccessibleName("Examples")
        runs = runs_for_examples(session.project)
        self.run = choice_box("Run", [(f"{run.name} ({run.info.model})", run.name) for run in runs])
        self.error = label(role="error", wrap=True)
        example = as_example(sentence) if sentence else ""
        add = button("Add the sentence on screen", lambda: self.examples.appendPlainText(example))
        add.setEnabled(sentence is not None)
        form = QFormLayout()
        form.addRow("&Relation", self.name)
        form.addRow("&Examples", self.examples)
        form.addRow("&Compare with", self.run)
        about = label(
            "One example a line, with the head and then the tail in [brackets], or marked <e1>…</e1> and <e2>…</e2>. "
            "Sentences that you have decided as this relation count too. A proto run is made for this.",
            "muted",
            wrap=True,
        )
        self.setLayout(
            column((form, 1), about, self.error, row(add, dialog_buttons(self, "Find candidates")), margin=16)
        )
        self.name.editingFinished.connect(self._recall)

    def _recall(self) -> None:
        """Finding replaces a relation's examples with these, so the earlier ones are brought here first."""
        typed = self.examples.toPlainText().splitlines()
        for example in examples_in(self.session.guidelines.get(self.name.text().strip(), "")):
            if example not in typed:
                self.examples.appendPlainText(example)

    def accept(self) -> None:
        try:
            self.session.find(self.name.text(), self.examples.toPlainText().splitlines(), self.run.currentData())
        except BagwiseError as error:
            self.error.setText(str(error))
        else:
            super().accept()
