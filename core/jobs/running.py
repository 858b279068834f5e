"""Work that runs in a worker process: what a job is, its folder, and how it ends."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout
from msgspec import DecodeError, Struct, json
from msgspec.structs import replace

from core.config import log
from core.domain.errors import DISK_FULL, BagwiseError, Stopped
from core.events import Done, Event, Failed, Listener, Progress
from core.jobs.specs import Spec, TrainJob
from core.store.entries import now
from core.store.project import JOBS, require_writable

SPEC = "job.json"
STOP = "stop"
LOG = "log.txt"
STAGING = "staging"
FAILURE = "failure.json"
LAST_CRASH = "last-crash.txt"
OUT_OF_MEMORY = (
    "Memory ran out. Lower batch_size, max_length or bag_size, choose a smaller model, or close other programs."
)

NEARLY_FULL = 100_000
"""Bytes. Libraries report a full disk in many ways, and a full disk takes no log."""

KILLED = -9
"""The exit code after SIGKILL, which Windows's `signal` module does not name."""

_decode_event = json.Decoder(Event).decode


class FailedRun(Struct, frozen=True):
    """A training job that published nothing. Its log is kept."""

    name: str
    model: str
    time: str
    message: str
    folder: str


def worker_environment(background: bool = False) -> dict[str, str]:
    root = str(Path(__file__).resolve().parents[2])
    return {
        # glibc would hand every batch's buffers back to the system, and fault them in again for the next.
        "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
        "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
        # Threads that spin for long while another program has their core make training tens of times as slow.
        # Too short a spin costs a tenth of the speed, so it is only for a job that runs beside the window.
        "GOMP_SPINCOUNT": "500" if background else "3000",
        **os.environ,
        "PYTHONFAULTHANDLER": "1",  # a crash in native code leaves a traceback too
        "PYTHON_COLORS": "0",
        "PYTHONPATH": os.pathsep.join(filter(None, [root, os.environ.get("PYTHONPATH")])),
    }


def is_parallel() -> bool:
    """Whether torchrun started this process as one of several."""
    return "TORCHELASTIC_RUN_ID" in os.environ and int(os.environ.get("WORLD_SIZE", 1)) > 1


def is_follower() -> bool:
    """Whether another of those processes publishes and reports the run."""
    return is_parallel() and os.environ.get("RANK") != "0"


def requests() -> SimpleQueue[bytes]:
    """In a worker that serves the window: the lines of standard input, and an empty one when it closes."""
    lines: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        for line in sys.stdin.buffer:
            lines.put(line)
        lines.put(b"")

    Thread(target=listen, daemon=True).start()
    return lines


