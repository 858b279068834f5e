"""Errors that nothing caught, on any of the window's threads, go to the log and to the strip."""

import sys
import threading

from PySide6.QtCore import QObject, Signal

from core.api.workbench import log
from reviewer_app.shell.job_strip import JobStrip


class ErrorHooks(QObject):
    _said = Signal(str, bool)
    """Crosses to the window's thread."""

    def __init__(self, strip: JobStrip) -> None:
        super().__init__(strip)
        self._said.connect(strip.say)

    def install(self) -> None:
        sys.excepthook = lambda _kind, error, _trace: self._report(error, "the window")
        threading.excepthook = lambda uncaught: self._report(uncaught.exc_value, "a thread of the window")
        sys.unraisablehook = lambda uncaught: self._report(uncaught.exc_value, "a finaliser in the window")

    def _report(self, error: BaseException | None, place: str) -> None:
        if error is not None:
            self._said.emit(log.report(error, place), True)
