"""Importing corpus files into a project."""

import re
import shutil
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from msgspec import Struct

from core.errors import BagwiseError, FileError
from core.events import Reporter
from core.formats import CorpusFile
from core.formats.relation_list import negatives_among, read_relations
from core.formats.semeval import dependencies_of
from core.project import Project
from core.records import NA, SPLITS, Document, Problem, Row
from core.store.corpus_writer import Added, CorpusWriter, writing

CHUNK = 5000
REPORTED_PROBLEMS = 1000
_SPLIT_WORDS = {
    "train": "train",
    "training": "train",
    "dev": "dev",
    "val": "dev",
    "valid": "dev",
    "validation": "dev",
    "test": "test",
    "testing": "test",
}


class Source(Struct, frozen=True):
    path: str
    split: str | None = None
    """None takes each row's own `split` field, else the split in the file's name, else train."""


class ImportResult(Struct, frozen=True):
    rows: int
    """Rows that were kept."""
    sentences: int
    bags: int
    rejected: int
    problems: list[Problem]
    notices: list[str]


def split_in_name(path: Path) -> str:
    found = {_SPLIT_WORDS.get(word) for word in re.findall("[a-z]+", path.name.lower())}
    return next((split for split in SPLITS if split in found), "train")


def preview(path: Path, count: int) -> tuple[str, list[Row | Problem]]:
    """A file's format and its first records, as an import would understand them."""
    file = CorpusFile(path)
    return file.format, list(islice((record for record in file if not isinstance(record, Document)), count))


def import_files(folder: Path, sources: Sequence[Source], relations: Path | None, reporter: Reporter) -> ImportResult:
    """Import all the files or none, creating the project if need be. Bad rows are reported and skipped."""
    for source in sources:
        if source.split not in (None, *SPLITS):
            raise BagwiseError(f"The split must be train, dev or test, not {source.split!r}.")
    beside = {dependencies_of(Path(source.path)) for source in sources}
    files = [(CorpusFile(Path(s.path)), s.split) for s in dict.fromkeys(sources) if Path(s.path) not in beside]
    listed = read_relations(relations) if relations else []
    is_new = not folder.exists()
    try:
        with Project(folder, create=True) as project, writing(project.corpus) as writer:
            job = _Import(writer, reporter, sum(file.path.stat().st_size for file, _ in files))
            for file, split in files:
                job.read(file, split)
            return job.finish(listed)
    except BaseException:
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        raise


class _Import:
    def __init__(self, writer: CorpusWriter, reporter: Reporter, total_bytes: int) -> None:
        self.writer, self.reporter = writer, reporter
        self.total_bytes, self.bytes_done = max(total_bytes, 1), 0
        self.labels: Counter[str] = Counter()
        self.gold_labels: set[str] = set()
        self.rejected, self.arity = 0, writer.before.arity if writer.before.rows else 0
        self.problems: list[Problem] = []
        self.notices: list[str] = []

    def read(self, file: CorpusFile, split: str | None) -> None:
        self.writer.begin_file(file.path.name, file.format)
        size, default = file.path.stat().st_size, split_in_name(file.path)
        splits: Counter[str | None] = Counter()
        rejections: list[Problem] = []
        records = iter(file)
        while chunk := list(islice(records, CHUNK)):
            self.reporter.check()
            rows = [record for record in chunk if type(record) is Row]
            problems = [record for record in chunk if type(record) is Problem]
            for row in rows:
                row.split = split or row.split or default
                self.gold_labels.update(row.gold or ())
                self.arity = self.arity or len(row.mentions)
                if len(row.mentions) != self.arity:
                    cause = f"this row has {len(row.mentions)} entities, and the project's others have {self.arity}"
                    raise FileError(file.path, f"{cause}. Keep the two kinds in separate projects", row.line)
            self.writer.add_documents([record for record in chunk if type(record) is Document])
            self.writer.add_rows(rows)
            self.writer.add_problems(problems)
            self.labels.update(row.label for row in rows)
            splits.update(row.split for row in rows)
            rejected = [problem for problem in problems if not problem.kept]
            self.rejected += len(rejected)
            rejections = rejections or rejected
            self.problems = sorted(self.problems + problems, key=lambda p: p.kept)[:REPORTED_PROBLEMS]
            self.reporter.progress("Importing", (self.bytes_done + size * file.text.fraction_read) / self.total_bytes)
        if not splits and not rejections:
            raise FileError(file.path, "it holds no pair of entities")
        if not splits:
            raise FileError(file.path, f"no row can be used: {rejections[0].cause}", rejections[0].line)
        self.bytes_done += size
        if split is None:
            self.notices.append(f"{file.path.name} went to {' and '.join(s for s in SPLITS if s in splits)}.")

    def finish(self, listed: list[str]) -> ImportResult:
        self.reporter.progress("Counting bags and leaks")
        before = self.writer.before
        listed = list(dict.fromkeys([*listed, *before.listed]))
        spellings = negatives_among([*self.labels, *self.gold_labels, *listed, *before.negatives])
        added = self.writer.finish(listed, list(dict.fromkeys([*before.negatives, *spellings])))
        self.reporter.check()
        notices = self.notices + self._findings(added)
        return ImportResult(self.labels.total(), added.sentences, added.bags, self.rejected, self.problems, notices)

    def _findings(self, added: Added) -> list[str]:
        summary = added.summary
        found = [
            f"The label {name!r} ({self.labels[name]:,} rows) is read as no relation."
            for name in summary.negatives
            if name != NA and self.labels[name]
        ]
        found += [
            f"The relation list lacks {name!r}, which {count:,} rows have. It was added as a relation."
            for name, count in self.labels.items()
            if summary.listed and name not in summary.listed and name not in summary.negatives
        ]
        spellings: dict[str, list[str]] = {}
        for name in summary.relations:
            spellings.setdefault(name.casefold(), []).append(name)
        found += [
            f"{' and '.join(map(repr, names))} differ only in letter case, and are separate relations."
            for names in spellings.values()
            if len(names) > 1
        ]
        if added.repeated_rows:
            found.append(f"{added.repeated_rows:,} rows were already in the project and were not added again.")
        if summary.leaks:
            found.append(f"{summary.leaks:,} entity pairs are in more than one split. `bagwise info` lists them.")
        return found
