"""The corpus: in, out, counted and checked."""

from collections.abc import Iterable, Mapping, Sequence
from tempfile import TemporaryDirectory
from typing import Any

from msgspec import Struct, convert

from core.api.common import Location, current_run, several
from core.config.bundled import copy_sample
from core.config.parser_model import is_installed, missing_parser_message, parser_model
from core.corpus import editing, exporting, importing
from core.corpus.editing import Relation
from core.corpus.exporting import ExportResult
from core.corpus.importing import ImportResult, Options, Source
from core.corpus.labelling import Labelled, Labelling
from core.corpus.new_facts import write_facts
from core.corpus.orphans import Orphan, orphans_of
from core.domain.errors import BagwiseError
from core.domain.paths import typed_path
from core.domain.records import Tally
from core.domain.text import marked
from core.events import Listener, Reporter
from core.jobs.running import failed_runs, run_job
from core.jobs.specs import FetchParserJob, LabelJob, ParseJob
from core.review.deciding import Named
from core.runs.opinions import reviewable
from core.store import restoring
from core.store.backing_up import BackupState, back_up, set_backup_folder
from core.store.corpus import Leak, SplitSize
from core.store.project import Project, new_or_kept
from core.store.restoring import Restored
from core.store.runs import Labels


class Info(Struct, frozen=True):
    sentences: int
    bags: int
    relations: int
    decisions: int
    runs: int
    splits: dict[str, SplitSize]
    relation_counts: dict[str, dict[str, int]]
    outcomes: Tally
    run_status: dict[str, str]
    rejected: int
    leaks: int
    leaked_pairs: list[Leak]


class Spans(Struct, frozen=True):
    text: str
    spans: list[tuple[int, int]]


class CheckResult(Struct, frozen=True):
    ok: bool
    faults: list[str]


def import_files(
    project: Location,
    files: Location | Iterable[Location],
    *,
    split: str | None = None,
    relations: Location | None = None,
    columns: Mapping[str, str | int] | None = None,
    no_relation: Iterable[str] | None = None,
    replace: bool = False,
    listener: Listener | None = None,
) -> ImportResult:
    """Import corpus files in one transaction, creating the project if need be.

    `columns` names a table's columns by role, and `no_relation` the labels that mean none. With `replace`, the files
    take the place of the splits that they fill.
    """
    chosen = {role.lower(): str(column) for role, column in (columns or {}).items()}
    sources = [Source(str(typed_path(file)), split, chosen) for file in several(files)]
    options = Options(
        str(typed_path(relations)) if relations else None,
        None if no_relation is None else several(no_relation),
        replace,
    )
    return importing.import_files(typed_path(project), sources, options, Reporter(listener))


def label(
    project: Location,
    facts: Location,
    text: Location,
    *,
    entities: Location | None = None,
    preview: bool = False,
    listener: Listener | None = None,
    **options: Any,
) -> Labelled:
    """Build a corpus from a table of facts and a folder of text. Other keywords are those of `Labelling`."""
    entities = str(typed_path(entities)) if entities else None
    request = Labelling(str(typed_path(facts)), str(typed_path(text)), entities, **options)
    request.files()
    with TemporaryDirectory() as scratch, new_or_kept(folder := typed_path(scratch if preview else project).resolve()):
        return convert(run_job(folder, LabelJob(request, preview), listener), Labelled)


def facts(project: Location, out: Location, *, force: bool = False) -> int:
    """Write the facts that people confirmed and the knowledge base lacks. Returns how many."""
    with Project(project) as opened:
        return write_facts(opened, typed_path(out), force)


def relations(
    project: Location,
    *,
    add: str | None = None,
    rename: Sequence[str] | None = None,
    merge: Sequence[str] | None = None,
    restore: str | None = None,
    describe: Sequence[str] | None = None,
) -> list[Relation]:
    """The relations, after any change. `rename` and `merge` take two names, and `describe` a name and a text."""
    if any(given is not None and len(several(given)) != 2 for given in (rename, merge, describe)):
        raise BagwiseError("Renaming and merging take two names, and describing takes a name and a text.")
    with Project(project) as opened:
        if add is not None:
            editing.add_relation(opened, add)
        for names, is_merge in ((rename, False), (merge, True)):
            if names:
                editing.rename_relation(opened, names[0], names[1], is_merge)
        if restore is not None:
            editing.restore_relation(opened, restore)
        if describe:
            editing.describe_relation(opened, *describe)
        return editing.relations_of(opened)


