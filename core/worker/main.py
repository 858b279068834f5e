"""The worker process: runs the job in one folder, with events on standard output and logs on standard error."""

import os
import signal
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path
from threading import Thread

import psutil
from msgspec import json

from core.config import log
from core.config.hub import ModelUnavailable
from core.domain.errors import BagwiseError, Stopped, explain
from core.events import Done, Event, Failed, Reporter
from core.formats.delivery import WouldOverwrite
from core.jobs import running, specs
from core.worker.workplace import Workplace
lazy from core.engine import device

MODULES: dict[type, str] = {
    specs.ApplyJob: "core.worker.applying",
    specs.CrossValidateJob: "core.worker.cross_validating",
    specs.ExportJob: "core.worker.exporting",
    specs.FetchParserJob: "core.worker.fetching_parser",
    specs.FindJob: "core.worker.finding",
    specs.ImportJob: "core.worker.importing",
    specs.LabelJob: "core.worker.labelling",
    specs.LearnJob: "core.worker.relearning",
    specs.MapJob: "core.worker.mapping",
    specs.ParseJob: "core.worker.parsing",
    specs.PredictJob: "core.worker.predicting",
    specs.PredictionsJob: "core.worker.importing_scores",
    specs.RankJob: "core.worker.ranking",
    specs.ReportJob: "core.worker.reporting",
    specs.TrainJob: "core.worker.training",
}
"""The module that performs each kind of job. A worker imports only the one that it needs."""


def perform(spec: specs.Spec, place: Workplace) -> object:
    return import_module(MODULES[type(spec)]).perform(spec, place)


def _crash_message(error: Exception) -> str:
    uses_torch = "torch" in sys.modules
    if isinstance(error, MemoryError) or (uses_torch and device.is_out_of_memory(error)):
        return running.OUT_OF_MEMORY
    return f"The job crashed: {log.headline(error)}."


def _die_with(caller: int) -> None:
    try:
        process = psutil.Process(caller)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
    except psutil.NoSuchProcess:
        pass
    os._exit(1)


def give_way() -> None:
    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))


def main(folder: Path, caller: int, background: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the caller's to interpret
    if background:
        give_way()
    Thread(target=_die_with, args=(caller,), daemon=True).start()
    # Keep the real standard output for events, so that nothing a library prints can garble them.
    events = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def send(event: Event) -> None:
        events.write(json.encode(event) + b"\n")
        events.flush()

    spec = json.decode((folder / running.SPEC).read_bytes(), type=specs.Spec)
    reporter = Reporter(send, (folder / running.STOP).exists)
    place = Workplace(folder.parent.parent, folder / running.STAGING, reporter)
    exit_code = 0
    try:
        send(Done(perform(spec, place)))
    except WouldOverwrite as error:
        send(Failed(str(error), question=error.question))
    except (BagwiseError, OSError) as error:
        lacks_model = isinstance(error, ModelUnavailable)
        send(Failed(explain(error), stopped=isinstance(error, Stopped), lacks_model=lacks_model))
    except Exception as error:
        traceback.print_exc()
        send(Failed(_crash_message(error), crashed=True))
        exit_code = 1
    sys.stderr.flush()
    os._exit(exit_code)  # everything is closed, and unloading torch takes a third of a second
