"""A job in a worker process, as Qt signals."""

from pathlib import Path

from PySide6.QtCore import QObject, QProcess, QProcessEnvironment, Signal

from core.jobs.running import Job, worker_environment
from core.jobs.specs import Spec


class JobProcess(QObject):
    reported = Signal(object)
    """Carries each `Event`."""
    ended = Signal(object)
    """Carries `Done` or `Failed`, once."""

    def __init__(self, parent: QObject, project: Path, spec: Spec, title: str) -> None:
        super().__init__(parent)
        self.spec, self.title = spec, title
        self.stopping = self._cancelled = False
        self._job = Job(project, spec, background=True)
        self._process = QProcess(self)
        environment = QProcessEnvironment()
        for name, value in worker_environment(background=True).items():
            environment.insert(name, value)
        self._process.setProcessEnvironment(environment)
        self._process.setStandardErrorFile(str(self._job.log))
        self._process.readyReadStandardOutput.connect(self._read)
        self._process.finished.connect(self._finish)
        self._process.errorOccurred.connect(self._fail_to_start)

    def start(self) -> None:
        self._process.start(self._job.command[0], self._job.command[1:])

    def send(self, line: bytes) -> None:
        self._process.write(line + b"\n")

    def stop(self) -> None:
        self.stopping = True
        self._job.stop()

    def cancel(self, wait: bool = False) -> None:
        """Kill the worker. Whatever it has not published is discarded."""
        self._cancelled = True
        self._process.kill()
        if wait:
            self._process.waitForFinished(5000)

    def _read(self) -> None:
        while self._process.canReadLine():
            if event := self._job.read(bytes(self._process.readLine().data())):
                self.reported.emit(event)

    def _fail_to_start(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self._job.log.write_text(self._process.errorString(), "utf-8")
            self._finish(1, QProcess.ExitStatus.NormalExit)

    def _finish(self, code: int, status: QProcess.ExitStatus) -> None:
        self._read()
        exit_code = -code if status == QProcess.ExitStatus.CrashExit else code
        self.ended.emit(self._job.finish(exit_code, self._cancelled))