def span(
    project: Location,
    id: str | int,
    *,
    head: Sequence[int] | None = None,
    tail: Sequence[int] | None = None,
    third: Sequence[int] | None = None,
    annotator: str | None = None,
) -> Spans:
    """A sentence's spans, after moving any that is given as a start and an end in characters."""
    with Project(project, annotator=annotator) as opened:
        sentence = Named(opened, {str(id)})[str(id)]
        if moved := {role: (each[0], each[1]) for role, each in enumerate((head, tail, third)) if each}:
            sentence = editing.correct_spans(opened, sentence, moved)
        return Spans(marked(sentence), [(mention.start, mention.end) for mention in sentence.mentions])


def orphans(project: Location) -> list[Orphan]:
    """The sentences and pairs that have work on them, and are no longer in the corpus."""
    with Project(project) as opened:
        return orphans_of(opened)


def info(project: Location) -> Info:
    """Counts of what the project holds."""
    with Project(project) as opened:
        summary, tally, runs = opened.corpus.summary(), opened.standing.tally(), opened.runs.all()
        relations = {name: summary.relations.get(name, {}) for name in opened.relations()}
        status = {failure.name: "failed" for failure in failed_runs(opened.folder)}
        status |= dict.fromkeys(opened.runs.names(), "damaged") | {run.name: run.info.status for run in runs}
        return Info(
            summary.sentences,
            summary.bags,
            len(relations),
            tally.total,
            len(runs),
            summary.splits,
            relations,
            tally,
            status,
            summary.rejected,
            summary.leaks,
            opened.corpus.leaks(1000),
        )


def export(
    project: Location,
    out: Location,
    *,
    split: str | None = None,
    format: str | None = None,
    labels: Labels = "corrected",
    run: str | None = None,
    force: bool = False,
    listener: Listener | None = None,
) -> ExportResult:
    """Write the corpus with its `rel2id.json`. With `run`, each line also gets that run's view of it."""
    kind = exporting.writer_of(format, typed_path(out))
    with Project(project) as opened:
        applied = reviewable(current_run(opened, run, listener)) if run else None
        return exporting.export(opened, typed_path(out), kind, split, labels, applied, Reporter(listener), force)


def parse(project: Location, *, fetch: bool = False, listener: Listener | None = None) -> int:
    """Parse every sentence that has no tree yet. Returns how many sentences the parser has done in all."""
    with Project(project) as opened:
        model = parser_model()
        if not is_installed(model):
            if not fetch:
                raise BagwiseError(missing_parser_message(model))
            run_job(opened.folder, FetchParserJob(), listener)
        run_job(opened.folder, ParseJob(model, everything=True), listener)
        return opened.parses.count()


def restore(project: Location, *, source: Location | None = None) -> Restored:
    """Repair a damaged project from its backups, and from whatever can still be read. `source` names another backup."""
    return restoring.restore(typed_path(project).resolve(), typed_path(source) if source else None)


def backup(project: Location, folder: Location | None = None, *, off: bool = False) -> BackupState:
    """Bring the backups up to date, after naming a second `folder` for all your projects, or turning that `off`."""
    if folder and off:
        raise BagwiseError("Name a folder or turn the second backup off, and not both.")
    with Project(project) as opened:
        if folder or off:
            set_backup_folder(opened, typed_path(folder) if folder else None)
        return back_up(opened)


def example(folder: Location) -> list[str]:
    """Copy the sample's files into a folder, to try commands on. Returns their paths."""
    return list(map(str, copy_sample(typed_path(folder))))


def check(project: Location) -> CheckResult:
    """Check the stores and every run's files. It catches up a backup that lags, and upgrades nothing."""
    try:
        with Project(project, upgrade=False) as opened:
            faults = opened.faults()
    except BagwiseError as error:
        faults = [str(error)]
    return CheckResult(not faults, faults)
