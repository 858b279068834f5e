"""Paths as people type them."""

import os
from pathlib import Path


def typed_path(typed: str | os.PathLike[str]) -> Path:
    """A leading `~` is the home folder. A name that only starts with one, such as `~draft.csv`, stays a name."""
    path = Path(os.path.expanduser(typed))  # noqa: PTH111 (Path.expanduser raises for such names)
    return path.absolute() if str(path).startswith("~") else path  # so that nothing expands it again
