"""Failures whose message a user can act on."""

from pathlib import Path


class BagwiseError(Exception):
    """A refusal. Its message is shown as it is, without a traceback."""


class FileError(BagwiseError):
    """A refusal that names a file, and the line when there is one."""

    def __init__(self, path: Path | str, cause: str, line: int | None = None) -> None:
        super().__init__(f"{path}, line {line}: {cause}" if line else f"{path}: {cause}")


class BadRow(Exception):
    """One row cannot be used. Whoever reads the file adds the file and the line."""


class Stopped(BagwiseError):
    """The user stopped a job that has nothing partial to keep."""


def explain(error: BaseException) -> str:
    """The one-line message for a refusal or an operating-system failure."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
