"""Published runs: one immutable folder each, which appears whole or not at all."""

import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache
from hashlib import file_digest
from itertools import count
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, json

from core.config.settings import Settings
from core.config.traits import ModelTraits, missing_plugin, traits_of
from core.domain.errors import BagwiseError, FileError
from core.domain.files import publish_folder
from core.domain.records import Choice
from core.events import Epoch
from core.store.corpus import Corpus
from core.store.outputs import Outputs

FORMAT = 3
"""Format 1 lacks some fields, whose defaults describe it. Formats 1 and 2 lack the record of what was learnt."""
MANIFEST = "run.json"
DECISIONS = "decisions.json"
OUTPUTS = "outputs"
WEIGHTS = "weights.safetensors"
STATE = "training.safetensors"
LEARNT = "learnt.npz"
_NAME = re.compile(r"\w([\w.+=@ -]{0,78}[\w+=@-])?")

Labels = Literal["distant", "corrected"]


class RunInfo(Struct, frozen=True):
    name: str
    model: str
    settings: Settings
    labels: Labels
    status: Literal["finished", "stopped", "imported"]
    created: str
    device: str
    precision: str
    relations: tuple[str, ...]
    """The run's own classes, in the order of its arrays. NA is first."""
    unchecked: tuple[str, ...]
    """Relations with too few training sentences for the model to vouch for or suggest."""
    evidence: str
    """The name of the method behind the words' saliency."""
    revision: int
    """The revision of the corpus that it was trained on."""
    decisions: int
    epochs: tuple[Epoch, ...]
    best_epoch: int
    notices: tuple[str, ...] = ()
    resumed_from: str | None = None
    control: str | None = None
    """The run with the same settings and seed that saw no decisions."""
    evidence_by_relation: bool = True
    """False where the saliency is the same whichever relation is asked, as with word attention."""
    pretrained: str | None = None
    sample_keys: dict[int, str] = msgspec.field(default_factory=dict, name="witnesses")
    """A few sentences' keys by their ids. Outputs go by id, so these tell a run that was made for another corpus."""
    format: int = FORMAT
    checksums: dict[str, str] = {}


def damaged(cause: object) -> str:
    return f"the run is damaged ({cause}). Put back a copy of it, or delete its folder and train again"


class Run:
    """A run's record, and its outputs for the newest corpus that it was applied to."""

    def __init__(self, folder: Path, applied: Path, renames: Mapping[str, str]) -> None:
        self.folder = folder
        self.applied = applied
        try:
            content = json.decode((folder / MANIFEST).read_bytes(), type=dict)
            if content.get("format", FORMAT) not in range(1, FORMAT + 1):
                raise FileError(folder, "a newer version of Bagwise wrote this run; upgrade to open it")
            self.info = msgspec.structs.replace(msgspec.convert(content, RunInfo, str_keys=True), name=folder.name)
        except (OSError, msgspec.MsgspecError, UnicodeError) as error:
            raise FileError(folder, damaged(error)) from None
        self.name = self.info.name
        self.relations = tuple(renames.get(name, name) for name in self.info.relations)
        """Its classes under today's names. Two that were merged since have the same one."""
        unchecked = tuple(renames.get(name, name) for name in self.info.unchecked)
        self.info = msgspec.structs.replace(
            self.info, unchecked=tuple(n for n in unchecked if self.relations.count(n) == 1)
        )
        self._prefix = f"{self.info.checksums.get(WEIGHTS, '')[:16]}-{self.name}-"
        later = [path.name.removeprefix(self._prefix) for path in applied.glob(f"{self._prefix}*")]
        self.revision = max([self.info.revision, *map(int, filter(str.isdecimal, later))])

    @cached_property
    def traits(self) -> ModelTraits:
        return traits_of(self.info.settings)

    @property
    def lacks_plugin(self) -> bool:
        """If so, its outputs can still be reviewed, evaluated and compared, but its model cannot be loaded."""
        return missing_plugin(self.info.settings) is not None

    def require_model(self) -> None:
        """Before predicting, resuming, or applying it to new sentences."""
        missing = missing_plugin(self.info.settings)
        if missing:
            raise BagwiseError(f"The model of the run {self.name} cannot be loaded. {missing}")

    @property
    def is_imported(self) -> bool:
        """An outside model's scores. It can be judged and compared, but not reviewed, resumed or applied."""
        return self.info.status == "imported"

    @property
    def has_record(self) -> bool:
        """Whether its folder says which pairs and texts it learnt from."""
        return LEARNT in self.info.checksums

    def is_behind(self, revision: int) -> bool:
        """Whether it has yet to be applied to this revision of the corpus."""
        return self.revision != revision and not self.is_imported

    def outputs_folder(self, revision: int) -> Path:
        return self.folder / OUTPUTS if revision == self.info.revision else self.cached(str(revision))

    def cached(self, name: str) -> Path:
        """Where to keep something that was derived from this run."""
        return self.applied / f"{self._prefix}{name}"

    @cached_property
    def first_outputs(self) -> Outputs:
        """For the corpus that it was trained on."""
        return Outputs.open(self.folder / OUTPUTS)

    @cached_property
    def outputs(self) -> Outputs:
        return Outputs.open(self.outputs_folder(self.revision))

    def faults(self, within: str = "") -> list[str]:
        """Of its files whose paths start so, those that are not as they were published."""
        faults = []
        for name, checksum in self.info.checksums.items():
            if not name.startswith(within) or ".." in name:
                continue
            path = self.folder / name
            if not path.is_file():
                faults.append(f"{path}: {damaged('this file is missing')}")
                continue
            status = path.stat()
            if _checksum(path, status.st_size, status.st_ctime_ns, status.st_mtime_ns) != checksum:
                faults.append(f"{path}: {damaged('this file has changed')}")
        return faults

    def verify(self, within: str = OUTPUTS) -> None:
        """Before any figure rests on it. A file is read once, until it changes."""
        for fault in self.faults(within):
            raise BagwiseError(fault)

    def decisions(self) -> dict[str, Choice]:
        """The exact decisions that training saw, by sentence key."""
        self.verify(DECISIONS)
        return json.decode((self.folder / DECISIONS).read_bytes(), type=dict[str, Choice])


