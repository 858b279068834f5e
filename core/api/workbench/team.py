"""Working as a team: who you are, packets out and back, and how far everyone agrees."""

from collections.abc import Sequence
from pathlib import Path

from core.config.preferences import change_preferences
from core.formats.grid import Grid
from core.review.queue import Filter
from core.store.entries import tidy_name
from core.store.project import Project
from core.team import packets
from core.team.merging import Merged, merge
from core.team.packet_file import SUFFIX as PACKET_SUFFIX
from core.team.packets import Cut, Written
lazy from core.team import agreement
lazy from core.team.agreement import TeamReport
lazy from core.team.clashes import clashes

__all__ = [
    "PACKET_SUFFIX",
    "Cut",
    "Merged",
    "TeamReport",
    "Written",
    "agreement_report",
    "agreement_tables",
    "cut_packets",
    "list_clashes",
    "merge_work",
    "save_packet",
    "sentences_to_deal",
    "work_as",
]


def work_as(project: Project, typed_name: str) -> bool:
    """Save decisions under this name from now on, in other projects too. Returns whether it is another name."""
    name = tidy_name(typed_name)
    if not name or name == project.annotator:
        return False
    project.annotator = name
    change_preferences(annotator=name)
    return True


def sentences_to_deal(suspects: bool, split: str | None, label: str | None = None, search: str = "") -> Filter:
    """The queue that a cut takes its sentences from: the top suspects, or any."""
    return Filter("suspects" if suspects else "all", split, label, search)


def cut_packets(project: Project, folder: Path, cut: Cut) -> list[Written]:
    """Write a packet of work for each annotator."""
    return packets.cut_packets(project, folder, cut)


def save_packet(project: Project) -> Path:
    """Put an opened packet's decisions back into its file, and return that."""
    return packets.repack(project)


def merge_work(project: Project, sources: Sequence[Path]) -> Merged:
    """Add the decisions and verdicts of packets, or of whole copies of the project."""
    return merge(project, sources)


def list_clashes(project: Project) -> list[str]:
    """A message for each thing that was done in two ways, in copies that have since been merged."""
    return clashes(project)


def agreement_report(project: Project) -> TeamReport:
    return agreement.team_report(project)


def agreement_tables(report: TeamReport, most_pairs: int | None = None) -> dict[str, Grid]:
    """By title. `most_pairs` limits the table of pairs of annotators."""
    return agreement.grids(report, most_pairs)
