"""Importing the class that a declaration names."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import Any

from core.config import plugins
from core.config.log import headline
from core.config.traits import Declared
from core.domain.errors import BagwiseError


class Implementations[T](Mapping[str, type[T]]):
    """A group's classes by name. Each is imported at its first use."""

    def __init__(self, declared: Declared[Any], base: type) -> None:
        self._declared = declared
        self._base = base

    def __getitem__(self, name: str) -> type[T]:
        path = self._declared[name].implementation
        return import_class(path, self._base, self._declared, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._declared)

    def __len__(self) -> int:
        return len(self._declared)


def import_class(path: str, base: type, declared: Declared[Any], plugin: str) -> Any:
    refusal = f"The {declared.setting} {plugin!r} failed to load"
    try:
        implementation = resolve_name(path)
    except (Exception, SystemExit) as error:  # importing runs a stranger's code
        if plugins.is_own(declared.group, plugin):
            raise
        raise BagwiseError(f"{refusal}: {headline(error)}.") from None
    if not (isinstance(implementation, type) and issubclass(implementation, base)):
        raise BagwiseError(f"{refusal}: {path} is no subclass of {base.__name__}.")
    return implementation
