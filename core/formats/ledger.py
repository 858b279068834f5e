"""What Bagwise last wrote to each path that a user named.

Each path has an entry of its own in the user's Bagwise folder, so that exports that run at once need no lock.
"""

import os
from contextlib import suppress
from hashlib import file_digest, sha256
from pathlib import Path

from core.config.preferences import home


def digest_of(path: Path) -> bytes:
    with path.open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest().encode()


def written_digest(path: Path) -> bytes | None:
    try:
        return _entry(path).read_bytes()
    except OSError:
        return None


def note_written(path: Path, digest: bytes) -> None:
    """Without its entry a file is only asked about again, so a failure here fails no export."""
    entry = _entry(path)
    with suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.write_bytes(digest)


def _entry(path: Path) -> Path:
    return home() / "written" / sha256(os.fsencode(path)).hexdigest()[:32]
