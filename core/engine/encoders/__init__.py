"""A module for each family of encoders. A class with a `name` of its own is found, and is that `encoder` setting."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from core.engine.encoding.base import Encoder

ENCODERS: dict[str, type[Encoder[Any]]] = {
    each.name: each
    for module in iter_modules(__path__)
    for each in vars(import_module(f"{__name__}.{module.name}")).values()
    if isinstance(each, type) and issubclass(each, Encoder) and "name" in vars(each)
}
