"""A model's identity in the caches: a hash of its files, wherever they lie and whatever they are called together."""

import hashlib
from functools import lru_cache
from pathlib import Path


def fingerprint(folder: Path) -> str:
    """Changes whenever the folder's contents do. Hidden files and compiled Python are no part of a model."""
    digest = hashlib.sha256()
    for parent, folders, files in folder.walk(follow_symlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__pycache__")))
        for name in sorted(files):
            path = parent / name
            if name.startswith(".") or not path.is_file():
                continue
            status = path.stat()
            digest.update(repr(path.parts[len(folder.parts) :]).encode())
            digest.update(_file_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return digest.hexdigest()[:20]


@lru_cache(1000)
def _file_digest(path: Path, *_status: int) -> bytes:
    """A file is read again only when its size or times have changed."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()
