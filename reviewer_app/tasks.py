"""Reads that may be slow, run off the window's thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from core.api.workbench import log
from core.domain.errors import BagwiseError


class LatestTask(QObject):
    """Runs one function at a time. A new one replaces any that waits, and a stale result is never delivered."""

    _ended = Signal(object)

    def __init__(self, parent: QObject, on_error: Callable[[BaseException], None]) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(1)
        self._latest: Future[Any] | None = None
        self._then: Callable[[Any], object] = print
        self._refused: Callable[[str], object] | None = None
        self._on_error = on_error
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._latest is not None

    def start[Result](
        self,
        work: Callable[[], Result],
        then: Callable[[Result], object],
        refused: Callable[[str], object] | None = None,
    ) -> None:
        """`refused` takes a refusal's message, for a view that shows it in place."""
        self.cancel()
        self._then = then
        self._refused = refused
        self._latest = self._pool.submit(work)
        self._latest.add_done_callback(self._ended.emit)

    def cancel(self) -> None:
        latest = self._latest
        self._latest = None
        if latest:
            latest.cancel()

    def shut_down(self) -> None:
        self.cancel()
        self._pool.shutdown()

    def _deliver(self, future: Future[Any]) -> None:
        error = None if future.cancelled() else future.exception()
        if future is not self._latest:
            if error:
                log.report(error, "a read that was no longer wanted")
            return
        self._latest = None
        if isinstance(error, BagwiseError) and self._refused:
            self._refused(str(error))
        elif error:
            self._on_error(error)
        else:
            self._then(future.result())
