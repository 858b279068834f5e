"""An entry of the history, and the one function that says which entries stand.

Every kind of work is an entry. It names the entries that it was written in place of, so two entries that do not
name each other were made without knowledge of each other, and both stand.
"""

from collections.abc import Container, Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from operator import attrgetter
from typing import Annotated, Literal, NamedTuple
from unicodedata import normalize

from msgspec import Meta, Struct, ValidationError, json

from core.domain.records import Decision, Mention

Kind = Literal[
    "decision",  # of a sentence, by someone who saw its labels
    "blind",  # of a sentence, by someone who did not
    "span",  # of a sentence, about the number of one of its entities
    "verdict",  # of an entity pair, about a relation
    "tag",  # of an entity pair, about a run
    "assigned",  # of a sentence or a fact: who was given it in a packet
    "name",  # of a relation: what it is called
    "merge",  # of a relation: the one that it is part of
    "guideline",
    "hypothesis",
    "sentence",  # of a sentence that a corpus lacks, about its pair: what it was
    "undo",  # of a step
    "redo",
]
ON_SENTENCES: tuple[Kind, ...] = ("decision", "blind", "span")
ON_CORPUS: tuple[Kind, ...] = (*ON_SENTENCES, "verdict", "tag", "assigned")
ON_RELATIONS: tuple[Kind, ...] = ("name", "merge")
PERSONAL: tuple[Kind, ...] = ("decision", "blind", "verdict")
"""Each annotator has an answer of their own. For the other kinds, everyone shares one."""
UNDOABLE: tuple[Kind, ...] = (*ON_SENTENCES, "verdict", "tag", *ON_RELATIONS)
TEXTS: tuple[Kind, ...] = ("guideline", "hypothesis")
"""A merge leaves these alone."""

RIGHT = "right"
WRONG = "wrong"
UNSURE = "unsure"

Uid = Annotated[str, Meta(pattern=r"^\S+$")]
Clock = Annotated[int, Meta(ge=0, lt=2**62)]


class Entry(NamedTuple):
    uid: Uid
    """The same in every copy of the project."""
    clock: Clock
    """Microseconds, and later than every entry that its copy held."""
    step: Uid
    """The first of the entries that were made, and are undone, together."""
    kind: Kind
    subject: str
    about: str = ""
    value: str | None = None
    annotator: str = ""
    time: str = ""
    replaces: str = ""
    """The uids, with spaces between, of the answers that it takes the place of."""
    settles: str = ""
    """Likewise, the other people's answers that an adjudication was made in view of."""
    seat: str = ""
    """Who was at the keyboard. It is empty in an entry that came from another copy."""


class FormerSentence(Struct, frozen=True):
    """What is needed to know a sentence again under another key."""

    text: str
    mentions: tuple[Mention, ...]
    own_ids: tuple[str, ...] = ()
    twins: tuple[tuple[str, str], ...] = ()
    """The key and the pair of each sentence that looked the same, and was another."""


_decode_decision = json.Decoder(Decision).decode
in_order = attrgetter("clock", "uid")


def what_stands(entries: Iterable[Entry], undone: Container[str]) -> Iterator[tuple[Entry, bool]]:
    """Of all the entries on one subject, those that stand, each with whether an adjudication has settled it.

    It depends on the set of entries alone, which is why a merge can be a union.
    """
    replaced: set[str] = set()
    settled: set[str] = set()
    for entry in sorted(entries, key=in_order, reverse=True):
        is_live = entry.step not in undone
        if is_live and entry.uid not in replaced:
            yield entry, entry.uid in settled
            settled.update(entry.settles.split())
        if is_live or entry.uid in replaced:
            replaced.update(entry.replaces.split())
        if entry.uid in settled:
            settled.update(entry.replaces.split())


def decision_of(entry: Entry) -> Decision:
    return _decode_decision(entry.value or "")


def without_seat(entry: Entry) -> Entry:
    """As it travels to another copy."""
    return Entry(*entry[:-1])


def check_value(entry: Entry) -> None:
    """Raise msgspec's error unless the value fits the kind."""
    match entry.kind:
        case "decision" | "blind":
            decision = decision_of(entry)
            is_sound = (decision.key, decision.annotator) == (entry.subject, entry.annotator)
        case "span":
            start, end = json.decode(entry.value or "", type=tuple[int, int])
            is_sound = 0 <= start < end and entry.about in ("0", "1", "2")
        case "sentence":
            former = json.decode(entry.value or "", type=FormerSentence)
            is_sound = len(former.mentions) in (2, 3)
        case "assigned":
            is_sound = bool(json.decode(entry.value or "", type=list[str]))
        case "verdict":
            is_sound = entry.value in (None, RIGHT, WRONG, UNSURE)
        case "name":
            is_sound = bool(entry.value)
        case _:
            is_sound = True
    if not is_sound:
        raise ValidationError(f"an entry of the kind {entry.kind} is malformed")


def tidy_name(annotator: str) -> str:
    return " ".join(normalize("NFC", annotator).split())


@lru_cache(maxsize=65536)
def person_of(annotator: str) -> str:
    """What all the spellings of one annotator's name share."""
    return tidy_name(normalize("NFKC", annotator).casefold())


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
