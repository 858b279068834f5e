"""The relations: their counts, guidelines and hypotheses, and adding, renaming and merging them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QInputDialog, QLineEdit, QPlainTextEdit, QWidget

from core.corpus import editing
from core.domain.errors import BagwiseError
from core.domain.labels import spoken
from core.domain.records import NA
from core.formats.relation_list import means_no_relation
from core.suspects.hypotheses import checked
from core.suspects.signals import load_signals
from core.suspects.upkeep import hypotheses_in_use
from reviewer_app.session import Session
from reviewer_app.widgets.basic import Line, button, column, label, row, tooltip
from reviewer_app.widgets.table import TableView


class RelationsTab(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self._task = session, session.task()
        self.table = TableView("Relations", empty="Relations appear here after an import.")
        self.guideline_title, self.guideline = Line("section"), QPlainTextEdit(tabChangesFocus=True)
        self.guideline.setAccessibleName("Guideline")
        self.guideline.setPlaceholderText(
            "When does this relation hold? Review shows this text beside each of its sentences."
        )
        self.hypothesis = QLineEdit()
        self.hypothesis.setAccessibleName("Hypothesis")
        self._hypotheses: dict[str, str] = {}
        self._earlier: dict[str, list[str]] = {}
        self.names: list[str] = []
        self._editing: str | None = None
        self._typing = QTimer(self, singleShot=True, interval=400)
        self._typing.timeout.connect(self._save_guideline)
        actions = {"Add…": self.add, "Rename…": self.rename, "Merge into…": self.merge, "Restore…": self.restore}
        self.buttons = [button(text, action) for text, action in actions.items()]
        asked = label("Hypothesis: what the queue asks of each sentence", "section")
        editor = column(self.guideline_title, self.guideline, asked, self.hypothesis, margin=4, spacing=4)
        self.setLayout(row((column((self.table, 1), row(*self.buttons, None), spacing=4), 3), (editor, 2)))
        self.table.selectionModel().currentRowChanged.connect(lambda index: self._edit(index.row()))
        self.guideline.textChanged.connect(lambda: self._typing.start())
        self.hypothesis.editingFinished.connect(self._save_hypothesis)

    def reload(self, select: str | None = None) -> None:
        self.leave()
        project, summary, select = self.session.project, self.session.summary, select or self._editing
        found = sorted(editing.relations_of(project), key=lambda each: -each.sentences) if summary.sentences else []
        self.names, self._earlier = [each.name for each in found], {each.name: each.earlier_names for each in found}
        has_earlier = any(self._earlier.values())
        rows = [
            (
                spoken(name),
                *(summary.relations.get(name, {}).get(s, 0) for s in summary.splits),
                *[", ".join(earlier)] * has_earlier,
            )
            for name, earlier in self._earlier.items()
        ]
        self.table.fill(("Relation", *summary.splits, *["Also spelled"] * has_earlier), rows)
        self._edit(-1)
        self._hypotheses = hypotheses_in_use(project, load_signals(project))
        self.table.selectRow(self.names.index(select) if select in self.names else 0)

    def _ask(
        self, question: str, then: Callable[[str], object], options: list[str] | None = None, text: str = ""
    ) -> None:
        """A change may rewrite many rows of the corpus, so it is made off the window's thread."""
        self.leave()
        dialog = QInputDialog(self)
        dialog.setWindowTitle("Relations")
        dialog.setLabelText(tooltip(question))
        dialog.setComboBoxItems(options) if options else dialog.setTextValue(text)
        dialog.resize(460, 120)
        dialog.textValueSelected.connect(lambda answer: self._task.start(partial(then, answer), self._changed))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _changed(self, name: object) -> None:
        self.session.guidelines, self._editing = self.session.project.decisions.guidelines(), None
        self.session.refresh_corpus()
        self.reload(name if isinstance(name, str) else None)
        self.session.say("Saved. Every decision is kept.")

    def add(self) -> None:
        self._ask("The new relation's name", partial(editing.add_relation, self.session.project))

    def rename(self) -> None:
        if old := self._editing:
            self._ask(
                f"A new name for {old}",
                partial(editing.rename_relation, self.session.project, old, merge=False),
                text=old,
            )

    def merge(self) -> None:
        if old := self._editing:
            change = partial(editing.rename_relation, self.session.project, old, merge=True)
            self._ask(f"Merge {old} into (Restore takes it back)", change, [name for name in self.names if name != old])

    def _restorable(self) -> list[str]:
        return [name for name in self._earlier.get(self._editing or "", []) if not means_no_relation(name)]

    def restore(self) -> None:
        self._ask(
            "Make this a relation of its own again",
            partial(editing.restore_relation, self.session.project),
            self._restorable(),
        )

    def _edit(self, place: int) -> None:
        self.leave()
        self._editing = self.names[place] if place >= 0 else None
        is_relation = self._editing not in (None, NA)
        for each, enabled in zip(self.buttons, (self.names, is_relation, is_relation, self._restorable())):
            each.setEnabled(bool(enabled))
        self.guideline.setEnabled(self._editing is not None)
        self.guideline_title.setText(f"Guideline for {spoken(self._editing)}" if self._editing else "Guideline")
        self.guideline.setPlainText(self.session.guidelines.get(self._editing or "", ""))
        self.hypothesis.setEnabled(self._editing in self._hypotheses)
        self.hypothesis.setPlaceholderText(self._hypotheses.get(self._editing or "", ""))
        self.hypothesis.setText(self.session.project.decisions.hypotheses().get(self._editing or "", ""))

    def _save_hypothesis(self) -> None:
        if self._editing and self.hypothesis.isModified():
            self.hypothesis.setModified(False)
            try:
                self.session.project.decisions.set_hypothesis(self._editing, checked(self.hypothesis.text()))
            except BagwiseError as error:
                self.session.complain(f"Not saved: {error}")
                return
            self.session.say(f"Saved the hypothesis for {self._editing}. The queue will read its sentences again.")

    def leave(self) -> None:
        self._save_hypothesis()
        self._save_guideline()

    def _save_guideline(self) -> None:
        self._typing.stop()
        text = self.guideline.toPlainText().strip()
        if self._editing and text != self.session.guidelines.get(self._editing, ""):
            self.session.set_guideline(self._editing, text)
            self.session.say(f"Saved the guideline for {spoken(self._editing)}.")
