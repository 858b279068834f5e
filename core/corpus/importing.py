"""Importing corpus files into a project."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby, islice
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from core.corpus.orphans import Orphan, describe_departing, orphans_of
from core.domain.accents import Spellings
from core.domain.errors import BagwiseError, FileError
from core.domain.plurals import counted
from core.domain.records import NA, SPLIT_WORDS, SPLITS, Document, Problem, Row
from core.events import Reporter
from core.formats.columns import check_choices
from core.formats.corpora.semeval import dependencies_of
from core.formats.corpus_file import CorpusFile
from core.formats.readers import Record
from core.formats.relation_list import negatives_among, read_descriptions, read_relations
from core.formats.sources import add_sources
from core.runs.learnt import record_older_runs
from core.store.corpus_writer import Added, CorpusWriter, writing
from core.store.project import Project, new_or_kept

CHUNK = 5000
REPORTED_PROBLEMS = 1000
MOST_RELATIONS = 2000
_LISTING = re.compile(r"(rel2id\.json|relation2id\.txt|\.xml|\.md)$")


class Source(Struct, frozen=True):
    path: str
    split: str | None = None
    """None takes each row's own `split` field, else the split in the file's name, else train."""
    columns: dict[str, str] = {}
    """For a table: which column is which, where its header does not say."""


class Options(Struct, frozen=True):
    relations: str | None = None
    """The path of a relation list."""
    negatives: list[str] | None = None
    """The labels that mean no relation, in place of the usual spellings."""
    replace: bool = False
    """Whether the files take the place of the splits that they fill."""


class ImportResult(Struct, frozen=True):
    rows: int
    """Rows that were kept."""
    sentences: int
    bags: int
    rejected: int
    problems: list[Problem]
    notices: list[str]
    orphans: list[Orphan] = []


def split_in_name(path: Path) -> str:
    """brat's many files take the split of their folder."""
    name = path.resolve().parent.name if path.suffix.lower() == ".ann" else path.name
    named = {SPLIT_WORDS.get(word) for word in re.findall("[a-z]+", name.lower())}
    return next((split for split in SPLITS if split in named), "train")


def _files_at(path: Path) -> list[Path]:
    """A folder's files, or only brat's annotations if it has any. A text stands for the annotations beside it."""
    if not path.is_dir():
        is_annotated = path.suffix == ".txt" and path.with_suffix(".ann").is_file()
        return [path.with_suffix(".ann") if is_annotated else path]
    if annotations := [each for each in sorted(path.rglob("*.ann")) if each.is_file()]:
        return annotations
    files = [each for each in sorted(path.glob("[!.]*")) if each.is_file() and not _LISTING.search(each.name)]
    if not files:
        raise FileError(path, "the folder holds no files")
    return files


def corpus_files(paths: Iterable[Path]) -> list[Path]:
    """Folders opened, without the files that only go with another: brat's texts, parses, an export's listings."""
    files = [file for path in paths for file in _files_at(path)]
    brat_folders = {file.parent for file in files if file.suffix == ".ann"}
    companions = {file for file in files if file.parent in brat_folders and file.suffix in (".txt", ".conf")}
    companions.update(map(dependencies_of, files))
    return [file for file in dict.fromkeys(files) if file not in companions]


def _files_read(corpora: list[Path], options: Options) -> list[Path]:
    texts = [path.with_suffix(".txt") for path in corpora if path.suffix.lower() == ".ann"]
    parses = [path for path in map(dependencies_of, corpora) if path.is_file()]
    listings = [Path(options.relations)] if options.relations else []
    return [*corpora, *texts, *parses, *listings]


def first_records(file: CorpusFile, count: int) -> list[Row | Problem]:
    return list(islice((record for record in file if not isinstance(record, Document)), count))


