"""Putting files and folders in place whole, so that a crash leaves the old state or the new."""

import gzip
import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedWriter
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from core.errors import FileError, cause_of


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write `path` through a neighbour that takes its place only if the block ends well. `.gz` gzips it."""
    partial = path.with_name(f".{path.name}.{uuid4().hex[:8]}.partial")
    try:
        with partial.open("wb") as stream:
            if path.suffix.lower() == ".gz":
                with gzip.GzipFile("", "wb", 4, stream) as packed, BufferedWriter(packed) as buffered:
                    yield buffered
            else:
                yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    except OSError as error:
        raise FileError(path, f"cannot be written ({cause_of(error)})") from None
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