@lru_cache(1000)
def _checksum(path: Path, *state: int) -> str:
    with path.open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest()


def _checksums(folder: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.name != MANIFEST:
            yield path.relative_to(folder).as_posix(), _checksum.__wrapped__(path)


class Runs:
    def __init__(self, folder: Path, applied: Path, renames: Callable[[], Mapping[str, str]], corpus: Corpus) -> None:
        self.folder = folder
        self._applied = applied
        self._renames = renames
        self._corpus = corpus

    def names(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("[!.]*") if path.is_dir())

    def get(self, name: str) -> Run:
        names = self.names()
        if name not in names:
            raise BagwiseError(f"There is no run {name!r}. The project has: {', '.join(names) or 'no runs yet'}.")
        return self._open(name)

    def _open(self, name: str) -> Run:
        run = Run(self.folder / name, self._applied, self._renames())
        if not self._corpus.keys_by_id(run.info.sample_keys).items() <= run.info.sample_keys.items():
            raise FileError(run.folder, "this run was made for another corpus, or for its files in another order")
        return run

    def all(self) -> list[Run]:
        """The runs that can be read, oldest first. `faults` reports the others."""
        runs = []
        for name in self.names():
            try:
                runs.append(self._open(name))
            except BagwiseError:
                continue
        return sorted(runs, key=lambda run: run.info.created)

    def trained(self) -> list[Run]:
        """Oldest first. Imported scores are left out, since no model stands behind them."""
        return [run for run in self.all() if not run.is_imported]

    def default(self) -> Run | None:
        """The run that the review queue follows: the newest DCRE run, else the newest; never a control."""
        runs = self.trained()
        controls = {run.info.control for run in runs}
        return max(
            reversed(runs), key=lambda run: (run.traits.objective.detects_noise, run.name not in controls), default=None
        )

    def free_name(self, stem: str) -> str:
        taken = {name.casefold() for name in self.names()}
        numbered = (f"{stem[:72]}-{number}" for number in count(1))
        return next(name for name in numbered if name.casefold() not in taken)

    def check_new_name(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise BagwiseError(f"{name!r} cannot name a run. Use up to 80 letters, digits, spaces and - _ . +")
        if name.casefold() in map(str.casefold, self.names()):
            raise BagwiseError(f"There is already a run {name!r}, and runs are never overwritten. Choose another name.")

    def publish(self, staged: Path, info: RunInfo, decisions: dict[str, Choice]) -> Run:
        """Move a staged folder into place. If its name was taken meanwhile, it gets a numbered one."""
        name = self.free_name(info.name) if (self.folder / info.name).exists() else info.name
        (staged / DECISIONS).write_bytes(json.encode(decisions))
        ids = Outputs.open(staged / OUTPUTS).sentences["id"]
        sample_keys = self._corpus.keys_by_id(ids[:: len(ids) // 16 + 1].tolist())
        del ids  # Windows would not move a folder with a mapped file in it
        info = msgspec.structs.replace(info, name=name, sample_keys=sample_keys, checksums=dict(_checksums(staged)))
        (staged / MANIFEST).write_bytes(json.format(json.encode(info)))
        publish_folder(staged, self.folder / name)
        return self.get(name)

    def publish_applied(self, staged: Path, run: Run, revision: int) -> None:
        """Keep a run's outputs for a corpus that has grown. They can be made again, so they are a cache."""
        if not run.outputs_folder(revision).exists():
            publish_folder(staged, run.outputs_folder(revision))
        if run.info.revision != run.revision != revision:
            shutil.rmtree(run.outputs_folder(run.revision), ignore_errors=True)

    def faults(self) -> list[str]:
        faults = []
        for name in self.names():
            try:
                faults += self.get(name).faults()
            except BagwiseError as error:
                faults.append(str(error))
        return faults
