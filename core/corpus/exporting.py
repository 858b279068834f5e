"""Writing the corpus back out, with distant or corrected labels."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import DecodeError, Struct, json
from msgspec.structs import replace

from core.corpus.gold import gold_labels
from core.domain.errors import BagwiseError
from core.domain.records import ID_FIELDS, NA, SPLITS, Decision, Row, Tree, exchanged
from core.events import Reporter
from core.formats.columns import plain
from core.formats.delivery import Delivery
from core.formats.writing import Writer, writers
from core.runs.opinions import run_fields
from core.store.project import Project
from core.store.runs import Labels, Run

CHUNK = 2000
_EXCHANGED_ROLES = {"h": "t", "t": "h"}


class ExportResult(Struct, frozen=True):
    sentences: int
    rows: int
    files: list[str]
    notices: list[str]


def writer_of(name: str | None, out: Path) -> type[Writer]:
    """Without a name, the format is the one that only this extension has, and else OpenNRE's."""
    name = name or {".csv": "csv", ".parquet": "parquet", ".spacy": "docbin"}.get(out.suffix.lower(), "opennre")
    known = {plain(each): writer for each, writer in writers().items()} | {"spacy": writers()["docbin"]}
    if plain(name) not in known:
        raise BagwiseError(f"There is no export format {name!r}. Choose one of: {', '.join(writers())}.")
    return known[plain(name)]


def export(
    project: Project,
    out: Path,
    kind: type[Writer],
    split: str | None,
    labels: Labels,
    run: Run | None,
    reporter: Reporter,
    force: bool = False,
) -> ExportResult:
    """Write one file, or a file for each split if `out` is a folder or has no extension."""
    summary = project.corpus.summary()
    if labels not in ("distant", "corrected"):
        raise BagwiseError(f"The labels must be distant or corrected, not {labels!r}.")
    splits = [name for name in summary.splits if split in (None, name)]
    if not splits:
        raise BagwiseError(f"The project has no {split + ' ' if split else ''}sentences to export.")
    if summary.arity > kind.most_entities:
        raise BagwiseError(
            "That format holds two entities, and this corpus has three. Choose opennre, tacred, csv or parquet."
        )
    is_folder = out.is_dir() or not (out.suffix or out.exists()) or not kind.suffix
    paths = {name: out / f"{name}{kind.suffix}" if is_folder else out for name in splits}
    relations = project.relations() if labels == "corrected" else list(summary.relations)
    negative = next(name for name in (kind.negative, *summary.negatives, NA) if name and name not in relations[1:])
    total = sum(summary.splits[name].sentences for name in splits)
    written = 0
    disputed = 0

    with Delivery(project, force) as delivery, ExitStack() as stack:
        opened = {path: kind(path, stack, delivery) for path in dict.fromkeys(paths.values())}
        for done, (rows, decision) in enumerate(_sentences(project, split, labels, run, kind.wants_trees)):
            if done % CHUNK == 0:
                reporter.check()
                reporter.progress("Exporting", done / total)
            writer = opened[paths[rows[0].split or SPLITS[0]]]
            written += len(rows)
            if decision and decision.disputed:
                disputed += 1
            for row in rows:
                row.label = negative if row.label == NA else row.label
                if row.gold and negative != NA:
                    row.gold = tuple(negative if name == NA else name for name in row.gold)
                writer.write(row)
        files = [path for writer in opened.values() for path in writer.finish()]
        listing, notices = _write_relations(paths[splits[0]], [negative, *relations[1:]], set(files), delivery)
    if len(splits) > 1 and not is_folder:
        notices.append(f"{out.name} holds {' and '.join(splits)} together. To train on it, export one split at a time.")
    if kind.lacks:
        notices.append(f"This format does not hold {kind.lacks}.")
    if summary.documents:
        notices.append("This format holds each pair's passage, and not its whole document.")
    changes = sum((writer.changes for writer in opened.values()), Counter[str]())
    notices += [f"{count:,} rows {change}." for change, count in changes.items()]
    if disputed:
        notices.append(
            f"Annotators disagree on {disputed:,} sentences. They keep their distant labels, marked as disputed."
        )
    return ExportResult(project.corpus.count_keys(split), written, [*map(str, files), str(listing)], notices)


