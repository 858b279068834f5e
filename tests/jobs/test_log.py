"""Whatever crashes, the user gets one message, and it names a file that holds the traceback."""

import logging
import os
import subprocess
import sys
from pathlib import Path

import pytest

from core import api
from core.config import log
from core.jobs.running import run_job
from core.jobs.specs import ExportJob
from tests.helpers import ROOT, bagwise, births, import_records, inject

SENTENCE = "Ann was born in Rome"
CRASHES = {
    "raises": ("raise ValueError('boom')", "ValueError: boom", "in broken"),
    "runs out of memory": ("raise MemoryError", "Memory ran out", "in broken"),
    "aborts": ("resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); os.abort()", "Aborted", "in broken"),
    "is killed": ("os.kill(os.getpid(), 9)", "The system ended the job", "exit code -9"),
    "exits": ("os._exit(3)", "exited with code 3", "exit code 3"),
}


def breaking_export(action):
    return f"""
import os, resource, sys, core.corpus.exporting
def broken(*arguments):
    {action}
core.corpus.exporting.export = broken
"""


def failed_export(folder, tmp_path):
    """The message, and the text of the file that it names."""
    import_records(folder, births(3))
    with pytest.raises(api.BagwiseError) as refusal:
        run_job(folder, ExportJob(str(tmp_path / "out"), None, "distant"))
    message = str(refusal.value)
    return message, Path(message.partition("The details are in ")[2]).read_text("utf-8")


@pytest.mark.parametrize("crash", CRASHES)
def test_a_crashed_job_is_logged_and_the_root_logger_left_alone(folder, tmp_path, monkeypatch, crash):
    action, said, logged = CRASHES[crash]
    inject(tmp_path, monkeypatch, breaking_export(action))
    handlers = list(logging.root.handlers)
    message, details = failed_export(folder, tmp_path)
    assert said in message and message.endswith(str(log.log_path()))
    assert "ExportJob" in details and logged in details
    assert logging.root.handlers == handlers and not list((folder / "jobs").glob("*/"))


def test_a_worker_that_cannot_start_is_logged(folder, tmp_path, monkeypatch):
    inject(tmp_path, monkeypatch, "import sys; sys.modules['core.corpus.exporting'] = None")
    message, details = failed_export(folder, tmp_path)
    assert "ModuleNotFoundError" in message and "main.py" in details


def test_the_corpus_stays_out_of_the_log(folder, tmp_path, monkeypatch):
    action = f"print({SENTENCE!r}, file=sys.stderr); raise KeyError({SENTENCE!r}) from ValueError({SENTENCE.split()})"
    inject(tmp_path, monkeypatch, breaking_export(action))
    message, details = failed_export(folder, tmp_path)
    assert SENTENCE in message and "KeyError: [omitted]" in details and "Rome" not in details


def test_without_a_writable_home_the_traceback_stays_in_the_project(folder, tmp_path, monkeypatch):
    (tmp_path / "home").write_text("a file, where a folder should be")
    inject(tmp_path, monkeypatch, breaking_export("raise ValueError('boom')"))
    message, details = failed_export(folder, tmp_path)
    assert message.endswith("last-crash.txt") and "in broken" in details
    assert "cannot be written" in log.report(ValueError("boom"), "a test")


def test_a_bug_in_a_command_gives_one_line(folder, tmp_path, monkeypatch):
    code = f"import sys\nsys.path.insert(0, {str(ROOT)!r})\nimport core.api.data\ncore.api.data.Project = None"
    inject(tmp_path, monkeypatch, code, everywhere=True)
    done = bagwise("info", folder)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and "Unexpected error: TypeError" in line and line.endswith(str(log.log_path()))
    assert "in _call" in log.log_path().read_text("utf-8")


def test_a_window_that_cannot_start_gives_one_line(tmp_path, monkeypatch):
    (tmp_path / "PySide6.py").write_text("raise ImportError('PySide6 lacks libEGL')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (line,) = bagwise().stderr.splitlines()
    assert "PySide6" in line and "PySide6" in log.log_path().read_text("utf-8")


def test_processes_that_log_at_once_lose_nothing_as_the_file_rotates():
    code = """
import os
from core.config import log
log.MAX_BYTES = 5000
log.LOCK_TIMEOUT = 120
for number in range(40):
    assert log.record(f"entry {os.getpid()}-{number}", "")
"""
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    writers = [subprocess.Popen([sys.executable, "-c", code], env=environment) for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    files = list(log.log_path().parent.glob("bagwise.log*"))
    lines = [line for file in files for line in file.read_text("utf-8").splitlines()]
    assert len(lines) == len(set(lines)) == 120
    assert len(files) > 1 and all(file.stat().st_size <= 5000 for file in files)
