"""The files that a project was made from, which no export may replace unasked."""

import json
from collections.abc import Iterable
from pathlib import Path

from core.domain.files import replacing

SOURCES = "sources.json"


def sources_of(project: Path) -> set[Path]:
    try:
        return set(map(Path, json.loads((project / SOURCES).read_bytes())))
    except FileNotFoundError, ValueError, TypeError:
        return set()


def add_sources(project: Path, paths: Iterable[Path]) -> None:
    _save(project, sources_of(project) | {path.resolve() for path in paths})


def forget_sources(project: Path, paths: Iterable[Path]) -> None:
    _save(project, sources_of(project).difference(paths))


def _save(project: Path, sources: set[Path]) -> None:
    if sources != sources_of(project):
        with replacing(project / SOURCES) as stream:
            stream.write(json.dumps(sorted(map(str, sources)), indent=0).encode())
