"""Working as a team: packets, merging, agreement and adjudication."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from core.api.common import Location, several
from core.domain.paths import typed_path
from core.domain.records import Choice
from core.domain.text import marked
from core.events import Listener, Notice, Reporter
from core.formats.delivery import Delivery
from core.formats.grid import deliver_grids
from core.review.deciding import DecideResult, decide_from_file
from core.review.queue import Filter
from core.store.consensus import choices_by_name
from core.store.project import Project
from core.team import merging, packets
from core.team.agreement import TeamReport, grids, team_report
from core.team.clashes import clashes
from core.team.merging import Merged
from core.team.packets import Cut, Written


class Dispute(Struct, frozen=True):
    id: str
    text: str
    distant: tuple[str, ...]
    choices: dict[str, Choice]


def packet(
    project: Location,
    out: Location,
    annotators: str | Sequence[str],
    *,
    size: int | None = None,
    overlap: float = 0.2,
    suspects: bool = False,
    split: str | None = None,
    label: str | None = None,
    search: str = "",
    runs: Sequence[str] = (),
    top: int = 300,
    seed: int = 0,
) -> list[Written]:
    """Cut a packet for each annotator: of random sentences, the top `suspects`, or the `runs`' top facts."""
    wanted = Filter("suspects" if suspects else "all", split, label, search)
    cut = Cut(several(annotators), size, overlap, wanted, several(runs), top, seed)
    with Project(project) as opened:
        return packets.cut_packets(opened, typed_path(out), cut)


def unpack(packet: Location) -> str:
    """Open a packet as a small project beside it, and return that folder."""
    return str(packets.unpack(typed_path(packet)))


def pack(project: Location) -> str:
    """Put an opened packet's decisions back into its file, and return that."""
    with Project(project) as opened:
        return str(packets.repack(opened))


def merge(project: Location, sources: Location | Iterable[Location]) -> Merged:
    """Add the decisions and verdicts of packets, or of whole copies of the project."""
    with Project(project) as opened:
        return merging.merge(opened, list(map(typed_path, several(sources))))


def agreement(project: Location, *, export: Location | None = None, force: bool = False) -> TeamReport:
    """Agreement on sentences and on facts. `export` names a folder for the tables, as CSV and LaTeX."""
    with Project(project) as opened:
        report = team_report(opened)
        if export:
            with Delivery(opened, force) as delivery:
                deliver_grids(grids(report, None), typed_path(export), delivery)
    return report


def adjudicate(
    project: Location, file: Location | None = None, *, annotator: str | None = None, listener: Listener | None = None
) -> list[Dispute] | DecideResult:
    """The sentences that annotators disagree on; or, given a file of decisions, settle those that it names."""
    with Project(project, annotator=annotator) as opened:
        if file:
            return decide_from_file(opened, typed_path(file), blind=False, adjudicate=True)
        for clash in clashes(opened):
            Reporter(listener).send(Notice(clash))
        disputes = opened.decisions.disputes()
        found = {each.key: each for each in opened.corpus.with_keys(disputes)}
        return [Dispute(key, marked(each), each.labels, choices_by_name(disputes[key])) for key, each in found.items()]
