"""The work that 0.1.0 and 0.2.0 stored, as entries of the history. Their databases, backups and packets all come here.

They had a table of decisions, a table of marks, and tables of texts. Rows keep their uids, so that two copies which
were upgraded apart still know which work they share.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from hashlib import blake2b
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import MsgspecError, json

from core.domain.records import NA, Decision, Mention
from core.store.consensus import answer, is_adjudicating, own_name
from core.store.entries import UNSURE, Clock, Entry, FormerSentence, Kind, Uid, in_order, person_of
from core.store.identity import entry_of


class DecisionRow(NamedTuple):
    uid: Uid
    clock: Clock
    action: Literal["decide", "undo", "redo"]
    key: str
    pair: str
    annotator: str
    time: str
    decision: str | None
    step: Uid
    replaces: Uid | None
    restores: Uid | None


class MarkRow(NamedTuple):
    uid: Uid
    clock: Clock
    kind: Literal["verdict", "tag", "span", "assigned"]
    pair: str | None
    about: str | None
    value: str | None
    annotator: str
    time: str
    step: Uid
    undoes: Uid | None


class Texts(NamedTuple):
    guidelines: dict[str, str]
    hypotheses: dict[str, str]
    renames: dict[str, str]


def _uid(table: str, column: str) -> str:
    return f"(SELECT uid FROM {table} WHERE id = t.{column})"


DECISION_ROWS = f"""SELECT uid, clock, action, key, pair, annotator, time, decision,
                           coalesce({_uid("history", "step")}, uid),
                           {_uid("history", "replaces")}, {_uid("history", "restores")} FROM history t"""
MARK_ROWS = f"""SELECT uid, clock, kind, pair, about, value, annotator, time,
                       coalesce({_uid("marks", "step")}, uid), {_uid("marks", "undoes")} FROM marks t"""
TEXT_ROWS = [f"SELECT * FROM {table}" for table in Texts._fields]


def texts_in(record: Sequence[dict[str, str] | str]) -> Texts:
    """From a backup's record. Under a newer SQLite, each table was written as JSON inside a string."""
    return Texts(*(json.decode(table) if isinstance(table, str) else table for table in record))


def work_entries(
    decisions: Sequence[DecisionRow], marks: Sequence[MarkRow], undoable: Collection[str] | None = None
) -> list[Entry]:
    """`undoable` has the steps of decisions that were made in this copy, if that is known."""
    entries = [*_decision_entries(sorted(decisions, key=in_order), undoable)]
    entries += _mark_entries(sorted(marks, key=in_order))
    return sorted(entries, key=in_order)


def project_entries(folder: Path, texts: Texts) -> list[Entry]:
    """The texts and renames, and the removed sentences that the project's corpus kept."""
    labels, removed = _corpus_facts(folder / "corpus.db")
    entries = [*_rename_entries(texts, labels), *removed]
    kinds: list[tuple[Kind, dict[str, str]]] = [("guideline", texts.guidelines), ("hypothesis", texts.hypotheses)]
    for kind, table in kinds:
        # The text under a relation's present name came after any under an earlier one.
        entries += [_made(int(name not in texts.renames), kind, name, text) for name, text in table.items()]
    return entries


def _made(clock: int, kind: Kind, subject: str, value: str, replaces: str = "") -> Entry:
    uid = blake2b(json.encode([clock, kind, subject, value, replaces]), digest_size=16).hexdigest()
    return Entry(uid, clock, uid, kind, subject, value=value, replaces=replaces)


def _seat(annotator: str) -> str:
    return person_of(own_name(annotator))


def _carried(rows: Sequence[DecisionRow]) -> tuple[dict[str, str], set[str]]:
    """`--replace` copied decisions to their new keys in their order, and cleared the old keys with undo rows.

    Returns the original of each copy, and those undo rows.
    """
    by_uid = {row.uid: row for row in rows}
    decided = defaultdict(list)
    for row in rows:
        if row.action == "decide":
            decided[row.step].append(row)
    keys = {(row.step, row.key) for step in decided.values() for row in step}
    cleared = defaultdict(list)
    for row in rows:
        if row.action == "undo" and row.step in decided and (row.step, row.key) not in keys:
            cleared[row.step].append(row)
    originals: dict[str, str] = {}
    for step, clearing in cleared.items():
        moved = sorted((by_uid[row.replaces] for row in clearing if row.replaces in by_uid), key=in_order)
        if len(moved) == len(decided[step]):
            originals |= {copy.uid: original.uid for copy, original in zip(decided[step], moved)}
    return originals, {row.uid for clearing in cleared.values() for row in clearing}


