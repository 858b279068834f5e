"""Failures whose message a user can act on."""

from errno import EDQUOT, EFBIG, ENOSPC
from pathlib import Path

DISK_FULL = "the disk is full. Make room and try again; all that was saved before is safe"
READ_ONLY = "the project is read-only. Copy it to a folder that you can write to"


class BagwiseError(Exception):
    """A refusal. Its message is shown as it is, without a traceback."""


class FileError(BagwiseError):
    """A refusal that names a file, and the line when there is one."""

    def __init__(self, path: Path | str, cause: str, line: int | None = None) -> None:
        super().__init__(f"{path}, line {line}: {cause}" if line else f"{path}: {cause}")


class Damaged(FileError):
    """One of a project's databases cannot be trusted."""

    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            path, f"it is damaged ({cause}). `bagwise restore` repairs the project, and keeps its decisions"
        )


class BadRow(Exception):
    """One row cannot be used. Whoever reads the file adds the file and the line."""


class Stopped(BagwiseError):
    """The user stopped a job that has nothing partial to keep."""


def cause_of(error: OSError) -> str:
    is_full = error.errno in (ENOSPC, EDQUOT, EFBIG) or str(error).endswith(" written")  # NumPy's short write
    return DISK_FULL if is_full else error.strerror or str(error)


def explain(error: BaseException) -> str:
    """The one-line message for a refusal or an operating-system failure."""
    if isinstance(error, OSError):
        return f"{error.filename}: {cause_of(error)}" if error.filename else cause_of(error)
    return str(error)
