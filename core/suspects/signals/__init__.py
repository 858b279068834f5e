"""The signals, one to a module. `base` says what a signal is, and pyproject.toml registers each."""

from core.suspects.stored import Signals, load_signals, spans_digest

__all__ = ["Signals", "load_signals", "spans_digest"]