class Job:
    """The caller's side of one job. The window and `run_job` start `command` and feed its output here."""

    def __init__(self, project: Path, spec: Spec, background: bool = False) -> None:
        """A `background` worker gives way to the window for the processor."""
        require_writable(project)
        _sweep(project / JOBS)
        self.spec = spec
        self.folder = project / JOBS / uuid4().hex[:12]
        self.log = self.folder / LOG
        self._end: Done | Failed | None = None
        self._stage = "starting"
        self._lock = _lock_of(self.folder)
        self._lock.acquire()
        self.folder.mkdir(parents=True)
        (self.folder / SPEC).write_bytes(json.encode(spec))
        # -P keeps a `core` package in the working directory from standing in for ours.
        self.command = [sys.executable, "-P", "-m", "core.worker", str(self.folder), str(os.getpid())]
        if background:
            self.command.append("--background")

    def read(self, line: bytes) -> Event | None:
        try:
            event: Event = _decode_event(line)
        except DecodeError:  # the half line of a killed worker
            return None
        if isinstance(event, Done | Failed):
            self._end = event
        elif isinstance(event, Progress):
            self._stage = event.stage
        return event

    def stop(self) -> None:
        """Ask the worker to end after its current step. Training then publishes what it has."""
        (self.folder / STOP).touch()

    def finish(self, exit_code: int, cancelled: bool = False) -> Done | Failed:
        """Clean up after the worker has exited, and say how it ended. A signal gives a negative `exit_code`."""
        end = self._end or self._unreported_end(exit_code, cancelled)
        if isinstance(end, Failed):
            end = self._explained(end, exit_code)
        if isinstance(end, Failed) and not end.stopped and isinstance(self.spec, TrainJob):
            self._keep_as_failed_run(self.spec, end.message)
        else:
            shutil.rmtree(self.folder, ignore_errors=True)
        self._lock.release()
        with suppress(OSError):  # on Windows, while another process has it open
            Path(self._lock.lock_file).unlink()
        return end

    def _unreported_end(self, exit_code: int, cancelled: bool) -> Failed:
        if cancelled:
            return Failed("Cancelled; nothing was changed.", stopped=True)
        return Failed(_cause_of_death(exit_code, self._output()), crashed=True)

    def _explained(self, failure: Failed, exit_code: int) -> Failed:
        if failure.crashed:
            failure = replace(failure, message=f"{failure.message} {self._log_crash(exit_code)}")
        with suppress(OSError):
            if not failure.stopped and shutil.disk_usage(self.folder).free < NEARLY_FULL:
                return Failed(f"The job failed because {DISK_FULL}.")
        return failure

    def _keep_as_failed_run(self, spec: TrainJob, message: str) -> None:
        shutil.rmtree(self.folder / STAGING, ignore_errors=True)
        failure = FailedRun(name=spec.name, model=spec.model, time=now(), message=message, folder=self.folder.name)
        with suppress(OSError):
            (self.folder / FAILURE).write_bytes(json.encode(failure))

    def _output(self) -> str:
        try:
            return self.log.read_text("utf-8", "replace")
        except OSError:
            return ""

    def _log_crash(self, exit_code: int) -> str:
        """Keep the traceback, since the job's folder is about to go, and say where it is."""
        summary = f"{type(self.spec).__name__} ended with exit code {exit_code}, at the stage: {self._stage}"
        if log.record(summary, self._output()):
            return f"The details are in {log.log_path()}"
        try:
            return f"The details are in {self.log.copy(self.folder.with_name(LAST_CRASH))}"
        except OSError:
            return f"The log, {log.log_path()}, cannot be written."


def _cause_of_death(exit_code: int, output: str) -> str:
    """For a worker that could not say it."""
    if exit_code == KILLED:
        return f"The system ended the job. The usual cause: {OUT_OF_MEMORY}"
    if -signal.NSIG < exit_code < 0:
        return f"The job crashed: {signal.strsignal(-exit_code)}."
    _, _, last_line = output.strip().rpartition("\n")
    cause = last_line[: log.MAX_MESSAGE].removesuffix(".") or f"it exited with code {exit_code}"
    return f"The job crashed: {cause}."


def _lock_of(folder: Path) -> FileLock:
    return FileLock(folder.with_suffix(".lock"), blocking=False, thread_local=False)


def _sweep(jobs: Path) -> None:
    """Remove what jobs left behind when their callers were killed."""
    for folder in jobs.glob("*/"):
        if folder.is_dir() and not (folder / FAILURE).exists():
            with suppress(Timeout, OSError):
                with _lock_of(folder):
                    shutil.rmtree(folder, ignore_errors=True)
                folder.with_suffix(".lock").unlink()


def failed_runs(project: Path) -> list[FailedRun]:
    failures = []
    for path in (project / JOBS).glob(f"*/{FAILURE}"):
        try:
            failure = json.decode(path.read_bytes(), type=FailedRun)
        except DecodeError:
            continue
        failures.append(replace(failure, folder=str(path.parent)))
    return sorted(failures, key=lambda failure: failure.time)


def run_job(project: Path, spec: Spec, listener: Listener | None = None) -> Any:
    """Run a job to its end and return its result. Ctrl+C stops it; a second Ctrl+C cancels it."""
    job = Job(project, spec)
    interrupts = 0
    with (
        job.log.open("wb") as output,
        subprocess.Popen(
            job.command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=output, env=worker_environment()
        ) as worker,
    ):
        assert worker.stdout is not None
        while True:
            try:
                for line in worker.stdout:
                    event = job.read(line)
                    if event and listener:
                        listener(event)
                worker.wait()
                break
            except KeyboardInterrupt:
                interrupts += 1
                if interrupts == 1:
                    job.stop()
                else:
                    worker.kill()
            except BaseException:
                worker.kill()
                raise
    end = job.finish(worker.returncode, cancelled=interrupts > 0)
    if isinstance(end, Done):
        return end.result
    if end.stopped:
        raise Stopped(end.message)
    raise BagwiseError(end.message)