def import_files(folder: Path, sources: Sequence[Source], options: Options, reporter: Reporter) -> ImportResult:
    """Import all the files or none, creating the project if need be. Bad rows are reported and skipped."""
    files = []
    for (split, columns), group in groupby(sources, lambda source: (source.split, source.columns)):
        if split not in (None, *SPLITS):
            raise BagwiseError(f"The split must be train, dev or test, not {split!r}.")
        check_choices(columns)
        files += [(CorpusFile(path, columns), split) for path in corpus_files(Path(each.path) for each in group)]
    described = read_descriptions(Path(options.relations)) if options.relations else {}
    listed = read_relations(Path(options.relations)) if options.relations and not described else []
    with new_or_kept(folder), Project(folder, create=True) as project:
        if options.replace:
            record_older_runs(project)
        with writing(project.corpus) as writer:
            job = _Import(writer, reporter, sum(file.path.stat().st_size for file, _ in files))
            for file, split in files:
                job.read(file, split)
            if not job.splits:
                raise FileError(files[0][0].path, "it gives no relation between two entities")
            gone = writer.drop_older(job.splits) if options.replace else 0
            result = job.finish(listed, options.negatives, project.decisions.renames())
            add_sources(project.folder, _files_read([file.path for file, _ in files], options))
            departed = describe_departing(project, writer) if gone else set()
        project.catch_up()
        described = {job.spellings.of(name): text for name, text in described.items()}
        for name in (described.keys() & project.relations()) - project.decisions.guidelines().keys():
            project.decisions.set_guideline(name, described[name])
        if not options.replace:
            return result
        followed = len(project.history.moved(departed))
        orphans = orphans_of(project)
    splits = " and ".join(sorted(job.splits))
    notices = [f"{gone:,} sentences of {splits} are not in these files as they were, and were removed."]
    if followed:
        notices.append(f"{followed:,} that have work on them changed only in spacing, case or ids, and keep it.")
    if orphans:
        notices.append(
            f"{len(orphans):,} sentences or pairs with work on them are gone. The work is kept, and returns if they do."
        )
    return replace(result, notices=result.notices + notices, orphans=orphans)


def import_rows(
    folder: Path, name: str, rows: Iterable[Row | Document], options: Options, reporter: Reporter
) -> ImportResult:
    """Import rows that come from no file, and that each have their split."""
    with Project(folder, create=True) as project, writing(project.corpus) as writer:
        job = _Import(writer, reporter, 1)
        writer.begin_file(name, "")
        job.add(rows, Path(name), None, lambda: None)
        return job.finish([], options.negatives, project.decisions.renames())


