"""Published precision and recall arrays, which come from other data and are only drawn."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.domain.errors import FileError


class Overlay(NamedTuple):
    label: str
    recall: np.ndarray
    precision: np.ndarray


def read_overlays(folder: Path) -> list[Overlay]:
    """The curve in a folder that has `precision.npy` and `recall.npy`, or those in its subfolders."""
    paths = sorted([*folder.glob("precision.npy"), *folder.glob("*/precision.npy")])
    if not paths:
        raise FileError(folder, "there is no precision.npy with its recall.npy here, or in the folders inside")
    overlays = []
    for path in paths:
        try:
            recall, precision = (
                np.load(file, allow_pickle=False).astype(float).ravel() for file in (path.with_name("recall.npy"), path)
            )
        except (OSError, ValueError, EOFError, AttributeError) as error:
            raise FileError(path.parent, f"the arrays cannot be read ({error})") from None
        if (
            len(recall) != len(precision)
            or not len(recall)
            or not all(((a >= 0) & (a <= 1)).all() for a in (recall, precision))
        ):
            raise FileError(path.parent, "precision and recall must be equally long, with values from 0 to 1")
        step = max(len(recall) // 1200, 1)
        overlays.append(Overlay(f"{path.parent.name} (published, other data)", recall[::step], precision[::step]))
    return overlays
