"""Telling the user of an error, and keeping it for a bug report."""

from pathlib import Path

from core.config import log
from core.domain.errors import explain


def report(error: BaseException, place: str) -> str:
    """The one message that a user gets for an error. Anything but a refusal is a bug, and is logged."""
    return log.report(error, place)


def record_fatal_errors() -> None:
    """From now on, a death in native code leaves its stacks beside the log."""
    log.record_fatal_errors()


def log_path() -> Path:
    return log.log_path()


def read_log() -> str:
    """The log's text, or why there is none."""
    try:
        return log_path().read_text("utf-8", "replace")
    except FileNotFoundError:
        return "Nothing has been logged."
    except OSError as error:
        return explain(error)
