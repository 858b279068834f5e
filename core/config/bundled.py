"""The files that come with Bagwise: inside the package when installed from a wheel, and beside it in a checkout."""

import shutil
from pathlib import Path

from core.domain.errors import FileError

_PACKAGE = Path(__file__).parent.parent
RESOURCES = _PACKAGE / "resources" if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent / "resources"
SAMPLE = RESOURCES / "sample"


def copy_sample(folder: Path) -> list[Path]:
    copies = {source: folder / source.name for source in sorted(SAMPLE.iterdir())}
    for source, copy in copies.items():
        if copy.exists() and copy.read_bytes() != source.read_bytes():
            raise FileError(copy, "another file of this name is already there. Choose a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for source, copy in copies.items():
        if source.resolve() != copy.resolve():
            shutil.copyfile(source, copy)
            written.append(copy)
    return written
