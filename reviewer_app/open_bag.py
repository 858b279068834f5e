"""A bag on screen."""

from core.api.workbench.sentences import OpenBag

__all__ = ["OpenBag"]
