"""Suspects as a list, for the command line and Python: the queue's, or one run's."""

from collections.abc import Iterable, Iterator
from itertools import batched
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
from core.suspects.explaining import Neighbour, nearest, reasons
from core.suspects.order import ranked_rows

COMPARED_LINES = 500
"""So many lines are compared with the judged sentences."""
SIMILAR_SHOWN = 3
FETCHED_AT_ONCE = 500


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


class _Line(NamedTuple):
    item: int
    id: str | int
    row: Row
    """Of the imported file."""


def run_suspects(project: Project, run: Run, split: str | None) -> Iterator[Suspect]:
    """By the run's own suspicion, with its own suggestions."""
    outputs = run.outputs
    owners = outputs.items["sentence"]
    is_open = ~project.standing.decided()[outputs.sentences["id"]]
    if split:
        is_open &= outputs.bags["split"][outputs.sentences["bag"]] == SPLITS.index(split)
    items = _ranked_items(outputs.items["suspicion"], is_open[owners])
    for line in _lines(project, items, outputs.sentences, owners):
        sentence = outputs.sentences[owners[line.item]]
        place = line.item - int(sentence["first_item"])
        of_run = opinion(run, owners[line.item])
        finding = of_run.findings[place]
        detector, generated = _dcre_fields(run, int(sentence["id"]), place)
        yield Suspect(
            id=line.id,
            label=line.row.label,
            score=finding.suspicion,
            suggestion=of_run.suggestion,
            confidence=of_run.confidence,
            flag=finding.flag.name.lower(),
            reason=finding.reason,
            split=line.row.split or "",
            head=line.row.mentions[0].name,
            tail=line.row.mentions[1].name,
            text=line.row.text,
            detector=detector,
            generated=generated,
        )


def queue_suspects(
    project: Project, beliefs: Beliefs, run: Run | None, split: str | None, audited: bool
) -> Iterator[Suspect]:
    """Each label has its own rank. With random checks, which are of whole sentences, a sentence's stay together."""
    signals = beliefs.signals
    owners = signals.items["sentence"]
    is_open = signals.open_rows(~project.standing.decided(), split)
    checks: set[int] = set()

    def items_with_checks() -> Iterator[int]:
        for row, is_check in ranked_rows(beliefs, is_open, split, checks="mixed"):
            if is_check:
                checks.add(row)
            yield from sorted(signals.items_of(row), key=lambda item: -beliefs.wrong[item])

    items = items_with_checks() if audited else _ranked_items(beliefs.wrong, is_open[owners])
    for number, line in enumerate(_lines(project, items, signals.sentences, owners)):
        row = int(owners[line.item])
        proposal = beliefs.proposal(row)
        proposed = proposal.choice.labels or (NA,)
        alike = nearest(beliefs, line.item) if number < COMPARED_LINES else []
        place = line.item - signals.items_of(row).start
        detector, generated = _dcre_fields(run, int(signals.sentences["id"][row]), place)
        yield Suspect(
            id=line.id,
            label=line.row.label,
            score=float(beliefs.wrong[line.item]),
            suggestion=line.row.label if line.row.label in proposed else proposed[0],
            confidence=proposal.confidence,
            flag=_flag(beliefs, line.item),
            reason=" ".join(reasons(beliefs, line.item, line.row, alike)),
            split=line.row.split or "",
            head=line.row.mentions[0].name,
            tail=line.row.mentions[1].name,
            text=line.row.text,
            detector=detector,
            generated=generated,
            sure=proposal.is_sure,
            reversed=proposal.choice.verdict == "reversed",
            similar=_similar(project, alike[:SIMILAR_SHOWN]),
            audit=(split or audit.ALL) if row in checks else None,
        )


def _ranked_items(scores: np.ndarray, is_open: np.ndarray) -> list[int]:
    items = np.flatnonzero(is_open)
    return items[ranking(scores[items])].tolist()


def _lines(project: Project, items: Iterable[int], sentences: np.ndarray, owners: np.ndarray) -> Iterator[_Line]:
    """Each item with its id and its row of the file. A sentence in several splits comes once."""
    ambiguous = project.corpus.ambiguous_own_ids()
    listed: set[tuple[str, str]] = set()
    for part in batched(items, FETCHED_AT_ONCE, strict=False):
        entries = sentences[owners[list(part)]]
        ids = entries["id"].tolist()
        stored = {id_: (key, rows) for id_, key, rows in project.corpus.rows(sentences=ids)}
        for item, id_, first_item in zip(part, ids, entries["first_item"].tolist()):
            key, rows = stored[id_]
            label = sorted({row.label for row in rows})[item - first_item]
            if (key, label) in listed:
                continue
            listed.add((key, label))
            row = next(row for row in rows if row.label == label)
            if row.own_id is None or str(row.own_id).strip() in ambiguous:
                yield _Line(item, key, row)
            else:
                yield _Line(item, row.own_id, row)


def _flag(beliefs: Beliefs, item: int) -> str:
    if not beliefs.signals.checked[beliefs.signals.items["label"][item]]:
        return "unchecked"
    return "suspect" if beliefs.wrong[item] >= 0.5 else "clean"


def _similar(project: Project, alike: list[Neighbour]) -> list[dict[str, str | bool]]:
    if not alike:
        return []
    sentences = project.corpus.sentences(each.sentence for each in alike)
    return [{"text": sentences[each.sentence].text, "wrong": each.wrong} for each in alike]


def _dcre_fields(run: Run | None, sentence_id: int, place: int) -> tuple[str | None, str | None]:
    """What DCRE's detector says of the sentence's label at this place, and the label that it generated."""
    if not run or not run.traits.objective.detects_noise:
        return None, None
    (row,) = rows_of(run.outputs.sentences, [sentence_id])
    if row < 0:
        return None, None
    sentence = run.outputs.sentences[row]
    item = sentence["first_item"] + min(place, sentence["items"] - 1)
    status = Status(run.outputs.items["status"][item])
    detector = status.name.lower() if status else None
    generated = run.relations[sentence["suggestion"]] if sentence["suggestion"] >= 0 else None
    return detector, generated
