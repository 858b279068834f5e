"""The commands for the corpus: in, out, counted and edited."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated
lazy from tempfile import TemporaryDirectory

lazy from msgspec import convert

from core.api.commands import Group, Option, command
from core.api.common import LISTED, current_run, several
from core.api.parameters import Annotator, Force, Labels, Location, ProjectFolder, Split, format_names
lazy from core.api import wording
lazy from core.api.results import Info, Spans
lazy from core.api.workbench.corpus import orphaned_work
lazy from core.api.workbench.exporting import write_new_facts
lazy from core.api.workbench.jobs import parse_job
lazy from core.api.workbench.relations import (
    add_relation,
    list_relations,
    merge_relation,
    rename_relation,
    restore_relation,
)
lazy from core.config.bundled import copy_sample
lazy from core.config.parser_model import is_installed, parser_model
lazy from core.corpus import editing, exporting, importing
lazy from core.corpus.editing import Relation
lazy from core.corpus.exporting import ExportResult
lazy from core.corpus.importing import ImportResult, Options, Source
lazy from core.corpus.labelling import Labelled, Labelling
lazy from core.corpus.orphans import Orphan
lazy from core.domain.errors import BagwiseError
lazy from core.domain.labels import spoken
lazy from core.domain.paths import typed_path
lazy from core.domain.plurals import counted
lazy from core.domain.records import SPLITS
lazy from core.domain.text import bracketed, marked
lazy from core.events import Listener, Reporter
lazy from core.formats.grid import Grid
lazy from core.jobs.running import failed_runs, run_job
lazy from core.jobs.specs import FetchParserJob, LabelJob, ParseJob
lazy from core.review.deciding import Named
lazy from core.runs.opinions import reviewable
lazy from core.store.project import Project, new_or_kept

type Span = Annotated[Sequence[int] | None, Option("START END", "in characters; widened to whole tokens")]
type ShareOfPairs = Annotated[float, Option("SHARE", "of the entity pairs")]


def _import_lines(result: ImportResult) -> Iterator[str]:
    yield wording.import_summary(result)
    yield from _orphan_lines(result.orphans)


def _import_remarks(result: ImportResult) -> Iterator[str]:
    rejected = [problem for problem in result.problems if not problem.kept]
    kept = [problem for problem in result.problems if problem.kept]
    for problem in rejected:
        yield str(problem)
    for problem in kept[:LISTED]:
        yield f"{problem} (not rejected)"
    if result.rejected > len(rejected) or len(kept) > LISTED:
        yield "There are more such lines; the Data workspace lists them."


@command(
    Group.DATA,
    name="import",
    lines=_import_lines,
    remarks=_import_remarks,
    fields="`rows`, `sentences`, `bags`, `rejected`",
    manual="formats.md#corpora",
)
def import_files(
    project: ProjectFolder,
    files: Annotated[Location | Iterable[Location], Option("FILE", "files or folders, in any corpus format")],
    *,
    split: Annotated[
        str | None, Option(help="default: each row's own, else the one in the file's name, else train", choices=SPLITS)
    ] = None,
    relations: Annotated[Location | None, Option("FILE", "a rel2id.json or relation2id.txt")] = None,
    columns: Annotated[Mapping[str, str | int] | None, Option("ROLE=COLUMN", "such as sentence=Text head=2")] = None,
    no_relation: Annotated[
        Iterable[str] | None, Option("LABEL", "the labels that mean no relation (default: the usual ones)")
    ] = None,
    replace: Annotated[
        bool, Option(help="take the place of the splits that these files fill; keeps decisions")
    ] = False,
    listener: Listener | None = None,
) -> ImportResult:
    """Import corpus files, creating the project if need be.

    It is one transaction. `columns` names a table's columns by role, and `no_relation` the labels that mean none. With
    `replace`, the files take the place of the splits that they fill.
    """
    column_of_role = {role.lower(): str(column) for role, column in (columns or {}).items()}
    sources = [Source(str(typed_path(file)), split, column_of_role) for file in several(files)]
    relations_file = str(typed_path(relations)) if relations else None
    negative_labels = None if no_relation is None else several(no_relation)
    options = Options(relations_file, negative_labels, replace)
    return importing.import_files(typed_path(project), sources, options, Reporter(listener))


def _label_lines(result: Labelled) -> Iterator[str]:
    for row in result.examples:
        yield f"  {spoken(row.label)}: {bracketed(row.text, row.mentions)}"
    for name, count in result.rows.items():
        yield f"  {count:9,}  {spoken(name)}"
    yield wording.labelling_summary(result)


@command(
    Group.DATA,
    lines=_label_lines,
    fields="`read`, `found_facts`, `rows`, `pairs`",
    manual="data.md#labelling-text-from-facts",
)
def label(
    project: ProjectFolder,
    facts: Annotated[
        Location, Option("FACTS", "a table of head, relation, tail; optionally their ids, aliases and types")
    ],
    text: Annotated[Location, Option("TEXT", "a folder of .txt files, or one file")],
    *,
    entities: Annotated[Location | None, Option("FILE", "a table of id or name, with aliases or type")] = None,
    preview: Annotated[bool, Option(help="show what the start of the text would give, and change nothing")] = False,
    na_ratio: Annotated[float, Option("X", "NA pairs for each pair with a fact")] = 2.0,
    dev: ShareOfPairs = 0.1,
    test: ShareOfPairs = 0.1,
    ignore_case: bool = False,
    language: Annotated[str, Option("CODE", "for spaCy's tokeniser")] = "en",
    seed: Annotated[int, Option("N")] = 0,
    listener: Listener | None = None,
) -> Labelled:
    """Build a corpus from a table of facts and a folder of text."""
    request = Labelling(
        facts=str(typed_path(facts)),
        text=str(typed_path(text)),
        entities=str(typed_path(entities)) if entities else None,
        na_ratio=na_ratio,
        dev=dev,
        test=test,
        ignore_case=ignore_case,
        language=language,
        seed=seed,
    )
    request.files()  # refuse missing text before a project is made
    with TemporaryDirectory() as scratch:
        folder = typed_path(scratch if preview else project).resolve()
        with new_or_kept(folder):
            return convert(run_job(folder, LabelJob(request, preview), listener), Labelled)


def _info_lines(info: Info) -> Iterator[str]:
    yield f"{counted(info.sentences, 'sentence')} in {counted(info.bags, 'bag')}; {info.rejected:,} rejected"
    for split, size in info.splits.items():
        yield f"  {split}: {counted(size.sentences, 'sentence')}, {counted(size.bags, 'bag')}"
    yield counted(info.relations, "relation")
    for name, counts in info.relation_counts.items():
        if counts:
            yield f"  {sum(counts.values()):9,}  {name}"
    yield f"{counted(info.decisions, 'decision')}: {wording.outcomes(info.outcomes)} · {info.outcomes.unsure:,} unsure"
    yield counted(info.runs, "run")
    for name, status in info.run_status.items():
        yield f"  {name}: {status}"
    if info.leaks:
        yield f"{info.leaks:,} entity pairs are in more than one split"
        for leak in info.leaked_pairs[:LISTED]:
            yield f"  {' → '.join(leak.names)}: {', '.join(leak.splits)}"
        if info.leaks > LISTED:
            yield "  and more; --json lists up to 1,000"


@command(Group.DATA, lines=_info_lines, fields="`sentences`, `bags`, `relations`, `decisions`, `runs`")
def info(project: ProjectFolder) -> Info:
    """Count sentences, bags, relations, decisions and runs, and list leaks."""
    with Project(project) as opened:
        summary = opened.corpus.summary()
        tally = opened.standing.tally()
        runs = opened.runs.all()
        relation_counts = {name: summary.relations.get(name, {}) for name in opened.relations()}
        run_status = {failure.name: "failed" for failure in failed_runs(opened.folder)}
        run_status |= dict.fromkeys(opened.runs.names(), "damaged")  # unless it could be read
        run_status |= {run.name: run.info.status for run in runs}
        return Info(
            sentences=summary.sentences,
            bags=summary.bags,
            relations=len(relation_counts),
            decisions=tally.total,
            runs=len(runs),
            splits=summary.splits,
            relation_counts=relation_counts,
            outcomes=tally,
            run_status=run_status,
            rejected=summary.rejected,
            leaks=summary.leaks,
            leaked_pairs=opened.corpus.leaks(1000),
        )


def _relation_lines(relations: list[Relation]) -> Iterator[str]:
    rows = [
        (each.name, each.sentences, ", ".join(each.earlier_names), " ".join(each.guideline.split()))
        for each in relations
    ]
    yield Grid("Relations", ("Name", "Sentences", "Earlier names", "Guideline"), rows).text()


@command(
    Group.DATA, lines=_relation_lines, fields="A line each: `name`, `sentences`, `guideline`", manual="data.md#editing"
)
def relations(
    project: ProjectFolder,
    *,
    add: Annotated[str | None, Option("NAME")] = None,
    rename: Annotated[Sequence[str] | None, Option("OLD NEW")] = None,
    merge: Annotated[Sequence[str] | None, Option("OLD INTO", "INTO may be NA")] = None,
    restore: Annotated[str | None, Option("OLD", "take back a rename or a merge, or a reading as no relation")] = None,
    describe: Annotated[Sequence[str] | None, Option("NAME TEXT")] = None,
) -> list[Relation]:
    """List, add, rename, merge or describe relations.

    Returns them after any change. `rename` and `merge` take two names, and `describe` a name and a text.
    """
    if any(given is not None and len(several(given)) != 2 for given in (rename, merge, describe)):
        raise BagwiseError("Renaming and merging take two names, and describing takes a name and a text.")
    with Project(project) as opened:
        if add is not None:
            add_relation(opened, add)
        if rename:
            rename_relation(opened, *rename)
        if merge:
            merge_relation(opened, *merge)
        if restore is not None:
            restore_relation(opened, restore)
        if describe:
            editing.describe_relation(opened, *describe)
        return list_relations(opened)


def _span_lines(result: Spans) -> Iterator[str]:
    ranges = " ".join(f"{start}–{end}" for start, end in result.spans)
    yield f"{result.text}  {ranges}"


@command(Group.DATA, lines=_span_lines, fields="`text`, `spans`")
def span(
    project: ProjectFolder,
    id: Annotated[str | int, Option("ID")],
    *,
    head: Span = None,
    tail: Span = None,
    third: Span = None,
    annotator: Annotator = None,
) -> Spans:
    """Show or correct the spans of a sentence's entities.

    A span is a start and an end, in characters.
    """
    with Project(project, annotator=annotator) as opened:
        sentence = Named(opened, {str(id)})[str(id)]
        moved = {role: (ends[0], ends[1]) for role, ends in enumerate((head, tail, third)) if ends}
        if moved:
            sentence = editing.correct_spans(opened, sentence, moved)
        return Spans(marked(sentence), [(mention.start, mention.end) for mention in sentence.mentions])


def _orphan_lines(orphans: Iterable[Orphan]) -> Iterator[str]:
    for orphan in orphans:
        yield f"{orphan.id}  {orphan.text}"
        yield from wording.choice_lines(orphan.choices)
        for work in orphan.other:
            yield f"    {work}"


@command(Group.DATA, lines=_orphan_lines, fields="A line each: `id`, `text`, `choices`, `other`")
def orphans(project: ProjectFolder) -> list[Orphan]:
    """List the work whose sentence or pair is no longer in the corpus."""
    with Project(project) as opened:
        return orphaned_work(opened)


@command(
    Group.DATA,
    lines=lambda count: [f"{counted(count, 'sentence has', 'sentences have')} a tree from the parser."],
    json=lambda count: {"parsed": count},
    fields="`parsed`",
)
def parse(
    project: ProjectFolder,
    *,
    fetch: Annotated[bool, Option(help="download the spaCy model if it is missing")] = False,
    listener: Listener | None = None,
) -> int:
    """Make a dependency tree for every sentence that has none.

    Returns how many sentences the parser has done in all.
    """
    with Project(project) as opened:
        model = parser_model()
        if fetch and not is_installed(model):
            run_job(opened.folder, FetchParserJob(), listener)
            job = ParseJob(model, everything=True)  # this process may not see the new package yet
        else:
            job = parse_job()
        run_job(opened.folder, job, listener)
        return opened.parses.count()


def _export_lines(result: ExportResult) -> Iterator[str]:
    yield f"Wrote {counted(result.sentences, 'sentence')} in {counted(result.rows, 'row')}: {', '.join(result.files)}"


@command(Group.DATA, lines=_export_lines, fields="`sentences`", manual="formats.md#export")
def export(
    project: ProjectFolder,
    out: Annotated[Location, Option("OUT", "a file, or a folder for one file a split")],
    *,
    split: Split = None,
    format: Annotated[str | None, Option("F", "default: opennre", registered=format_names)] = None,
    labels: Labels = "corrected",
    run: Annotated[str | None, Option("RUN", "add this run's attention, flag and suggestion to each line")] = None,
    force: Force = False,
    listener: Listener | None = None,
) -> ExportResult:
    """Write the corpus for another tool.

    Its `rel2id.json` goes with it. With `run`, each line also gets that run's view of it.
    """
    path = typed_path(out)
    writer = exporting.writer_of(format, path)
    with Project(project) as opened:
        applied = reviewable(current_run(opened, run, listener)) if run else None
        return exporting.export(opened, path, writer, split, labels, applied, Reporter(listener), force)


@command(
    Group.DATA,
    lines=lambda count: [f"New facts written: {count:,}."],
    json=lambda count: {"facts": count},
    fields="`facts`",
    manual="data.md#new-facts",
)
def facts(
    project: ProjectFolder,
    out: Annotated[Location, Option("OUT", "a .csv, .tsv or .jsonl file")],
    *,
    force: Force = False,
) -> int:
    """Write the confirmed facts that the knowledge base lacks.

    Returns how many.
    """
    with Project(project) as opened:
        return write_new_facts(opened, typed_path(out), force)


@command(Group.DATA, lines=list, fields="A line for each path")
def example(folder: Annotated[Location, Option("FOLDER")]) -> list[str]:
    """Copy the sample's files into a folder, to try commands on.

    Returns their paths.
    """
    return [str(path) for path in copy_sample(typed_path(folder))]
