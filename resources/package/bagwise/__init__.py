"""Bagwise from Python: a function for each command, and the records and events that they give.

The code is in `core.api`. `bagwise.plugins` has what a plug-in needs.
"""

from typing import TYPE_CHECKING

from core import api as _api
from core.api import __all__ as __all__

if TYPE_CHECKING:
    from core.api import *  # noqa: F403
else:  # importing every name would load every record's module, and slow each start that has a plug-in

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'bagwise' has no attribute {name!r}")
        return getattr(_api, name)

    def __dir__() -> list[str]:
        return list(__all__)
