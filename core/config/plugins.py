"""The registry of plug-ins. Bagwise's own models, formats and signals are entry points, as anyone else's are.

Nothing is scanned or imported until a group is first asked for. docs/plugins.md is the manual.
"""

import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
lazy import tomllib
lazy from importlib import metadata

ENCODERS = "bagwise.encoders"
AGGREGATORS = "bagwise.aggregators"
OBJECTIVES = "bagwise.objectives"
FORMATS = "bagwise.formats"
SIGNALS = "bagwise.signals"
GROUPS = (ENCODERS, AGGREGATORS, OBJECTIVES, FORMATS, SIGNALS)

OWN_PACKAGE = "bagwise"
_PYPROJECT = Path(__file__).parents[2] / "pyproject.toml"


class _Entry(NamedTuple):
    package: str
    point: "metadata.EntryPoint"  # noqa: UP037 - NamedTuple evaluates its annotations, which would end the lazy import


_failures: dict[str, metadata.EntryPoint] = {}
"""By message, in the order in which they happened."""


def load[T](group: str, expected: type[T]) -> dict[str, T]:
    """A group's plug-ins by name: ours, then the others by package and name. Do not change the dictionary.

    One that fails to load, or is no instance of `expected`, is left out, and `failures` names it.
    """
    kind: type = expected
    return _load(group, kind)


def failures(groups: Iterable[str] = GROUPS) -> list[str]:
    """Each plug-in that failed to load, and why. One of the wrong type is known once `load` has seen its group."""
    groups = tuple(groups)
    for group in groups:
        _imported(group)
    return [*_scan().failures, *(message for message, point in _failures.items() if point.group in groups)]


def failure_of(group: str, name: str) -> str | None:
    """Why the plug-in of this name is left out, if one is installed."""
    return next((message for message, point in _failures.items() if (point.group, point.name) == (group, name)), None)


def reject(group: str, name: str, cause: str) -> None:
    """Name among the failures a plug-in that was imported, but that its user cannot use as it is."""
    entry, _ = _imported(group)[name]
    _fail(entry, cause)


def is_own(group: str, name: str) -> bool:
    return any(entry.point.group == group and entry.point.name == name for entry in _own_entries())


def installed(group: str) -> list[str]:
    """The name, package and version of each of other packages' plug-ins, loadable or not. It scans afresh."""
    return [
        f"{point.name} {package} {point.dist.version if point.dist else ''}"
        for package, point in _scan.__wrapped__().entries
        if point.group == group
    ]


def forget() -> None:
    """Scan again at the next use. For tests that install a plug-in."""
    for cached in (_load, _imported, _scan):
        cached.cache_clear()
    _failures.clear()


@cache
def _load(group: str, expected: type) -> dict[str, Any]:
    plugins = {}
    for name, (entry, plugin) in _imported(group).items():
        if isinstance(plugin, expected):
            plugins[name] = plugin
        else:
            _fail(entry, f"{entry.point.value} is of type {type(plugin).__name__}, and must be {expected.__name__}")
    return plugins


@cache
def _imported(group: str) -> dict[str, tuple[_Entry, object]]:
    """A failure of one of ours is a bug, and is raised."""
    imported: dict[str, tuple[_Entry, object]] = {
        entry.point.name: (entry, entry.point.load()) for entry in _own_entries() if entry.point.group == group
    }
    for entry in _scan().entries:
        if entry.point.group != group:
            continue
        if entry.point.name in imported:
            owner, _ = imported[entry.point.name]
            _fail(entry, f"the package {owner.package} already has that name")
            continue
        try:
            imported[entry.point.name] = (entry, entry.point.load())
        except (Exception, SystemExit) as error:  # importing runs a stranger's code
            _fail(entry, f"{type(error).__name__}: {error}")
    return imported


def _fail(entry: _Entry, cause: str) -> None:
    kind = entry.point.group.removeprefix("bagwise.").removesuffix("s")
    first_line = cause.partition("\n")[0].removesuffix(".")
    message = f"The {kind} {entry.point.name!r} of the package {entry.package} failed to load: {first_line}."
    _failures[message] = entry.point


@cache
def _own_entries() -> list[_Entry]:
    """A checkout's installed metadata may be stale or another tree's, so its pyproject.toml comes first."""
    project = tomllib.loads(_PYPROJECT.read_text("utf-8")).get("project", {}) if _PYPROJECT.is_file() else {}
    if project.get("name") != OWN_PACKAGE:
        installed = next(iter(metadata.distributions(name=OWN_PACKAGE, path=[str(_PYPROJECT.parent)])))
        return [_Entry(OWN_PACKAGE, point) for point in installed.entry_points]
    return [
        _Entry(OWN_PACKAGE, metadata.EntryPoint(name, value, group))
        for group, points in project["entry-points"].items()
        for name, value in points.items()
    ]


class _Scan(NamedTuple):
    entries: list[_Entry]
    failures: list[str]


@cache
def _scan() -> _Scan:
    """Other packages' entry points. Only a package that mentions one of our groups has its metadata parsed."""
    by_package: dict[str, list[metadata.EntryPoint]] = {}
    unreadable = []
    for distribution in metadata.distributions(path=_installed_folders()):
        package = "unknown"
        try:
            if "[bagwise." not in (distribution.read_text("entry_points.txt") or ""):
                continue
            package = distribution.name or package
            points = [point for point in distribution.entry_points if point.group in GROUPS]
        except Exception as error:  # importlib's errors for malformed metadata have no common base
            unreadable.append(f"The entry points of the package {package} cannot be read: {error}")
            continue
        by_package.setdefault(package, points)  # of two copies, Python imports the first
    by_package.pop(OWN_PACKAGE, None)
    entries = [_Entry(package, point) for package, points in by_package.items() for point in points]
    entries.sort(key=lambda entry: (entry.package, entry.point.name))
    return _Scan(entries, unreadable)


def _installed_folders() -> list[str]:
    """Python's path, less the working directory and the script's folder, which may be a stranger's project."""
    untrusted = set()
    with suppress(FileNotFoundError):  # the working directory may have been deleted
        untrusted.add(Path.cwd().resolve())
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    if script:
        untrusted.add(Path(script).resolve().parent)
    return [folder for folder in sys.path if Path(folder).is_absolute() and Path(folder).resolve() not in untrusted]
