"""The blind sheet: facts out to a spreadsheet, and verdicts back."""

from functools import cache
from pathlib import Path
from typing import Any

from core.domain.accents import caseless
from core.domain.errors import BadRow, BagwiseError, FileError
from core.domain.text import marked
from core.evaluation.judging.pool import Fact, Pool
from core.formats.delivery import Delivery
from core.formats.grid import Grid, unguarded
from core.formats.record_file import RecordFile, at_line
from core.runs.predictions import PairIndex
from core.store.marks import RIGHT, UNSURE, WRONG, Key, Mark
from core.store.project import Project

CELL_LIMIT = 30_000
"""Excel cuts a cell at 32,767 characters."""

_WORDS = {
    **dict.fromkeys((RIGHT, "r", "correct", "yes", "y", "true", "1", "1.0"), RIGHT),
    **dict.fromkeys((WRONG, "w", "incorrect", "no", "n", "false", "0", "0.0"), WRONG),
    **dict.fromkeys((UNSURE, "u", "?", "maybe"), UNSURE),
}
_HEADERS = ["head", "tail", "relation", "sentences", "verdict", "guideline", "fact"]
_ALIASES = {"judgement": "verdict", "judgment": "verdict"}
_REQUIRED = [{"head", "tail", "relation", "verdict"}, {"fact", "relation", "verdict"}]


def _row(project: Project, fact: Fact, guidelines: dict[str, str]) -> tuple[str, ...]:
    ids = list(project.corpus.members(fact.bag))
    sentences = list(project.corpus.sentences(ids[:300]).values())
    lines: list[str] = []
    for number, sentence in enumerate(sentences, 1):
        lines.append(f"{number}. {marked(sentence)}")
        if sum(map(len, lines)) + len(lines) > CELL_LIMIT:
            lines.pop()
            break
    if len(lines) < len(ids):
        lines.append(f"(and {len(ids) - len(lines):,} more, which the Judge workspace shows)")
    head, *others = (mention.name for mention in sentences[0].mentions)
    tail = ", ".join(others)
    # Spreadsheets turn names such as "March 1" into dates, so the pair is also named by a sentence's key.
    return head, tail, fact.relation, "\n".join(lines), "", guidelines.get(fact.relation, ""), f"k{sentences[0].key}"


def each_verdict(said: list[Mark]) -> str:
    return "\n".join(f"{mark.annotator}: {mark.value}" for mark in said)


def write_sheet(project: Project, pool: Pool, path: Path, force: bool = False) -> int:
    with Delivery(project, force) as delivery:
        return deliver_sheet(project, pool, path, delivery)


def _check_earlier_sheet(project: Project, path: Path, delivery: Delivery) -> None:
    """Verdicts that are not imported are never written over. A sheet that gained only imported ones may be."""
    try:
        columns = {name for _, fields in RecordFile(path, _ALIASES, _REQUIRED) for name in fields}
    except BagwiseError:  # no sheet, and so like any other file
        return
    imported = {(key, mark.value) for key, said in project.verdicts.everyone().items() for mark in said}
    try:
        is_imported = read_sheet(project, path).items() <= imported
    except BagwiseError:
        is_imported = False
    if not is_imported:
        raise FileError(path, "it may hold verdicts that are not imported yet. Import them, or choose another name")
    if columns <= {*_HEADERS, "so_far"}:
        delivery.release(path)


def deliver_sheet(project: Project, pool: Pool, path: Path, delivery: Delivery) -> int:
    """Write the facts that are still to judge, and return how many. Nothing in it tells of run or rank."""
    everyone = project.verdicts.everyone()
    guidelines = project.decisions.guidelines()
    if path.suffix.lower() not in (".csv", ".tsv", ".txt", ""):
        raise FileError(path, "name the sheet something.csv or something.tsv")
    if path.is_file():
        _check_earlier_sheet(project, path, delivery)
    facts = [pool.facts[number] for number in pool.waiting(project, pool.marks(project.verdicts.all()))]
    rows = [_row(project, fact, guidelines) for fact in facts]
    headers = _HEADERS
    if pool.plan.order == "disputed":
        rows = [(*row, each_verdict(everyone[fact.key])) for row, fact in zip(rows, facts)]
        headers = [*headers, "so far"]
    Grid("", headers, rows).deliver(path, delivery)
    return len(rows)


def read_sheet(project: Project, path: Path) -> dict[Key, str]:
    """The verdicts of a sheet. Blank ones are passed over; one bad row refuses the file."""
    known = [*project.relations(), *(name for run in project.runs.all() for name in run.relations)]
    relations = project.decisions.renames() | {name: name for name in known}
    loosely = {caseless(name): relation for name, relation in relations.items()}
    names = cache(lambda: PairIndex(mentions for *_, mentions in project.corpus.all_bags()))

    def pair_of(fields: dict[str, Any]) -> str:
        key = str(fields.get("fact")).lower().removeprefix("k")
        if sentences := project.corpus.with_keys([key]):
            return sentences[0].pair
        head, tail = (unguarded(str(fields.get(role, ""))) for role in ("head", "tail"))
        pairs = names().find(head, tail)
        if len(pairs) != 1:
            problem = "names several pairs; keep the sheet's fact column" if pairs else "is not a pair of this project"
            raise BadRow(f"{head!r} → {tail!r} {problem}")
        return pairs[0]

    verdicts: dict[Key, str] = {}
    for number, fields in RecordFile(path, _ALIASES, _REQUIRED):
        with at_line(path, number):
            cell = fields.get("verdict")
            word = "" if cell is None else str(cell).strip().lower().rstrip(".")
            if not word:
                continue
            if word not in _WORDS:
                raise BadRow(f"the verdict {word!r:.40} is none of right, wrong and unsure")
            named = unguarded(str(fields.get("relation", "")))
            relation = relations.get(named) or loosely.get(caseless(named))
            if not relation:
                raise BadRow(f"the relation {named!r} is not in this project")
            if verdicts.setdefault((pair_of(fields), relation), _WORDS[word]) != _WORDS[word]:
                raise BadRow("an earlier row gives the same fact another verdict")
    return verdicts


def import_sheet(project: Project, path: Path, annotator: str | None = None) -> int:
    """Store a sheet's new and changed verdicts as one undo step, and return how many."""
    annotator = annotator or project.annotator
    known = project.verdicts.by(annotator)
    changed = {key: verdict for key, verdict in read_sheet(project, path).items() if known.get(key) != verdict}
    project.verdicts.add(changed, annotator)
    return len(changed)
