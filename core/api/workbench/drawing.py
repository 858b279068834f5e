"""Pure helpers for drawing tables, entities and trees. None of them reads a project."""

from core.formats.columns import ENTITIES
from core.formats.grid import UNAVAILABLE, Grid, shown
from core.formats.mentions import from_utf16
from core.metrics.trees import path_distances, tree_fault

__all__ = ["ENTITIES", "UNAVAILABLE", "Grid", "from_utf16", "path_distances", "shown", "tree_fault"]
