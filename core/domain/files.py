"""Putting files and folders in place whole, so that a crash leaves the old state or the new."""

import gzip
import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedWriter
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from core.domain.errors import FileError, cause_of


@contextmanager
def naming_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(path, f"cannot be written ({cause_of(error)})") from None


def partial_beside(path: Path) -> Path:
    return path.with_name(f".{path.name}.{uuid4().hex[:8]}.partial")


@contextmanager
def staging(path: Path, partial: Path) -> Iterator[BinaryIO]:
    """Write what `path` is to hold into `partial`, and flush that to disk. `.gz` gzips it."""
    with naming_failure(path), partial.open("wb") as stream:
        if path.suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", 4, stream, mtime=0) as packed, BufferedWriter(packed) as buffered:
                yield buffered
        else:
            yield stream
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write one of Bagwise's own files, through a neighbour that takes its place only if the block ends well.

    A path that the user names goes through `core.delivery` instead.
    """
    partial = partial_beside(path)
    try:
        with staging(path, partial) as stream:
            yield stream
        with naming_failure(path):
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def publish_folder(staged: Path, target: Path) -> None:
    """Flush a finished folder to disk, then rename it into place."""
    for path in staged.rglob("*"):
        if path.is_file():
            with path.open("rb+") as stream:
                os.fsync(stream.fileno())
    target.parent.mkdir(parents=True, exist_ok=True)
    staged.rename(target)
