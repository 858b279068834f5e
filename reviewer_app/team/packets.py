"""Choosing who gets which work."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QSpinBox, QWidget

from core.api.wording import packet_summary
from core.review.queue import Filter
from core.team.packets import Cut, Written, cut_packets
from reviewer_app.session import Session
from reviewer_app.tasks import LatestTask
from reviewer_app.widgets.basic import choice_box, column, dialog_buttons, label
from reviewer_app.widgets.path_field import PathField


class PacketsDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session, task: LatestTask) -> None:
        super().__init__(parent)
        self.session, self._task = session, task
        self.setWindowTitle("Cut packets of work")
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.setMinimumWidth(600)
        self.names = QLineEdit(placeholderText="one or more names, with commas between")
        self.runs = tuple(run.name for run in session.project.runs.all())
        kinds = [("Random sentences", "all"), ("The top suspects", "suspects")] + [
            ("The runs' top 300 facts, to judge", "facts")
        ] * bool(self.runs)
        self.kind = choice_box("Work", kinds)
        self.split = choice_box("Split", [("Any", None), *((name, name) for name in session.summary.splits)])
        self.count = QSpinBox(minimum=1, maximum=10_000_000, value=500, singleStep=100, suffix=" items in all")
        self.overlap = QSpinBox(maximum=100, value=20, singleStep=5, suffix="% judged by more than one")
        self.folder = PathField("Folder", is_folder=True, text=str(session.project.folder / "packets"))
        form, self.error = QFormLayout(), label(role="error", wrap=True)
        fields = self.names, self.kind, self.split, self.count, self.overlap, self.folder
        for title, field in zip(("&For", "&Work", "S&plit", "&Size", "&Overlap", "Fo&lder"), fields):
            form.addRow(title, field)
        about = label(
            "Each gets one small file, which opens in Bagwise without any model and shows nobody else's choices. "
            "For one name, the overlap comes from what others have decided or been given.",
            "muted",
            wrap=True,
        )
        self.setLayout(column(form, about, self.error, dialog_buttons(self, "Cut"), margin=16))

    def accept(self) -> None:
        kind, project, folder = self.kind.currentData(), self.session.project, self.folder.path()
        wanted = Filter("suspects" if kind == "suspects" else "all", self.split.currentData())
        names = [name for name in self.names.text().split(",") if name.strip()]
        cut = Cut(names, self.count.value(), self.overlap.value() / 100, wanted, self.runs * (kind == "facts"))
        if not self._task.busy:
            self._task.start(lambda: cut_packets(project, folder, cut), self._written, self.error.setText)

    def _written(self, written: list[Written]) -> None:
        self.session.say(" · ".join(map(packet_summary, written)))
        super().accept()
