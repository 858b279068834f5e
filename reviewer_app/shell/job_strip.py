"""The strip at the bottom of the window: the last message, and each running job."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QWidget

from core.api.wording import duration
from core.events import Event, Progress
from reviewer_app.processes import JobProcess
from reviewer_app.widgets.basic import Line, button, column, label, named, row, set_role


class JobRow(QWidget):
    def __init__(self, job: JobProcess) -> None:
        super().__init__()
        self.job = job
        self.stage = Line()
        self.left = label(role="muted")
        self.stage.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.bar = named(job.title, QProgressBar(textVisible=False, maximum=1000))
        self.bar.setFixedWidth(140)
        self.left.setMinimumWidth(self.fontMetrics().horizontalAdvance("00 min left"))
        self.stop_button = button("Stop", self.stop)
        self.stop_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.stop_button.setStyleSheet("padding: 1px 12px")
        self.stage.setText(f"{job.title}: starting")
        self.setLayout(row((self.stage, 1), self.bar, self.left, self.stop_button))
        job.reported.connect(self._report)

    def stop(self) -> None:
        """The first press stops gently and keeps what there is; a second kills the worker."""
        if self.job.stopping:
            self.job.cancel()
            return
        self.job.stop()
        self.stop_button.setText("Discard")
        self.stage.setText(f"{self.job.title}: stopping")

    def _report(self, event: Event) -> None:
        if isinstance(event, Progress):
            self.stage.setText(f"{self.job.title}: {event.stage}")
            self.bar.setValue(round(1000 * (event.fraction or 0)))
            self.left.setText("" if event.seconds_left is None else f"{duration(event.seconds_left)} left")


class JobStrip(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[JobRow] = []
        self.message = Line("muted")
        self.error = label(role="error", wrap=True)
        self.message.setMinimumHeight(self.fontMetrics().height() + 6)
        self.error.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._jobs = column(spacing=2)
        self._line = row((self.message, 1), self._jobs)
        self.dismiss = button("Dismiss (Esc)", lambda: self._show_error(""))
        self.dismiss.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = column(row((self.error, 1), self.dismiss), self._line, spacing=2)
        layout.setContentsMargins(12, 0, 8, 5)
        self.setLayout(layout)
        self._show_error("")

    def say(self, message: str, is_error: bool) -> None:
        """An error stays until it is dismissed, so that fast deciding cannot hide it."""
        self.message.setText("" if is_error else message)
        if is_error:
            in_window_terms = message.replace("`bagwise restore`", "“File, Check and repair the project”")
            self._show_error(f"✕ {in_window_terms}")

    def add_error(self, message: str) -> None:
        """Show an error below any message that has yet to be dismissed."""
        earlier = self.error.text()
        self._show_error(f"{earlier}\n✕ {message}" if earlier else f"✕ {message}")

    def tell(self, message: str) -> None:
        """No error, but it too stays until it is dismissed."""
        self.message.setText("")
        self._show_error(message, "section")

    def _show_error(self, text: str, role: str = "error") -> None:
        set_role(self.error, role)
        self.error.setText(text[:1000])
        self.error.setVisible(bool(text))
        self.dismiss.setVisible(bool(text))

    def watch(self, job: JobProcess) -> None:
        if job.title:
            added = JobRow(job)
            self.rows.append(added)
            self._jobs.addWidget(added)
            self._line.setStretch(1, 2)
            job.ended.connect(lambda: self._remove(added))

    def _remove(self, ended: JobRow) -> None:
        self.rows.remove(ended)
        ended.hide()
        ended.deleteLater()
        self._line.setStretch(1, 2 if self.rows else 0)

    def stop_last(self) -> None:
        if self.rows:
            self.rows[-1].stop()
