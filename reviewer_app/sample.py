"""The sample project."""

from core.api.workbench.sample import create_sample

__all__ = ["create_sample"]
