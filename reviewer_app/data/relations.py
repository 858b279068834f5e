"""The relations: their counts, guidelines and hypotheses, and adding, renaming and merging them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QInputDialog, QLineEdit, QPlainTextEdit, QWidget

from core.api.workbench import relations
from core.api.workbench.relations import Relation
from core.domain.errors import BagwiseError
from core.domain.labels import spoken
from core.domain.records import NA
from reviewer_app.session import Session
from reviewer_app.widgets.basic import Line, button, column, label, named, row, tooltip
from reviewer_app.widgets.table import TableView


class RelationsTab(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._task = session.task()
        self._relations: dict[str, Relation] = {}
        """By name, the commonest first."""
        self._hypotheses: dict[str, str] = {}
        self._editing: str | None = None
        """The relation whose guideline and hypothesis are on screen."""

        self.table = TableView("Relations", empty="Relations appear here after an import.")
        self.add_button = button("Add…", self.add)
        self.rename_button = button("Rename…", self.rename)
        self.merge_button = button("Merge into…", self.merge)
        self.restore_button = button("Restore…", self.restore)
        self.guideline_title = Line("section")
        self.guideline = named("Guideline", QPlainTextEdit(tabChangesFocus=True))
        self.guideline.setPlaceholderText(
            "When does this relation hold? Review shows this text beside each of its sentences."
        )
        self.hypothesis = named("Hypothesis", QLineEdit())
        self._typing = QTimer(self, singleShot=True, interval=400)

        buttons = row(self.add_button, self.rename_button, self.merge_button, self.restore_button, None)
        listing = column((self.table, 1), buttons, spacing=4)
        hypothesis_title = label("Hypothesis: what the queue asks of each sentence", "section")
        editor = column(self.guideline_title, self.guideline, hypothesis_title, self.hypothesis, margin=4, spacing=4)
        self.setLayout(row((listing, 3), (editor, 2)))

        self.table.selectionModel().currentRowChanged.connect(lambda index: self._edit(index.row()))
        self.guideline.textChanged.connect(lambda: self._typing.start())
        self._typing.timeout.connect(self._save_guideline)
        self.hypothesis.editingFinished.connect(self._save_hypothesis)

    @property
    def names(self) -> list[str]:
        return list(self._relations)

    def reload(self, select: str | None = None) -> None:
        self.leave()
        select = select or self._editing
        listed = relations.list_relations(self.session.project) if self.session.summary.sentences else []
        listed.sort(key=lambda relation: -relation.sentences)
        self._relations = {relation.name: relation for relation in listed}
        self._fill_table()
        self._edit(-1)
        self._hypotheses = relations.hypotheses_in_use(self.session.project)
        self.table.selectRow(self.names.index(select) if select in self._relations else 0)

    def _fill_table(self) -> None:
        summary = self.session.summary
        has_earlier_names = any(relation.earlier_names for relation in self._relations.values())
        headers = ["Relation", *summary.splits]
        if has_earlier_names:
            headers.append("Also spelled")
        rows = []
        for name, relation in self._relations.items():
            counts = summary.relations.get(name, {})
            cells: list[str | int] = [spoken(name), *(counts.get(split, 0) for split in summary.splits)]
            if has_earlier_names:
                cells.append(", ".join(relation.earlier_names))
            rows.append(tuple(cells))
        self.table.fill(headers, rows)

    # Adding, renaming, merging and restoring

    def add(self) -> None:
        self._ask("The new relation's name", partial(relations.add_relation, self.session.project))

    def rename(self) -> None:
        if old := self._editing:
            change = partial(relations.rename_relation, self.session.project, old)
            self._ask(f"A new name for {old}", change, text=old)

    def merge(self) -> None:
        if part := self._editing:
            change = partial(relations.merge_relation, self.session.project, part)
            others = [name for name in self.names if name != part]
            self._ask(f"Merge {part} into (Restore takes it back)", change, options=others)

    def restore(self) -> None:
        change = partial(relations.restore_relation, self.session.project)
        self._ask("Make this a relation of its own again", change, options=self._restorable())

    def _restorable(self) -> list[str]:
        relation = self._relations.get(self._editing or "")
        return relations.restorable_names(relation) if relation else []

    def _ask(
        self, question: str, change: Callable[[str], str | None], options: list[str] | None = None, text: str = ""
    ) -> None:
        """A change may rewrite many rows of the corpus, so it is made off the window's thread."""
        self.leave()
        dialog = QInputDialog(self)
        dialog.setWindowTitle("Relations")
        dialog.setLabelText(tooltip(question))
        if options:
            dialog.setComboBoxItems(options)
        else:
            dialog.setTextValue(text)
        dialog.resize(460, 120)
        dialog.textValueSelected.connect(lambda answer: self._task.start(partial(change, answer), self._changed))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _changed(self, name: str | None) -> None:
        self._editing = None
        self.session.refresh_guidelines()
        self.session.refresh_corpus()
        self.reload(select=name)
        self.session.say("Saved. Every decision is kept.")

    # The guideline and the hypothesis

    def _edit(self, place: int) -> None:
        self.leave()
        self._editing = self.names[place] if place >= 0 else None
        name = self._editing or ""
        is_relation = self._editing not in (None, NA)
        self.add_button.setEnabled(bool(self._relations))
        self.rename_button.setEnabled(is_relation)
        self.merge_button.setEnabled(is_relation)
        self.restore_button.setEnabled(bool(self._restorable()))
        self.guideline.setEnabled(self._editing is not None)
        self.guideline_title.setText(f"Guideline for {spoken(name)}" if name else "Guideline")
        self.guideline.setPlainText(self.session.guidelines.get(name, ""))
        self.hypothesis.setEnabled(name in self._hypotheses)
        self.hypothesis.setPlaceholderText(self._hypotheses.get(name, ""))
        self.hypothesis.setText(relations.own_hypothesis(self.session.project, name))

    def leave(self) -> None:
        self._save_hypothesis()
        self._save_guideline()

    def _save_hypothesis(self) -> None:
        if not self._editing or not self.hypothesis.isModified():
            return
        self.hypothesis.setModified(False)
        try:
            relations.set_hypothesis(self.session.project, self._editing, self.hypothesis.text())
        except BagwiseError as error:
            self.session.complain(f"Not saved: {error}")
            return
        self.session.say(f"Saved the hypothesis for {self._editing}. The queue will read its sentences again.")

    def _save_guideline(self) -> None:
        self._typing.stop()
        text = self.guideline.toPlainText().strip()
        if self._editing and text != self.session.guidelines.get(self._editing, ""):
            self.session.set_guideline(self._editing, text)
            self.session.say(f"Saved the guideline for {spoken(self._editing)}.")
