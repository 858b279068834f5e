"""Bagwise from Python. The command line is a thin layer over these functions; see docs/python-api.md.

Each takes the project's folder, and raises `BagwiseError` with a message for the user when it refuses.
"""

from core.api.data import check, export, import_files, info, parse
from core.api.models import compare, crossvalidate, evaluate, judge, predict, predictions, train
from core.api.reviewing import bulk, decide, find, hypotheses, progress, sample, suspects, undo
from core.errors import BagwiseError

__all__ = [
    "BagwiseError",
    "bulk",
    "check",
    "compare",
    "crossvalidate",
    "decide",
    "evaluate",
    "export",
    "find",
    "hypotheses",
    "import_files",
    "info",
    "judge",
    "parse",
    "predict",
    "predictions",
    "progress",
    "sample",
    "suspects",
    "train",
    "undo",
]