class _Import:
    def __init__(self, writer: CorpusWriter, reporter: Reporter, total_bytes: int) -> None:
        self.writer = writer
        self.reporter = reporter
        self.total_bytes = max(total_bytes, 1)
        self.bytes_done = 0
        self.labels: Counter[str] = Counter()
        self.gold_labels = set[str]()
        self.splits = set[str]()
        self.guessed = 0
        self.rejected = 0
        self.arity = writer.before.arity if writer.before.rows else 0
        self.problems: list[Problem] = []
        self.notices: list[str] = []
        before = writer.before
        self.spellings = Spellings([*before.relations, *before.negatives, *before.renames])

    def read(self, file: CorpusFile, split: str | None) -> None:
        self.writer.begin_file(file.path.name, file.format)
        self.notices += [notice for notice in file.notices if notice not in self.notices]
        size = file.path.stat().st_size
        splits, rejections = self.add(
            file, file.path, split, lambda: (self.bytes_done + size * file.text.fraction_read) / self.total_bytes
        )
        is_one_of_many = file.format == "brat"
        if not splits and not rejections and not is_one_of_many:
            raise FileError(file.path, "it gives no relation between two entities")
        if not splits and rejections and not (is_one_of_many and self.total_bytes > size):
            raise FileError(file.path, f"no row can be used: {rejections[0].cause}", rejections[0].line)
        self.bytes_done += size
        name = file.path.resolve().parent.name if is_one_of_many else file.path.name
        notice = f"{name} went to {' and '.join(s for s in SPLITS if s in splits)}."
        if split is None and splits and notice not in self.notices:
            self.notices.append(notice)

    def add(
        self, records: Iterable[Record], path: Path, split: str | None, fraction: Callable[[], float | None]
    ) -> tuple[set[str], list[Problem]]:
        """Returns the splits that got rows, and the first rejections."""
        splits: set[str] = set()
        rejections: list[Problem] = []
        default = split_in_name(path)
        unread = iter(records)
        while chunk := list(islice(unread, CHUNK)):
            self.reporter.check()
            rows = [record for record in chunk if type(record) is Row]
            problems = [record for record in chunk if type(record) is Problem]
            for row in rows:
                row.split = split or row.split or default
                row.label = self.spellings.of(row.label)
                if row.gold:
                    row.gold = tuple(map(self.spellings.of, row.gold))
                    self.gold_labels.update(row.gold)
                self.arity = self.arity or len(row.mentions)
                if len(row.mentions) != self.arity:
                    cause = f"this row has {len(row.mentions)} entities, and the project's others have {self.arity}"
                    raise FileError(path, f"{cause}. Keep the two kinds in separate projects", row.line)
            self.writer.add_documents([record for record in chunk if type(record) is Document])
            self.writer.add_rows(rows)
            self.writer.add_problems(problems)
            self.labels.update(row.label for row in rows)
            if len(self.labels) > MOST_RELATIONS:
                raise FileError(path, f"it has over {MOST_RELATIONS:,} relations. Check which column is the relation")
            splits.update(row.split or "" for row in rows)
            self.guessed += sum(row.guessed for row in rows)
            rejected = [problem for problem in problems if not problem.kept]
            self.rejected += len(rejected)
            rejections = rejections or rejected
            self.problems = sorted(self.problems + problems, key=lambda p: p.kept)[:REPORTED_PROBLEMS]
            self.reporter.progress("Importing", fraction())
        self.splits |= splits
        return splits, rejections

    def finish(self, listed: list[str], negatives: list[str] | None, renames: Mapping[str, str]) -> ImportResult:
        self.reporter.progress("Counting bags and leaks")
        before = self.writer.before
        listed = list(dict.fromkeys([*map(self.spellings.of, listed), *before.listed]))
        negatives = negatives and list(map(self.spellings.of, negatives))
        labels = {*self.labels, *self.gold_labels, *listed}
        if negatives is None:  # a label that the project has as a relation stays one
            usual = negatives_among([*labels, *before.negatives])
            negatives = [*before.negatives, *(name for name in usual if name == NA or name not in before.relations)]
        elif absent := [name for name in negatives if name not in (NA, *labels, *before.relations, *before.negatives)]:
            raise BagwiseError(
                f"No row has the label {absent[0]!r}, which was given as no relation. Nothing was imported."
            )
        else:
            negatives = [*(name for name in before.negatives if name not in labels), *negatives]
        added = self.writer.finish(listed, list(dict.fromkeys(negatives)), renames)
        self.reporter.check()
        notices = self.notices + self._findings(added)
        return ImportResult(
            rows=self.labels.total(),
            sentences=added.sentences,
            bags=added.bags,
            rejected=self.rejected,
            problems=self.problems,
            notices=notices,
        )

    def _findings(self, added: Added) -> list[str]:
        summary = added.summary
        notices = [
            f"The label {name!r} ({counted(self.labels[name], 'row')}) is read as no relation."
            for name in summary.negatives
            if name != NA and self.labels[name]
        ]
        notices += [
            f"The relation list lacks {name!r}, the label of {counted(count, 'row')}. It was added as a relation."
            for name, count in self.labels.items()
            if summary.listed and name not in summary.listed and name not in (*summary.negatives, *summary.renames)
        ]
        notices += [
            f"The label {name!r} is read as {new!r}, which it was renamed to."
            for name, new in summary.renames.items()
            if self.labels[name]
        ]
        if self.guessed:
            notices.append(
                f"In {counted(self.guessed, 'row')} an entity has no offsets and occurs more than once. "
                "The two occurrences closest to each other were taken, and Review marks these sentences."
            )
        spellings: dict[str, list[str]] = {}
        for name in summary.relations:
            spellings.setdefault(name.casefold(), []).append(name)
        notices += [
            f"{' and '.join(map(repr, names))} differ only in letter case, and are separate relations."
            for names in spellings.values()
            if len(names) > 1
        ]
        if added.repeated_rows:
            notices.append(f"{added.repeated_rows:,} rows were already in the project and were not added again.")
        if summary.leaks:
            notices.append(f"{summary.leaks:,} entity pairs are in more than one split. `bagwise info` lists them.")
        if summary.reversed_leaks:
            notices.append(
                f"{summary.reversed_leaks:,} pairs of dev or test are in another split with head and tail exchanged. "
                "Training and held-out figures take both directions as one pair."
            )
        return notices
