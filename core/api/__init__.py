"""Bagwise from Python. The command line is a thin layer over these functions; see docs/python-api.md.

Each takes the project's folder, and raises `BagwiseError` with a message for the user when it refuses.
"""

from core.api.data import (
    backup,
    check,
    example,
    export,
    facts,
    import_files,
    info,
    label,
    orphans,
    parse,
    relations,
    restore,
    span,
)
from core.api.models import compare, crossvalidate, evaluate, judge, predict, predictions, train
from core.api.reviewing import bulk, decide, find, hypotheses, progress, sample, suspects, undo
from core.api.team import adjudicate, agreement, merge, pack, packet, unpack
from core.domain.errors import BagwiseError

__all__ = [
    "BagwiseError",
    "adjudicate",
    "agreement",
    "backup",
    "bulk",
    "check",
    "compare",
    "crossvalidate",
    "decide",
    "evaluate",
    "example",
    "export",
    "facts",
    "find",
    "hypotheses",
    "import_files",
    "info",
    "judge",
    "label",
    "merge",
    "orphans",
    "pack",
    "packet",
    "parse",
    "predict",
    "predictions",
    "progress",
    "relations",
    "restore",
    "sample",
    "span",
    "suspects",
    "train",
    "undo",
    "unpack",
]
