"""A job in a worker process, as Qt signals."""

from pathlib import Path

from PySide6.QtCore import QObject, QProcess, QProcessEnvironment, Signal

from core.api.workbench.jobs import Spec, prepare_in_background


class JobProcess(QObject):
    reported = Signal(object)
    """Carries each `Event`."""
    ended = Signal(object)
    """Carries `Done` or `Failed`, once."""

    def __init__(self, parent: QObject, project: Path, spec: Spec, title: str) -> None:
        super().__init__(parent)
        self.spec = spec
        self.title = title
        self.stopping = False
        self._cancelled = False
        prepared = prepare_in_background(project, spec)
        self._job = prepared.job
        self._process = QProcess(self)
        environment = QProcessEnvironment()
        for name, value in prepared.environment.items():
            environment.insert(name, value)
        self._process.setProcessEnvironment(environment)
        self._process.setStandardErrorFile(str(self._job.log))
        self._process.readyReadStandardOutput.connect(self._read)
        self._process.finished.connect(self._finish)
        self._process.errorOccurred.connect(self._fail_to_start)

    def start(self) -> None:
        program, *arguments = self._job.command
        self._process.start(program, arguments)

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
            line = bytes(self._process.readLine().data())
            if event := self._job.read(line):
                self.reported.emit(event)

    def _fail_to_start(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self._job.log.write_text(self._process.errorString(), "utf-8")
            self._finish(1, QProcess.ExitStatus.NormalExit)

    def _finish(self, code: int, status: QProcess.ExitStatus) -> None:
        self._read()
        exit_code = -code if status == QProcess.ExitStatus.CrashExit else code
        self.ended.emit(self._job.finish(exit_code, self._cancelled))
