"""The immutable values that every layer shares."""

import re
from hashlib import blake2b
from typing import Any, Literal

import msgspec
from msgspec import Struct

NA = "NA"
"""The negative class. Files may spell it otherwise; inside Bagwise it has this one name."""

RELATED = "some relation"
"""The one positive class of a model that was trained on two classes. It is never a label."""

PAIR_SEPARATOR = "\x1f"

SPLITS = ("train", "dev", "test")

SPLIT_WORDS = {"training": "train", "val": "dev", "valid": "dev", "validation": "dev", "testing": "test"}
SPLIT_WORDS |= {split: split for split in SPLITS}

ID_FIELDS = ("id", "instance_id", "sentence_id", "sent_id", "example_id", "uid", "guid", "uuid", "_id")

Verdict = Literal["relations", "reversed", "wrong_entity", "unsure"]
Mode = Literal["single", "bulk", "blind", "file"]
Outcome = Literal["accepted", "kept", "corrected", "unsure"]
Source = Literal["queue", "run"]


class Mention(Struct, frozen=True, array_like=True, gc=False):
    """An entity in a text. The span is half-open and counts code points."""

    start: int
    end: int
    id: str
    name: str
    type: str = ""


class Tree(Struct, frozen=True, omit_defaults=True):
    """A dependency parse. Heads count from 1; 0 marks a root and -1 an unattached token."""

    heads: tuple[int, ...]
    labels: tuple[str, ...]
    parser: str
    tags: tuple[str, ...] = ()
    """Parts of speech, if known."""
    kinds: tuple[str, ...] = ()
    """Each token's kind of name, such as PERSON, if known."""


class Entity(Struct, frozen=True, array_like=True):
    """Everything in a document that names one thing. Mentions are half-open token ranges."""

    name: str
    type: str
    mentions: tuple[tuple[int, int], ...]


class Document(Struct, frozen=True):
    """A text of several sentences. Each ordered pair of its entities is stored as a sentence that points here."""

    key: str
    title: str
    words: tuple[str, ...]
    starts: tuple[int, ...]
    """The first token of each sentence."""
    entities: tuple[Entity, ...]
    evidence: tuple[tuple[int, int, int], ...] = ()
    """A head, a tail, and a sentence that the file gives as evidence for their relation."""


class Row(Struct, gc=False):
    """One row of a file: a sentence with one distant label."""

    line: int
    text: str
    mentions: tuple[Mention, ...]
    label: str
    token_lengths: tuple[int, ...] | None = None
    """Set when the file gave tokens; the text is then those tokens joined by single spaces."""
    gold: tuple[str, ...] | None = None
    split: str | None = None
    tree: Tree | None = None
    extra: dict[str, Any] = {}
    """Every other field of the row, its own id included."""
    guessed: bool = False
    """Whether an entity had no offsets and occurs more than once, so that its span was chosen by rule."""
    original: tuple[Mention, ...] | None = None
    """The file's mentions, if a person has corrected a span."""

    @property
    def own_id(self) -> str | int | None:
        """The id that the file gave this row."""
        for name in ID_FIELDS if self.extra else ():
            value = self.extra.get(name)
            if type(value) in (str, int) and value != "":
                return value
        return None


class Problem(Struct, frozen=True):
    """Something wrong with one line of a file. The row is rejected unless `kept`."""

    file: str
    line: int
    cause: str
    kept: bool = False

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.cause}"


class Sentence(Struct, frozen=True, gc=False):
    """A stored sentence in one split. `key` is the same in every split, copy and re-import."""

    id: int
    key: str
    bag: int
    split: str
    text: str
    mentions: tuple[Mention, ...]
    token_lengths: tuple[int, ...] | None
    labels: tuple[str, ...]
    tree: Tree | None = None
    """With `document`, filled in only on the way to a model that needs it."""
    document: Document | None = None
    guessed: bool = False
    original: tuple[Mention, ...] | None = None
    """With `guessed`, as for a row."""

    @property
    def pair(self) -> str:
        return pair_key(self.mentions)