def _sentences(
    project: Project, split: str | None, labels: Labels, run: Run | None, with_trees: bool
) -> Iterator[tuple[list[Row], Decision | None]]:
    """Each sentence's rows as they are to be written, and the decision behind them."""
    ambiguous = project.corpus.ambiguous_own_ids()
    gold = gold_labels(project)
    is_decided = labels == "corrected"
    stream = project.corpus.rows(split, corrected=is_decided)
    while chunk := list(islice(stream, CHUNK)):
        decisions = project.decisions.of_keys(key for _, key, _ in chunk) if is_decided else {}
        given = project.corpus.file_trees(id_ for id_, _, _ in chunk) if with_trees else {}
        parsed: list[Tree | None] = [None for _ in chunk]
        if with_trees:
            parsed = project.parses.get([(key, rows[0]) for _, key, rows in chunk])
        for (sentence, key, rows), tree in zip(chunk, parsed):
            if sentence in gold:
                _give_gold(rows, gold[sentence])
            if key in decisions:
                rows = list(corrected(rows, decisions[key]))
            for row in rows:
                own_id = row.own_id
                row.extra = {"id": key if own_id is None else own_id} | row.extra
                if ambiguous and own_id is not None and str(own_id).strip() in ambiguous:
                    row.extra["content_key"] = key
                if run:
                    row.extra["model"] = run_fields(run, sentence, row.label)
                row.tree = given.get(sentence) or tree
            yield rows, decisions.get(key)


def _give_gold(rows: list[Row], labels: set[str]) -> None:
    """A row that has these labels already keeps their order."""
    for row in rows:
        if row.gold is None or set(row.gold) != labels:
            row.gold = tuple(sorted(labels))


def _decision_fields(decision: Decision) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "verdict": "disputed" if decision.disputed else decision.choice.verdict,
        "outcome": "disputed" if decision.disputed else decision.outcome,
        "annotator": decision.annotator,
    }
    optional = {"mode": decision.mode, "note": decision.choice.note, "accepted": decision.accepted}
    return fields | {name: text for name, text in optional.items() if text}


def corrected(rows: list[Row], decision: Decision) -> Iterator[Row]:
    """A decided sentence's rows: one for each decided label, keeping every id that the file gave.

    A row whose label was confirmed stays as it is. The others take the labels that no row has yet.
    """
    choice = decision.choice
    distant = list(dict.fromkeys(row.label for row in rows))
    is_reversed = choice.verdict == "reversed"
    wanted = list(choice.relations if is_reversed else choice.labels or distant)
    missing = [label for label in wanted if label not in distant]
    labelled: list[tuple[Row, str | None]] = []
    for row in rows:
        if row.label in wanted:
            labelled.append((row, row.label))
        else:
            labelled.append((row, missing.pop(0) if missing else None))
    labelled += [(rows[0], label) for label in missing]
    kept_ids = {row.own_id for row, label in labelled[: len(rows)] if label}
    about = _decision_fields(decision)
    for row, label in labelled:
        if label is None and row.own_id in kept_ids:
            continue
        kept_ids.add(row.own_id)
        extra = row.extra | {"distant_relations": distant, "decision": about}
        mentions = row.mentions
        gold = row.gold
        if is_reversed:
            extra = {_EXCHANGED_ROLES.get(name, name): value for name, value in extra.items()}
            mentions = exchanged(mentions)
            if gold is not None:  # given for the other direction, so they cannot follow a reversal
                extra["gold_before_reversal"] = list(gold)
                gold = None
        yield replace(row, label=label or wanted[0], mentions=mentions, gold=gold, extra=extra)
    if is_reversed and rows[0].gold is not None:  # so the direction that has them stays, as no relation
        extra = {name: value for name, value in rows[0].extra.items() if name not in ID_FIELDS}
        yield replace(rows[0], label=NA, extra=extra | {"distant_relations": distant, "decision": about})


def _write_relations(
    beside: Path, relations: list[str], written: set[Path], delivery: Delivery
) -> tuple[Path, list[str]]:
    """Write `rel2id.json`, unless that would renumber one that other files depend on."""
    ids = {name: number for number, name in enumerate(relations)}
    path = beside.with_name("rel2id.json")
    notices: list[str] = []
    try:
        present = json.decode(path.read_bytes(), type=dict[str, int])
    except FileNotFoundError:
        present = {}
    except DecodeError, UnicodeError:
        present = None
    if present == ids:
        return path, notices
    is_compatible = present is not None and present.items() <= ids.items()
    if not is_compatible and set(path.parent.glob("[!.]*")) - written - {path}:
        path = beside.with_name(f"{beside.stem}.rel2id.json")
        notices.append(f"A different rel2id.json is already there, so this export's is {path.name}.")
    delivery.write(path, json.format(json.encode(ids)) + b"\n")
    return path, notices
