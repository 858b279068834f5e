"""Bagwise from Python, as `import bagwise` gives it; see docs/python-api.md.

Each function is also a command, takes the project's folder, and raises `BagwiseError` with a message for the user when
it refuses.
"""

from core.api.data import example, export, facts, import_files, info, label, orphans, parse, relations, span
from core.api.models import compare, crossvalidate, evaluate, judge, predict, predictions, train
from core.api.reviewing import bulk, decide, find, hypotheses, progress, sample, suspects, undo
from core.api.safety import backup, check, restore
from core.api.team import adjudicate, agreement, merge, pack, packet, unpack
from core.domain.errors import BagwiseError
lazy from core.api.results import BulkResult, Candidate, CheckResult, Dispute, Info, Spans, TrainResult, Unlabelled
lazy from core.corpus.editing import Relation
lazy from core.corpus.exporting import ExportResult
lazy from core.corpus.importing import ImportResult
lazy from core.corpus.labelling import Labelled
lazy from core.corpus.orphans import Orphan
lazy from core.evaluation.comparing.comparison import Comparison
lazy from core.evaluation.judging.results import Judged
lazy from core.evaluation.scoring import BeforeAndAfter, Evaluation
lazy from core.events import BatchLoss, Epoch, Event, Listener, Notice, Progress
lazy from core.formats.new_text import Extraction
lazy from core.review.deciding import DecideResult
lazy from core.review.undoing import Undone
lazy from core.runs.folds import CrossValidation
lazy from core.runs.predictions import PredictionsResult
lazy from core.store.backing_up import BackupState
lazy from core.store.restoring import Restored
lazy from core.suspects.audit import Progress as ReviewProgress
lazy from core.suspects.listing import Suspect
lazy from core.team.agreement import TeamReport
lazy from core.team.merging import Merged
lazy from core.team.packets import Written

__all__ = [
    "BackupState",
    "BagwiseError",
    "BatchLoss",
    "BeforeAndAfter",
    "BulkResult",
    "Candidate",
    "CheckResult",
    "Comparison",
    "CrossValidation",
    "DecideResult",
    "Dispute",
    "Epoch",
    "Evaluation",
    "Event",
    "ExportResult",
    "Extraction",
    "ImportResult",
    "Info",
    "Judged",
    "Labelled",
    "Listener",
    "Merged",
    "Notice",
    "Orphan",
    "PredictionsResult",
    "Progress",
    "Relation",
    "Restored",
    "ReviewProgress",
    "Spans",
    "Suspect",
    "TeamReport",
    "TrainResult",
    "Undone",
    "Unlabelled",
    "Written",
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