def _decision_entries(rows: Sequence[DecisionRow], undoable: Collection[str] | None) -> Iterator[Entry]:
    originals, clearing = _carried(rows)
    made: dict[str, Entry] = {}
    latest: dict[str, dict[Kind, str]] = {}
    """For each decision, the last blind and the last sighted one of its line of replacements."""
    on_sentence: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        seat = _seat(row.annotator) if undoable is None or row.step in undoable else ""
        if row.action != "decide":
            step = "" if row.uid in clearing else row.step
            yield Entry(row.uid, row.clock, row.uid, row.action, step, time=row.time, seat=seat)
            continue
        decision = json.decode(row.decision or "", type=Decision)
        kind: Kind = "blind" if decision.mode == "blind" else "decision"
        original = made.get(originals.get(row.uid, ""))
        line = latest.get(original.uid if original else row.replaces or "", {})
        if original:
            on_sentence[row.key] += [uid for uid in on_sentence[original.subject] if uid not in on_sentence[row.key]]
        is_adjudication = is_adjudicating(row.annotator) and answer(decision) is not None
        made[row.uid] = Entry(
            uid=row.uid,
            clock=row.clock,
            step=original.step if original else row.step,
            kind=kind,
            subject=row.key,
            value=row.decision,
            annotator=row.annotator,
            time=row.time,
            replaces=line.get(kind, ""),
            settles=" ".join(on_sentence[row.key]) if is_adjudication else "",
            seat="" if original else seat,
        )
        latest[row.uid] = line | {kind: row.uid}
        on_sentence[row.key].append(row.uid)
        yield made[row.uid]


def _mark_entries(rows: Sequence[MarkRow]) -> Iterator[Entry]:
    """Marks did not say what they replaced: the latest stood. A span's mark held all the entities."""
    latest: dict[tuple[str, ...], str] = {}
    on_fact: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for row in rows:
        seat = _seat(row.annotator)
        if row.undoes:
            yield Entry(row.uid, row.clock, row.uid, "undo", row.undoes, time=row.time, seat=seat)
            continue
        values = {row.about or "": row.value}
        if row.kind == "span":
            spans = json.decode(row.value or "[]", type=list[tuple[int, int]])
            values = {str(role): json.encode(span).decode() for role, span in enumerate(spans)}
        for number, (about, value) in enumerate(values.items()):
            uid = f"{row.uid}-{number}" if number else row.uid
            subject = row.pair or ""
            fact = row.kind, subject, about
            slot = (*fact, row.annotator) if row.kind == "verdict" else fact
            is_adjudication = is_adjudicating(row.annotator) and value != UNSURE
            yield Entry(
                uid=uid,
                clock=row.clock,
                step=row.step,
                kind=row.kind,
                subject=subject,
                about=about,
                value=value,
                annotator=row.annotator,
                time=row.time,
                replaces=latest.get(slot, ""),
                settles=" ".join(on_fact[fact]) if is_adjudication else "",
                seat=seat,
            )
            latest[slot] = uid
            on_fact[fact].append(uid)


def _rename_entries(texts: Texts, labels: set[str] | None) -> Iterator[Entry]:
    """The table did not tell a rename from a merge. It was a merge if the new name was a relation of its own."""
    earlier_names = defaultdict(list)
    for old, new in sorted(texts.renames.items()):
        earlier_names[new].append(old)
    for new, olds in earlier_names.items():
        relations = [old for old in olds if labels is None or old in labels] or olds[:1]
        was_added = new in texts.guidelines and not any(old in texts.guidelines for old in olds)
        if labels is None or new in (NA, *labels) or was_added:
            yield from (_made(0, "merge", old, new) for old in olds)
            continue
        identity, *merged = relations
        yield from (_made(0, "merge", old, identity) for old in merged)
        previous = ""
        for clock, name in enumerate([*(old for old in olds if old not in relations), new]):
            yield (entry := _made(clock, "name", identity, name, previous))
            previous = entry.uid


def _corpus_facts(path: Path) -> tuple[set[str] | None, list[Entry]]:
    """The relations that the corpus's files have, and its removed sentences. It may be damaged or missing."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            connection.execute("PRAGMA trusted_schema = OFF")
            labels = {label for (label,) in connection.execute("SELECT DISTINCT coalesce(spelling, label) FROM rows")}
            listed = "SELECT j.value FROM meta, json_each(meta.value, '$.listed') j WHERE name = 'summary'"
            labels.update(label for (label,) in connection.execute(listed))
            return labels, [
                entry_of(key, FormerSentence(text, json.decode(mentions, type=tuple[Mention, ...])))
                for key, text, mentions in connection.execute("SELECT key, text, mentions FROM removed")
            ]
    except sqlite3.Error, MsgspecError:
        return None, []
