"""The log of crashes: one rotating file in the user's Bagwise folder, shared by all processes.

It is meant to be attached to a bug report, so it holds tracebacks and not the corpus.
"""

import faulthandler
import logging
import platform
import re
import sys
import traceback
from contextlib import closing, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import override

from filelock import FileLock

from core.config.preferences import home
from core.domain.errors import BagwiseError, explain

MAX_BYTES = 1_000_000
OLDER_FILES = 3
LOCK_TIMEOUT = 5
MAX_MESSAGE = 200

_FORMAT = logging.Formatter("%(asctime)s %(levelname)s process %(process)d: %(message)s")
_GROUP_MARGIN = re.compile(r"^ +[|+] ")
_FRAME = re.compile(r'  (Binary file|File) "')
_HEADING = re.compile(
    r"(Exception Group )?Traceback \(most|During handling of|The above exception was|Fatal Python error:"
    r"|Windows fatal exception:|(Current thread|Thread) 0x|Current thread's C stack"
)
_QUOTED = re.compile(r"""(?<!\w)b?['"“‘](.*['"”’]|.*)""")
_QUOTES_CODE = ("AttributeError", "ImportError", "ModuleNotFoundError", "NameError", "TypeError")

# A program that uses Bagwise as a library gets each record too, if it has set up logging.
_logger = logging.getLogger("bagwise")
_logger.addHandler(logging.NullHandler())


class _LogFile(RotatingFileHandler):
    @override
    def handleError(self, record: logging.LogRecord) -> None:
        raise  # so that nobody is sent to a log that was not written


def log_path() -> Path:
    return home() / "logs" / "bagwise.log"


def record(summary: str, output: str) -> bool:
    """Log a crash, with the tracebacks that are in `output`. Returns whether the log could be written."""
    system = f"Python {platform.python_version()} on {sys.platform}"
    message = "\n".join([f"{_without_quotations(summary)} ({system})", *_tracebacks_in(output)])
    entry = _logger.makeRecord(_logger.name, logging.ERROR, __file__, 0, message, (), None)
    _logger.handle(entry)
    path = log_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # The file is open only under the lock, so no process writes to one that another has rotated.
        with (
            FileLock(path.with_suffix(".lock"), timeout=LOCK_TIMEOUT),
            closing(_LogFile(path, "a", MAX_BYTES, OLDER_FILES, "utf-8", errors="backslashreplace")) as handler,
        ):
            handler.setFormatter(_FORMAT)
            handler.handle(entry)
    except OSError:
        return False
    return True


def report(error: BaseException, place: str) -> str:
    """The one message that a user gets for an error. Anything but a refusal is a bug, and is logged."""
    if isinstance(error, BagwiseError | OSError):
        return explain(error)
    message = f"Unexpected error: {headline(error)}. Saved decisions are safe."
    if record(f"Unexpected error in {place}", "".join(traceback.format_exception(error))):
        return f"{message} The details are in {log_path()}"
    return f"{message} The log, {log_path()}, cannot be written."


def headline(error: BaseException) -> str:
    first_line = str(error).strip().partition("\n")[0][:MAX_MESSAGE].removesuffix(".")
    return f"{type(error).__name__}: {first_line}" if first_line else type(error).__name__


def record_fatal_errors() -> None:
    """Have the interpreter write its stacks beside the log if it dies in native code, when it can take no lock."""
    with suppress(OSError):
        log_path().parent.mkdir(parents=True, exist_ok=True)
        faulthandler.enable(log_path().with_name("fatal.log").open("ab"))


def _tracebacks_in(output: str) -> list[str]:
    """Headings, frames and each error's first line. What else a library printed may quote the corpus."""
    kept = []
    is_in_frames = False
    for printed in output.splitlines():
        line = _GROUP_MARGIN.sub("", printed)
        if _FRAME.match(line) or (is_in_frames and line.startswith("  ")):
            is_in_frames = True
            kept.append(line)
            continue
        if _HEADING.match(line):
            kept.append(line)
        elif is_in_frames:
            kept.append(_without_quotations(line))
        is_in_frames = False
    return kept


def _without_quotations(line: str) -> str:
    """Errors quote the value that they failed on, which may be a sentence."""
    if not line.startswith(_QUOTES_CODE):
        line = _QUOTED.sub("[omitted]", line)
    return line[:MAX_MESSAGE]
