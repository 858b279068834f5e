"""A checklist of the project's runs, with a button that imports an outside model's scores."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFileDialog, QListWidget, QListWidgetItem, QWidget

from core.api.wording import predictions_summary
from core.api.workbench.judging import PredictionsResult, import_scores, run_names
from reviewer_app.session import Session
from reviewer_app.widgets.basic import button, column, label, row


class RunList(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.list = QListWidget()
        self.list.setAccessibleName("Runs")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        header = row(label("Runs", "section"), None, button("Import scores…", self.browse))
        self.setLayout(column(header, self.list, spacing=4))
        self.list.itemChanged.connect(self.changed)

    def chosen(self) -> tuple[str, ...]:
        items = map(self.list.item, range(self.list.count()))
        return tuple(item.text() for item in items if item.checkState() == Qt.CheckState.Checked)

    def fill(self, chosen: Sequence[str], fallback: int) -> None:
        """List the runs, oldest first. If none of `chosen` exists, the newest `fallback` are ticked."""
        names = run_names(self.session.project)
        chosen = [name for name in names if name in chosen] or names[max(len(names) - fallback, 0) :]
        self.list.clear()
        for name in names:
            item = QListWidgetItem(name)
            item.setCheckState(Qt.CheckState.Checked if name in chosen else Qt.CheckState.Unchecked)
            self.list.addItem(item)

    def browse(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Scores: JSON lines, OpenNRE's results, or a table")[0]:
            self.import_scores(Path(name))

    def import_scores(self, path: Path) -> None:
        self.session.start(import_scores(self.session.project, path), f"Importing {path.name}", self._imported)

    def _imported(self, sent: Any) -> None:
        result = msgspec.convert(sent, PredictionsResult)
        summary = predictions_summary(result)
        if result.unmatched or result.missing:
            summary += " Train lists them."
        self.session.say(summary)
        self.fill([*self.chosen(), result.run], 0)
        self.session.runs_changed.emit()
