"""The worker process: runs the job in one folder, with events on standard output and logs on standard error."""

import os
import signal
import sys
import time
import traceback
from pathlib import Path
from threading import Thread
from typing import Any

import psutil
from msgspec import json

from core.config import log
from core.config.hub import ModelUnavailable
from core.corpus.exporting import export, writer_of
from core.corpus.importing import import_files
from core.domain.errors import BagwiseError, Stopped, explain
from core.events import Done, Event, Failed, Reporter
from core.formats.delivery import Delivery, WouldOverwrite
from core.jobs import running, specs
from core.runs import maps
from core.runs.predictions import import_predictions
from core.store.project import Project
lazy from core.engine import device, parsing
lazy from core.engine.tasks import cross_validation, extracting, finding, matching, ranking, training_run
lazy from core.evaluation.comparing import comparison, report
lazy from core.worker import learning


def perform(spec: specs.Spec, folder: Path, staging: Path, reporter: Reporter) -> Any:
    """Progress is reported before the engine's first use, which imports it and takes seconds."""
    if isinstance(spec, specs.ImportJob):
        return import_files(folder, spec.sources, spec.options, reporter)
    if isinstance(spec, specs.LabelJob):
        reporter.progress("Loading spaCy")
        return matching.label(folder, spec, staging, reporter)
    with Project(folder) as project:
        if isinstance(spec, specs.ExportJob):
            run = project.runs.get(spec.run) if spec.run else None
            out = Path(spec.out)
            return export(project, out, writer_of(spec.format, out), spec.split, spec.labels, run, reporter, spec.force)
        if isinstance(spec, specs.PredictionsJob):
            return import_predictions(project, Path(spec.file), spec.name, spec.model, staging, reporter)
        if isinstance(spec, specs.ReportJob):
            reporter.progress("Comparing")
            compared = comparison.Comparison(project, spec.request)
            with Delivery(project, spec.force) as delivery:
                return report.write_folder(project, compared, Path(spec.folder), delivery)
        if isinstance(spec, specs.LearnJob):
            return learning.serve(project, reporter)
        if isinstance(spec, specs.RankJob):
            return ranking.rank(project, spec, staging, reporter)
        if isinstance(spec, specs.MapJob):
            return maps.make_map(project, project.runs.get(spec.run), reporter)
        if isinstance(spec, specs.ParseJob):
            reporter.progress("Loading spaCy")
            return parsing.parse(project, spec, reporter)
        if isinstance(spec, specs.FetchParserJob):
            reporter.progress("Loading spaCy")
            return parsing.fetch(reporter)
        reporter.progress("Loading the engine")
        if isinstance(spec, specs.ApplyJob):
            return training_run.apply(project, spec, staging, reporter)
        if isinstance(spec, specs.CrossValidateJob):
            return cross_validation.cross_validate(project, spec, reporter)
        if isinstance(spec, specs.PredictJob):
            return extracting.predict(project, spec, reporter)
        if isinstance(spec, specs.FindJob):
            return finding.find(project, spec, reporter)
        return training_run.train_with_control(project, spec, staging, reporter).name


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
    exit_code = 0
    try:
        send(Done(perform(spec, folder.parent.parent, folder / running.STAGING, reporter)))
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
