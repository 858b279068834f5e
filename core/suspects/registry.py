"""The signals in the entry-point group `bagwise.signals`: ours, and those of plug-ins."""

from functools import cache

from core.config import plugins
from core.suspects.signals.base import DerivedSignal


@cache
def own_signals() -> dict[str, DerivedSignal]:
    own = {
        name: signal
        for name, signal in plugins.load(plugins.SIGNALS, object).items()
        if isinstance(signal, DerivedSignal) and plugins.is_own(plugins.SIGNALS, name)
    }
    return dict(sorted(own.items(), key=lambda entry: entry[1].order))


def plugin_signals() -> dict[str, object]:
    """As they were imported: each should be a `Signal`."""
    loaded = plugins.load(plugins.SIGNALS, object)
    return {name: signal for name, signal in loaded.items() if name not in own_signals()}


def installed() -> list[str]:
    """The name, package and version of each plug-in's signal, whether or not it loads.

    It looks afresh each time. An open window that remembered an older answer than its worker's would rank forever.
    """
    return plugins.installed(plugins.SIGNALS)
