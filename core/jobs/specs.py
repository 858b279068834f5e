"""What each kind of long work is asked to do."""

from msgspec import Struct

from core.config.settings import Settings
from core.corpus.importing import Options, Source
from core.corpus.labelling import Labelling
from core.domain.records import Choice
from core.evaluation.comparing.request import Request
from core.runs.folds import By
from core.store.runs import Labels


class ImportJob(Struct, frozen=True, tag=True):
    sources: list[Source]
    options: Options = Options()


class LabelJob(Struct, frozen=True, tag=True):
    request: Labelling
    preview: bool = False


class ExportJob(Struct, frozen=True, tag=True):
    out: str
    split: str | None
    labels: Labels
    run: str | None = None
    format: str | None = None
    force: bool = False


class TrainJob(Struct, frozen=True, tag=True):
    name: str
    model: str
    settings: Settings
    labels: Labels = "distant"
    choices: dict[str, Choice] = {}
    """The decisions as they stood when the job was made."""
    resume: str | None = None
    control: str | None = None


class CrossValidateJob(Struct, frozen=True, tag=True):
    model: str
    settings: Settings
    by: By
    count: int


class PredictJob(Struct, frozen=True, tag=True):
    run: str
    file: str | None = None
    """None serves texts from standard input, until it closes."""


class FindJob(Struct, frozen=True, tag=True):
    relation: str
    run: str


class ApplyJob(Struct, frozen=True, tag=True):
    run: str


class ParseJob(Struct, frozen=True, tag=True):
    model: str
    everything: bool
    """False serves lists of sentence ids from standard input, until it closes."""


class FetchParserJob(Struct, frozen=True, tag=True):
    pass


class PredictionsJob(Struct, frozen=True, tag=True):
    file: str
    name: str
    model: str | None = None


class ReportJob(Struct, frozen=True, tag=True):
    request: Request
    folder: str
    force: bool = False


class MapJob(Struct, frozen=True, tag=True):
    run: str


class RankJob(Struct, frozen=True, tag=True):
    quick: bool = False
    """Stop after the cheap signals."""
    fetch: bool = False
    """Download the entailment model if it is missing."""
    read: int = 0
    """How many sentences it may read; 0 keeps the last number, or the default."""


class LearnJob(Struct, frozen=True, tag=True):
    """Learns again after each line on standard input, which names the run to draw on, until that closes."""


Spec = (
    RankJob
    | LearnJob
    | ImportJob
    | LabelJob
    | ExportJob
    | PredictionsJob
    | ReportJob
    | MapJob
    | TrainJob
    | CrossValidateJob
    | PredictJob
    | FindJob
    | ApplyJob
    | ParseJob
    | FetchParserJob
)
