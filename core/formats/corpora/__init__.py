"""A module for each corpus format. Any that is put here is found, by whichever of these names it defines.

LAYOUTS      the `Layout`s of its JSON records
by_name      gives a `Reader` for a file that its name vouches for, or None
by_content   the same for a text file that is neither JSON nor a table with known columns
WRITERS      its `Writer`s, under the names that `export --format` takes
"""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

_FIRST = "fewrel", "opennre_lines", "tacred", "docred", "named_pairs", "semeval"
"""These may carry another tool's fields along, and so are asked before that tool's layout."""


@cache
def defined(name: str) -> list[Any]:
    names = dict.fromkeys([*_FIRST, *(each.name for each in iter_modules(__path__))])
    modules = (import_module(f"{__name__}.{each}") for each in names)
    return [getattr(module, name) for module in modules if hasattr(module, name)]
