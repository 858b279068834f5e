"""Choosing who gets which work."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QSpinBox, QWidget

from core.api.wording import packet_summary
from core.api.workbench.runs import list_runs
from core.api.workbench.team import Cut, Written, cut_packets, sentences_to_deal
from reviewer_app.session import Session
from reviewer_app.tasks import LatestTask
from reviewer_app.widgets.basic import choice_box, column, dialog_buttons, label
from reviewer_app.widgets.path_field import PathField


class PacketsDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session, task: LatestTask) -> None:
        super().__init__(parent)
        self.session = session
        self._task = task
        self.runs = tuple(run.name for run in list_runs(session.project))
        self.setWindowTitle("Cut packets of work")
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.setMinimumWidth(600)

        kinds = [("Random sentences", "all"), ("The top suspects", "suspects")]
        if self.runs:
            kinds.append(("The runs' top 300 facts, to judge", "facts"))
        self.names = QLineEdit(placeholderText="one or more names, with commas between")
        self.kind = choice_box("Work", kinds)
        self.split = choice_box("Split", [("Any", None), *((name, name) for name in session.summary.splits)])
        self.count = QSpinBox(minimum=1, maximum=10_000_000, value=500, singleStep=100, suffix=" items in all")
        self.overlap = QSpinBox(maximum=100, value=20, singleStep=5, suffix="% judged by more than one")
        self.folder = PathField("Folder", is_folder=True, text=str(session.project.folder / "packets"))
        self.error = label(role="error", wrap=True)

        form = QFormLayout()
        form.addRow("&For", self.names)
        form.addRow("&Work", self.kind)
        form.addRow("S&plit", self.split)
        form.addRow("&Size", self.count)
        form.addRow("&Overlap", self.overlap)
        form.addRow("Fo&lder", self.folder)
        about = label(
            "Each gets one small file, which opens in Bagwise without any model and shows nobody else's choices. "
            "For one name, the overlap comes from what others have decided or been given.",
            "muted",
            wrap=True,
        )
        self.setLayout(column(form, about, self.error, dialog_buttons(self, "Cut"), margin=16))

    def accept(self) -> None:
        if self._task.busy:
            return
        kind = self.kind.currentData()
        cut = Cut(
            annotators=[name for name in self.names.text().split(",") if name.strip()],
            size=self.count.value(),
            overlap=self.overlap.value() / 100,
            filter=sentences_to_deal(suspects=kind == "suspects", split=self.split.currentData()),
            runs=self.runs if kind == "facts" else (),
        )
        write = partial(cut_packets, self.session.project, self.folder.path(), cut)
        self._task.start(write, then=self._written, refused=self.error.setText)

    def _written(self, written: list[Written]) -> None:
        self.session.say(" · ".join(map(packet_summary, written)))
        super().accept()
