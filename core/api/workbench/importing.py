"""Seeing how files are understood before they are imported, and describing the import."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from core.corpus import importing
from core.corpus.importing import ImportResult, Options, Source
from core.corpus.labelling import Labelled, Labelling
from core.domain.errors import BagwiseError
from core.domain.records import Problem, Row
from core.formats.columns import ENTITIES, PARTS, ROLES, UNITS, chosen_columns
from core.formats.corpora import docbin
from core.formats.corpus_file import CorpusFile
from core.formats.relation_list import negatives_among, read_descriptions, read_relations, split_relations
from core.formats.table import NeedsColumns, Sample
from core.jobs.specs import ImportJob

__all__ = [
    "ENTITIES",
    "PARTS",
    "ROLES",
    "UNITS",
    "ImportResult",
    "Labelled",
    "Labelling",
    "Preview",
    "Sample",
    "Staged",
    "columns_by_role",
    "import_job",
    "likely_negatives",
    "preview_files",
    "try_columns",
    "with_staged",
]

LOOKED_AT = 2000
"""Records of each file."""
BRAT_AS_FOLDERS = 4
"""So many brat files, or more, are listed by their folders."""
BRAT_LOOKED_AT = 30
"""Files of each such folder."""


class Staged(NamedTuple):
    """A file or folder that waits to be imported."""

    path: Path
    kind: str
    records: list[Row | Problem] | None
    """Its first records. None for a relation list."""
    sample: Sample | None = None
    """Set for a table."""
    columns: dict[str, str] | None = None

    @property
    def is_corpus(self) -> bool:
        return self.records is not None

    @property
    def needs_columns(self) -> bool:
        return bool(self.sample and not self.records)

    @property
    def may_name_splits(self) -> bool:
        """Whether its rows say which split they are in, or nothing is known of them."""
        return not self.records or any(isinstance(record, Row) and record.split for record in self.records)

    @property
    def usual_split(self) -> str | None:
        """None stands for each row's own."""
        return None if self.may_name_splits else importing.split_in_name(self.path)


class Preview(NamedTuple):
    staged: list[Staged]
    refusals: list[str]
    """A message for each file that is neither a corpus nor a relation list."""


def preview_files(paths: Iterable[Path], columns: dict[str, str]) -> Preview:
    """What each file is, and what each folder holds. `columns` names a table's columns by role."""
    files = importing.corpus_files([path.resolve() for path in paths])
    brat_files = [path for path in files if path.suffix == ".ann"]
    by_folder = brat_files if len(brat_files) >= BRAT_AS_FOLDERS else []
    preview = Preview(staged=[], refusals=[])
    for path in files:
        if path in by_folder:
            continue
        try:
            preview.staged.append(_stage(path, columns))
        except BagwiseError as refusal:
            preview.refusals.append(str(refusal))
    for folder in dict.fromkeys(path.parent for path in by_folder):
        preview.staged.append(_stage_brat_folder(folder, [path for path in by_folder if path.parent == folder]))
    return preview


def _stage(path: Path, columns: dict[str, str]) -> Staged:
    if path.suffix.lower() == docbin.SUFFIX:  # it would load spaCy, and so torch, into the window
        return Staged(path, "spaCy DocBin, which has no preview", records=[])
    try:
        file = CorpusFile(path, columns)
        records = importing.first_records(file, LOOKED_AT)
    except BagwiseError as refusal:
        try:
            relations = read_descriptions(path) or read_relations(path)
        except BagwiseError:
            if not isinstance(refusal, NeedsColumns):
                raise refusal from None
            kind = "✕ a table whose columns have to be named"
            return Staged(path, kind, records=[], sample=refusal.sample, columns=columns)
        return Staged(path, f"list of {len(relations)} relations", records=None)
    return Staged(path, file.format, records=records, sample=file.sample, columns=columns)


def _stage_brat_folder(folder: Path, files: list[Path]) -> Staged:
    records = [record for path in files[:BRAT_LOOKED_AT] for record in _stage(path, {}).records or ()]
    return Staged(folder, "a folder of brat files", records)


def with_staged(earlier: Sequence[Staged], later: Sequence[Staged]) -> list[Staged]:
    """Each corpus once, and one relation list: a later one takes the earlier one's place."""
    by_path = {(each.path if each.is_corpus else None): each for each in (*earlier, *later)}
    return list(by_path.values())


def likely_negatives(staged: Sequence[Staged]) -> list[str]:
    """The labels among the first records that would be read as no relation."""
    records = (record for each in staged for record in each.records or ())
    return list(negatives_among(record.label for record in records if isinstance(record, Row)))


def columns_by_role(sample: Sample, choices: Mapping[str, str]) -> dict[str, int]:
    """The column, counted from 0, that each role has by these choices or by its usual name."""
    return chosen_columns(sample.header, choices) or {}


def try_columns(path: Path, choices: dict[str, str], count: int) -> list[Row | Problem]:
    """A table's first records under these choices of columns. There are none until the choices suffice."""
    try:
        return importing.first_records(CorpusFile(path, choices), count)
    except BagwiseError:
        return []


def import_job(
    staged: Sequence[Staged], splits: Mapping[Path, str | None], negatives: str | None, replace: bool
) -> ImportJob:
    """`negatives` lists, as typed, the labels that mean no relation in place of the usual spellings."""
    sources = [Source(str(each.path), splits[each.path], each.columns or {}) for each in staged if each.is_corpus]
    options = Options(
        relations=next((str(each.path) for each in staged if not each.is_corpus), None),
        negatives=None if negatives is None else split_relations(negatives),
        replace=replace,
    )
    return ImportJob(sources, options)