class Bag(Struct, frozen=True):
    """The sentences of one ordered entity tuple in one split."""

    id: int
    split: str
    pair: str
    names: tuple[str, ...]
    labels: tuple[str, ...]
    size: int


class Choice(Struct, frozen=True):
    """What an annotator says of a sentence. No relations means "no relation"."""

    verdict: Verdict = "relations"
    relations: tuple[str, ...] = ()
    """For `reversed`, the relations that hold from tail to head."""
    note: str = ""

    @property
    def labels(self) -> tuple[str, ...] | None:
        """The labels that hold from head to tail, or None when the annotator could not say."""
        if self.verdict == "unsure":
            return None
        return self.relations if self.verdict == "relations" and self.relations else (NA,)


class Shown(Struct, frozen=True):
    """What the models had put on screen when a choice was made."""

    run: str | None
    suggestion: str | None
    """The run's; for DCRE, its generated label."""
    flagged: bool
    proposal: Choice | None = None
    """The queue's suggestion."""

    def suggesting(self, choice: Choice) -> list[Source]:
        """Whose suggestion a choice equals."""
        said = choice.verdict, choice.relations
        sources: list[Source] = []
        if self.proposal and said == (self.proposal.verdict, self.proposal.relations):
            sources.append("queue")
        if choice.verdict == "relations" and choice.labels == (self.suggestion,):
            sources.append("run")
        return sources


class Decision(Struct, frozen=True, gc=False):
    """A choice, with who made it, when and how."""

    key: str
    pair: str
    choice: Choice
    outcome: Outcome
    changed: bool
    """Whether the choice contradicts the distant labels."""
    annotator: str
    time: str
    mode: Mode
    shown: Shown | None = None
    accepted: Source | None = None
    """Whose suggestion was accepted."""
    audit: str | None = None
    """Set for a random check: the split that it was drawn from, or "all"."""
    disputed: bool = False
    """Set only on what stands in for decisions that disagree. Its choice is unsure."""
    is_settled: bool = False
    """Set on reading, if an adjudication was made in view of it."""


class Tally(Struct, frozen=True):
    """Counts of the standing decisions."""

    accepted: int = 0
    kept: int = 0
    corrected: int = 0
    unsure: int = 0
    flagged: int = 0
    hits: int = 0
    """Flagged sentences whose distant label was then changed."""
    disputed: int = 0
    """Those of the unsure on which people disagree."""

    @property
    def total(self) -> int:
        return self.accepted + self.kept + self.corrected + self.unsure


def sentence_key(text: str, mentions: tuple[Mention, ...]) -> str:
    """The content key. Decisions refer to it, so this recipe is part of the stored format."""
    content = msgspec.json.encode((text, [(m.start, m.end, m.id) for m in mentions]))
    return blake2b(content, digest_size=10).hexdigest()


_LOCAL = re.compile(r"@([0-9a-f]{10})\.(\d+)$")


def scope_of(text: str) -> str:
    return blake2b(text.encode(), digest_size=5).hexdigest()


def local_id(name: str, scope: str, number: int) -> str:
    """The id of an entity that no knowledge base knows, so that its pairs form no bag outside their own text."""
    return f"{name}@{scope}.{number}"


def locality(entity_id: str) -> tuple[str, int] | None:
    """The scope and number that `local_id` was given."""
    match = _LOCAL.search(entity_id) if "@" in entity_id else None
    return (match[1], int(match[2])) if match else None


def exchanged(mentions: tuple[Mention, ...]) -> tuple[Mention, ...]:
    """With head and tail the other way round. A third entity keeps its place."""
    return mentions[1], mentions[0], *mentions[2:]


def pair_key(mentions: tuple[Mention, ...]) -> str:
    """The ordered entity ids as one string."""
    return PAIR_SEPARATOR.join([m.id for m in mentions])
