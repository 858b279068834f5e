"""Choosing one or several relations by name, or making a new one."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from core.domain.labels import listed, spoken
from core.domain.records import NA, Sentence
from reviewer_app.widgets.type_ahead import TypeAhead, matching
from reviewer_app.words import arrowed

HINT = "Enter decides · Tab adds this one and picks another · Esc cancels"


class RelationPicker(TypeAhead):
    picked = Signal(object)

    def __init__(
        self, parent: QWidget, sentence: Sentence, relations: list[str], guidelines: dict[str, str], reverse: bool
    ) -> None:
        names = [mention.name for mention in sentence.mentions]
        super().__init__(parent, f"Relations of {arrowed(names[::-1] if reverse else names)}", HINT)
        self.relations = {spoken(name): name for name in relations if not (reverse and name == NA)}
        self.guidelines = guidelines
        self.marked: list[str] = []
        self._shown: list[str | None] = []
        self.narrow()

    def rows(self, typed: str) -> list[tuple[str, str]]:
        names = [self.relations[text] for text in matching(list(self.relations), typed)]
        names = [name for name in names if name not in self.marked]
        rows = [(spoken(name), self.guidelines.get(name, "")) for name in names]
        self._shown = [*names]
        if self.marked and not typed:
            rows.insert(0, (f"Done: {listed(self.marked)}", ""))
            self._shown.insert(0, None)
        elif typed and typed.casefold() not in map(str.casefold, self.relations):
            rows.append((f"New relation: {typed}", ""))
            self._shown.append(typed)
        return rows

    def mark(self) -> None:
        name = self._shown[self.table.currentIndex().row()] if self._shown else None
        if name:
            self.marked = list(dict.fromkeys([*self.marked, name]))
            self.hint.setText(f"Chosen: {listed(self.marked)} · {HINT}")
            self.field.clear()
            self.narrow()

    def confirm(self) -> None:
        self.mark()
        if self.marked:
            self.close()
            self.picked.emit(tuple(self.marked))
