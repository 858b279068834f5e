"""Writing the corpus back out as OpenNRE JSON lines, with distant or corrected labels."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from msgspec import DecodeError, Struct, json
from msgspec.structs import replace

from core.errors import BagwiseError, FileError
from core.events import Reporter
from core.formats import opennre
from core.project import Project
from core.records import NA, SPLITS, Decision, Row, exchanged
from core.review import run_fields
from core.store.files import replacing
from core.store.runs import Labels, Run

FORMATS = ("opennre",)


class ExportResult(Struct, frozen=True):
    sentences: int
    rows: int
    files: list[str]
    notices: list[str]


def export(
    project: Project, out: Path, split: str | None, labels: Labels, run: Run | None, reporter: Reporter
) -> ExportResult:
    """Write one file, or a file for each split if `out` is a folder or has no extension."""
    summary = project.corpus.summary()
    if labels not in ("distant", "corrected"):
        raise BagwiseError(f"The labels must be distant or corrected, not {labels!r}.")
    splits = [name for name in summary.splits if split in (None, name)]
    if not splits:
        raise BagwiseError(f"The project has no {split + ' ' if split else ''}sentences to export.")
    is_folder = out.is_dir() or not (out.suffix or out.exists())
    paths = {name: out / f"{name}.jsonl" if is_folder else out for name in splits}
    if any(map(project.owns, paths.values())):
        raise FileError(out, "this is one of the project's own files; export somewhere else")
    decisions = project.decisions.all() if labels == "corrected" else {}
    ambiguous = project.corpus.ambiguous_own_ids()
    negative = summary.negatives[0] if summary.negatives else NA
    total = sum(summary.splits[name].sentences for name in splits)

    keys, written = set(), 0
    paths[splits[0]].parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        streams = {path: stack.enter_context(replacing(path)) for path in dict.fromkeys(paths.values())}
        for done, (sentence, key, rows) in enumerate(project.corpus.rows(split)):
            if done % 1000 == 0:
                reporter.check()
                reporter.progress("Exporting", done / total)
            keys.add(key)
            own_split = rows[0].split or SPLITS[0]
            for row in corrected(rows, decisions[key]) if key in decisions else rows:
                own_id = row.own_id
                row.extra = {"id": key if own_id is None else own_id} | row.extra
                if own_id is not None and str(own_id).strip() in ambiguous:
                    row.extra["content_key"] = key
                if run:
                    row.extra["model"] = run_fields(run, sentence, row.label)
                row.label = negative if row.label == NA else row.label
                streams[paths[own_split]].write(opennre.write(row, for_training=own_split == "train"))
                written += 1
    relations = project.relations() if labels == "corrected" else list(summary.relations)
    listing, notices = _write_relations(paths[splits[0]], [negative, *relations[1:]], set(streams))
    if len(splits) > 1 and not is_folder:
        notices.append(f"{out.name} holds {' and '.join(splits)} together. To train on it, export one split at a time.")
    return ExportResult(len(keys), written, [*map(str, streams), str(listing)], notices)


def corrected(rows: list[Row], decision: Decision) -> Iterator[Row]:
    """A decided sentence's rows: one for each decided label, keeping every id that the file gave.

    A row whose label was confirmed stays as it is. The others take the labels that no row has yet.
    """
    choice, distant = decision.choice, list(dict.fromkeys(row.label for row in rows))
    is_reversed = choice.verdict == "reversed"
    wanted = list(choice.relations if is_reversed else choice.labels or distant)
    missing = [label for label in wanted if label not in distant]
    labelled = [(row, row.label if row.label in wanted else missing.pop(0) if missing else None) for row in rows]
    kept_ids = {row.own_id for row, label in labelled if label}
    about: dict[str, Any] = {"verdict": choice.verdict, "outcome": decision.outcome, "annotator": decision.annotator}
    about |= {
        name: text
        for name, text in (("mode", decision.mode), ("note", choice.note), ("accepted", decision.accepted))
        if text
    }
    for row, label in [*labelled, *((rows[0], label) for label in missing)]:
        if label is None and row.own_id in kept_ids:
            continue
        kept_ids.add(row.own_id)
        extra = row.extra | {"distant_relations": distant, "decision": about}
        if is_reversed:
            extra = {{"h": "t", "t": "h"}.get(name, name): value for name, value in extra.items()}
        # The file's gold labels were given for the other direction, so they cannot follow a reversal.
        mentions, gold = (exchanged(row.mentions), None) if is_reversed else (row.mentions, row.gold)
        if is_reversed and row.gold is not None:
            extra["gold_before_reversal"] = list(row.gold)
        yield replace(row, label=label or wanted[0], mentions=mentions, gold=gold, extra=extra)


def _write_relations(beside: Path, relations: list[str], written: set[Path]) -> tuple[Path, list[str]]:
    """Write `rel2id.json`, unless that would renumber one that other files depend on."""
    ids = {name: number for number, name in enumerate(relations)}
    path, notices = beside.with_name("rel2id.json"), []
    try:
        compatible = json.decode(path.read_bytes(), type=dict[str, int]).items() <= ids.items()
    except FileNotFoundError:
        compatible = True
    except DecodeError:
        compatible = False
    if not compatible and set(path.parent.iterdir()) - written - {path}:
        path = beside.with_name(f"{beside.stem}.rel2id.json")
        notices.append(f"A different rel2id.json is already there, so this export's is {path.name}.")
    with replacing(path) as stream:
        stream.write(json.format(json.encode(ids)) + b"\n")
    return path, notices
