"""Arrays that are mapped from disk and never loaded whole."""

import ctypes
import mmap
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import ref

import numpy as np

_maps: list[ref[Any]] = []


def mapped(path: Path) -> np.ndarray:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    _maps[:] = [*(each for each in _maps if each() is not None), ref(array.base)]
    return np.asarray(array)


def let_go() -> None:
    """Hand back the pages that were read or freed. A long review would otherwise come to hold every one.

    Systems that lack these calls trim by themselves.
    """
    with suppress(AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)
    for each in _maps:
        with suppress(AttributeError):
            each().madvise(mmap.MADV_DONTNEED)  # type: ignore[union-attr]
