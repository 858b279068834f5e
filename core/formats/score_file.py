"""Files of an outside model's scores: JSON lines, OpenNRE's result dump, or a table."""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from core.domain.errors import BadRow, FileError
from core.formats.lines import json_value
from core.formats.record_file import RecordFile

MAX_DUMP = 1 << 30
_ALIASES = {
    **dict.fromkeys(("h", "e1", "entity1", "entity_1", "subject", "subj", "head_name", "head_entity"), "head"),
    **dict.fromkeys(("t", "e2", "entity2", "entity_2", "object", "obj", "tail_name", "tail_entity"), "tail"),
    **dict.fromkeys(("rel", "r", "predicate", "prediction", "predicted", "predicted_relation"), "relation"),
    **dict.fromkeys(("prob", "probability", "confidence", "conf", "logit"), "score"),
    **dict.fromkeys(("sentence_id", "instance_id"), "id"),
    "h_id": "head_id",
    "t_id": "tail_id",
    "sentence": "text",
}
_WHO = [{"head", "tail"}, {"head_id", "tail_id"}, {"id"}]
_REQUIRED = [who | {name, "score"} for name in ("relation", "label") for who in _WHO]
_NUMPY_SCALAR = re.compile(r"\b(?:np|numpy)\.float\d+\(([^()]*)\)")


class Subject(NamedTuple):
    """What a score is about: an entity pair by names or ids, and perhaps one sentence by its id or text."""

    head: str
    tail: str
    id: str
    text: str


class Score(NamedTuple):
    place: str
    """Such as "line 3"."""
    subject: Subject
    relation: str
    value: float


def _number(value: Any) -> float:
    if isinstance(value, str):
        value = value.replace(",", ".")  # a decimal comma
    try:
        return float(value) if type(value) is not bool else math.nan
    except TypeError, ValueError, OverflowError:
        return math.nan


def _unheaded(cells: list[str]) -> list[str] | None:
    numeric = cells and (math.isfinite(_number(cells[-1])) or cells[-1].lower().lstrip("-") in ("nan", "inf"))
    if len(cells) == 2 and cells[0].isdecimal() and not numeric:  # SemEval's answers, which have no scores
        return ["id", "answer"]
    return (
        {4: ["head", "tail", "relation", "score"], 3: ["id", "relation", "score"]}.get(len(cells)) if numeric else None
    )


class ScoreFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.records = RecordFile(path, _ALIASES, _REQUIRED, _unheaded)

    def __iter__(self) -> Iterator[Score]:
        is_dump = self._is_dump()
        word = "entry" if is_dump else "line"
        records: Iterable[tuple[int, Any]] = enumerate(self._dump(), 1) if is_dump else self.records
        for number, fields in records:
            try:
                yield from _scores(f"{word} {number}", self.records.fields(fields) if is_dump else fields)
            except BadRow as cause:
                raise FileError(f"{self.path}, {word} {number}", str(cause)) from None

    def _is_dump(self) -> bool:
        return re.match(r"\s*\[\s*[{\]]", self.records.text.read(200)) is not None

    def _dump(self) -> list[Any]:
        """OpenNRE's list of results, saved as JSON or printed by Python."""
        text = self.records.text.read_checked(MAX_DUMP + 1)
        if len(text) > MAX_DUMP:
            raise FileError(self.path, "a single list may not exceed 1 GB; write one score a line instead")
        try:
            entries = json_value(_NUMPY_SCALAR.sub(r"\1", text))
        except BadRow as cause:
            if match := re.search(r"""["']score["']: (?:np\.\w+\()?(-?(?:nan|inf))""", text, re.IGNORECASE):
                line = text.count("\n", 0, match.start()) + 1
                raise FileError(self.path, f"the score {match[1]} is not a finite number", line) from None
            raise FileError(self.path, str(cause), 1) from None
        return entries


def _entity(fields: dict[str, Any], role: str) -> str:
    value = fields.get(f"{role}_id") or fields.get(role)
    value = value.get("id", value.get("name")) if isinstance(value, dict) else value
    return "" if value is None else str(value)


def _scores(place: str, fields: dict[str, Any]) -> Iterator[Score]:
    pair = fields.get("entpair")
    if isinstance(pair, list) and len(pair) >= 2:
        fields["head"], fields["tail"] = pair[:2]
    own_id = "" if fields.get("id") is None else str(fields["id"])
    subject = Subject(_entity(fields, "head"), _entity(fields, "tail"), own_id, str(fields.get("text") or ""))
    if not subject.id and not (subject.head and subject.tail):
        raise BadRow(f'"{"tail" if subject.head else "head"}" is missing')
    given = {fields["answer"]: 1} if fields.keys() == {"id", "answer"} else fields.get("scores")
    if isinstance(given, dict):
        scores: Iterable[tuple[Any, Any]] = given.items()
    else:
        scores = [(fields.get("relation", fields.get("label")), fields.get("score"))]
    for relation, value in scores:
        if relation in (None, "") or value in (None, ""):
            raise BadRow(f'"{"score" if relation else "relation"}" is missing')
        number = _number(value)
        if not math.isfinite(number):
            raise BadRow(f"the score {value!r:.40} is not a finite number")
        yield Score(place, subject, str(relation).strip(), number)
