"""What every job is given besides its description."""

from pathlib import Path
from typing import NamedTuple

from core.events import Reporter


class Workplace(NamedTuple):
    folder: Path
    """The project's."""
    staging: Path
    """Where to build what is published at the end. It does not exist yet."""
    reporter: Reporter
