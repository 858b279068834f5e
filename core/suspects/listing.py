"""Suspects as a list, for the command line and Python: the queue's, or one run's."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from core.domain.records import NA, SPLITS, Row
from core.metrics.noise import Status
from core.metrics.ranked import ranking
from core.runs.opinions import opinion
from core.store.outputs import rows_of
from core.store.project import Project
from core.store.runs import Run
from core.suspects import audit
from core.suspects.beliefs import Beliefs
from core.suspects.explaining import nearest, reasons

COMPARED_LINES = 500
"""So many lines are compared with the judged sentences."""


class Suspect(Struct, frozen=True):
    id: str | int
    label: str
    score: float
    suggestion: str | None
    confidence: float
    flag: str
    reason: str
    split: str
    head: str
    tail: str
    text: str
    detector: str | None = None
    generated: str | None = None
    """DCRE's generated label."""
    sure: bool = False
    reversed: bool = False
    """Whether the suggestion is that the label holds from tail to head."""
    similar: list[dict[str, str | bool]] = []
    audit: str | None = None


class _Named(NamedTuple):
    item: int
    id: str | int
    row: Row

    @property
    def about(self) -> tuple[str, str, str, str]:
        return self.row.split or "", self.row.mentions[0].name, self.row.mentions[1].name, self.row.text


def _named(project: Project, items: Iterable[int], sentences: np.ndarray, owners: np.ndarray) -> Iterator[_Named]:
    """Each item with its id and its row of the file. A sentence in several splits comes once."""
    ambiguous, listed, items = project.corpus.ambiguous_own_ids(), set(), iter(items)
    while part := list(islice(items, 500)):
        found = sentences[owners[part]]
        stored = {id_: (key, rows) for id_, key, rows in project.corpus.rows(sentences=found["id"].tolist())}
        for item, id_, first in zip(part, found["id"].tolist(), found["first_item"].tolist()):
            key, rows = stored[id_]
            label = sorted({row.label for row in rows})[item - first]
            if (key, label) not in listed:
                listed.add((key, label))
                row = next(row for row in rows if row.label == label)
                yield _Named(
                    item, key if row.own_id is None or str(row.own_id).strip() in ambiguous else row.own_id, row
                )


def _dcre_fields(run: Run | None, sentence: int, place: int) -> tuple[str | None, str | None]:
    if not run or not run.is_dcre or (row := rows_of(run.outputs.sentences, [sentence])[0]) < 0:
        return None, None
    entry = run.outputs.sentences[row]
    status = Status(run.outputs.items["status"][entry["first_item"] + min(place, entry["items"] - 1)])
    generated = run.relations[entry["suggestion"]] if entry["suggestion"] >= 0 else None
    return status.name.lower() if status else None, generated


def run_suspects(project: Project, run: Run, split: str | None) -> Iterator[Suspect]:
    """By the run's own suspicion, with its own suggestions."""
    outputs, owners = run.outputs, run.outputs.items["sentence"]
    wanted = ~project.standing.decided()[outputs.sentences["id"]]
    if split:
        wanted &= outputs.bags["split"][outputs.sentences["bag"]] == SPLITS.index(split)
    order = np.flatnonzero(wanted[owners])
    for line in _named(project, order[ranking(outputs.items["suspicion"][order])].tolist(), outputs.sentences, owners):
        entry = outputs.sentences[owners[line.item]]
        found, place = opinion(run, owners[line.item]), line.item - int(entry["first_item"])
        finding = found.findings[place]
        verdict = finding.suspicion, found.suggestion, found.confidence, finding.flag.name.lower(), finding.reason
        yield Suspect(line.id, line.row.label, *verdict, *line.about, *_dcre_fields(run, int(entry["id"]), place))


def queue_suspects(
    project: Project, beliefs: Beliefs, run: Run | None, split: str | None, audited: bool
) -> Iterator[Suspect]:
    signals, scope = beliefs.signals, split or audit.ALL
    sentences, owners = signals.sentences, signals.items["sentence"]
    wanted = signals.open_rows(~project.standing.decided(), split)
    order, checks = np.flatnonzero(wanted[owners]), set()
    order = order[ranking(beliefs.wrong[order])]

    def mixed() -> Iterator[int]:
        random, since = audit.shuffled(wanted).tolist(), beliefs.notes.progress[scope].since_audit
        for row, is_check in audit.with_audits(owners[order].tolist(), random, since):
            checks.update([row] * is_check)
            yield from sorted(signals.items_of(row), key=lambda item: -beliefs.wrong[item])

    for number, line in enumerate(
        _named(project, mixed() if audited and len(order) else order.tolist(), sentences, owners)
    ):
        row, label, wrong = int(owners[line.item]), line.row.label, float(beliefs.wrong[line.item])
        proposal, alike = beliefs.proposal(row), nearest(beliefs, line.item) if number < COMPARED_LINES else []
        labels, is_checked = proposal.choice.labels or (NA,), signals.checked[signals.items["label"][line.item]]
        texts = project.corpus.sentences(each.sentence for each in alike[:3]) if alike else {}
        yield Suspect(
            line.id,
            label,
            wrong,
            label if label in labels else labels[0],
            proposal.confidence,
            "unchecked" if not is_checked else "suspect" if wrong >= 0.5 else "clean",
            " ".join(reasons(beliefs, line.item, line.row, alike)),
            *line.about,
            *_dcre_fields(run, int(sentences["id"][row]), line.item - signals.items_of(row).start),
            sure=proposal.is_sure,
            reversed=proposal.choice.verdict == "reversed",
            similar=[{"text": texts[each.sentence].text, "wrong": each.wrong} for each in alike[:3]],
            audit=scope if row in checks else None,
        )
