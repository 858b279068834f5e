"""The commands for working as a team: packets, merging, agreement and adjudication."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated

from core.api.commands import Group, Option, command
from core.api.common import several
from core.api.parameters import Annotator, Force, Location, PoolDepth, ProjectFolder, Split
lazy from core.api import wording
lazy from core.api.results import Dispute
lazy from core.api.workbench.exporting import write_tables
lazy from core.api.workbench.team import (
    agreement_report,
    agreement_tables,
    cut_packets,
    list_clashes,
    merge_work,
    save_packet,
    sentences_to_deal,
)
lazy from core.domain.paths import typed_path
lazy from core.domain.text import marked
lazy from core.events import Listener, Notice, Reporter
lazy from core.review.deciding import DecideResult, decide_from_file
lazy from core.store.consensus import choices_by_name
lazy from core.store.project import Project
lazy from core.team import packets
lazy from core.team.agreement import TeamReport, grids
lazy from core.team.dealing import Cut
lazy from core.team.merging import Merged
lazy from core.team.packets import Written


@command(
    Group.TEAMS,
    lines=lambda written: [wording.packet_summary(each) for each in written],
    fields="A line each: `file`, `items`, `shared`",
    manual="team.md",
)
def packet(
    project: ProjectFolder,
    out: Annotated[Location, Option("OUT", "a folder, or for one annotator a .bagwise file")],
    annotators: Annotated[str | Sequence[str], Option("NAME", flag="--for")],
    *,
    size: Annotated[int | None, Option("N", "items in all (default: every open one)")] = None,
    overlap: Annotated[float, Option("SHARE", "judged by more than one")] = 0.2,
    suspects: Annotated[bool, Option(help="take the top of the queue, and not a random sample")] = False,
    split: Split = None,
    label: Annotated[str | None, Option("RELATION")] = None,
    search: Annotated[str, Option("WORDS")] = "",
    runs: Annotated[Sequence[str], Option("RUN", "judge these runs' top facts, in place of sentences")] = (),
    top: PoolDepth = 300,
    seed: Annotated[int, Option("N")] = 0,
) -> list[Written]:
    """Cut a file of work for each annotator.

    It holds random sentences, the top `suspects`, or the `runs`' top facts.
    """
    cut = Cut(
        annotators=several(annotators),
        size=size,
        overlap=overlap,
        filter=sentences_to_deal(suspects, split, label, search),
        runs=several(runs),
        top=top,
        seed=seed,
    )
    with Project(project) as opened:
        return cut_packets(opened, typed_path(out), cut)


@command(
    Group.TEAMS,
    lines=lambda folder: [folder],
    json=lambda folder: {"project": folder},
    fields="`project`",
    manual="team.md",
)
def unpack(packet: Annotated[Location, Option("PACKET")]) -> str:
    """Open a packet as a small project beside it.

    Returns that folder.
    """
    return str(packets.unpack(typed_path(packet)))


@command(
    Group.TEAMS, lines=lambda file: [file], json=lambda file: {"packet": file}, fields="`packet`", manual="team.md"
)
def pack(project: ProjectFolder) -> str:
    """Put an opened packet's decisions back into its file.

    Returns that file.
    """
    with Project(project) as opened:
        return str(save_packet(opened))


@command(
    Group.TEAMS,
    lines=lambda merged: [wording.merge_summary(merged)],
    fields="`added`, `decisions`, `sentences`, `shared`, `disputed`",
    manual="team.md",
)
def merge(
    project: ProjectFolder,
    sources: Annotated[Location | Iterable[Location], Option("SOURCE", "a packet, or a copy's folder")],
) -> Merged:
    """Add the decisions and verdicts of packets, or of copies of the project."""
    with Project(project) as opened:
        return merge_work(opened, [typed_path(source) for source in several(sources)])


@command(
    Group.TEAMS,
    lines=lambda report: [wording.tables_text(grids(report))],
    fields="`agreement`, `kappa`, `alpha`, `relations`, `facts`, `annotators`",
    manual="team.md",
)
def agreement(
    project: ProjectFolder,
    *,
    export: Annotated[Location | None, Option("FOLDER", "write the tables as CSV and LaTeX")] = None,
    force: Force = False,
) -> TeamReport:
    """Show how far the annotators agree, and each one's habits.

    It covers sentences and facts. `export` names a folder for the tables, as CSV and LaTeX.
    """
    with Project(project) as opened:
        report = agreement_report(opened)
        if export:
            write_tables(opened, agreement_tables(report), typed_path(export), force)
    return report


def _adjudication_lines(result: list[Dispute] | DecideResult) -> Iterator[str]:
    if not isinstance(result, list):
        yield wording.decided_summary(result)
        return
    for dispute in result:
        yield f"{dispute.id}  {dispute.text}"
        yield from wording.choice_lines(dispute.choices)


@command(Group.TEAMS, lines=_adjudication_lines, fields="A line each: `id`, `choices`; or `applied`", manual="team.md")
def adjudicate(
    project: ProjectFolder,
    file: Annotated[Location | None, Option("FILE", "decisions that settle them, as for `decide`")] = None,
    *,
    annotator: Annotator = None,
    listener: Listener | None = None,
) -> list[Dispute] | DecideResult:
    """List or settle the annotators' disagreements.

    Given a `file` of decisions, it settles the sentences that the file names.
    """
    with Project(project, annotator=annotator) as opened:
        if file:
            return decide_from_file(opened, typed_path(file), blind=False, adjudicate=True)
        for clash in list_clashes(opened):
            Reporter(listener).send(Notice(clash))
        disputes = opened.decisions.disputes()
        sentences = {sentence.key: sentence for sentence in opened.corpus.with_keys(disputes)}
        return [
            Dispute(key, marked(sentence), sentence.labels, choices_by_name(disputes[key]))
            for key, sentence in sentences.items()
        ]
