"""Relation lists (`rel2id.json`, `relation2id.txt`) and the spellings of "no relation"."""

import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import ValidationError, convert

from core.domain.errors import BadRow, FileError
from core.domain.records import NA
from core.formats.lines import TextFile, json_value

_NEGATIVE = {"na", "n/a", "no_relation", "no relation", "no-relation"}
_NEGATIVE_IF_ALONE = {
    "none",
    "other",
    "no_rel",
    "norel",
    "not_related",
    "unrelated",
    "false",
    "nil",
    "null",
}
_YES_OR_NO = {"0", "1", "true", "false", "yes", "no"}
MOST_DESCRIBED = 10_000_000
_ENTRY = re.compile(r'"?(.+?)"?\s*[\s,;|]\s*"?(\d+)"?[\s,;|]*')


def means_no_relation(label: str) -> bool:
    return label.strip().lower() in _NEGATIVE


def may_mean_no_relation(label: str) -> bool:
    return label.lower().replace(" ", "_").replace("-", "_") in _NEGATIVE_IF_ALONE


def negatives_among(labels: Iterable[str]) -> list[str]:
    """The labels that spell "no relation", NA first. `Other`, `None` and the like count only if nothing else does."""
    labels = sorted(set(labels), key=lambda label: (label != NA, label))
    plain = [label for label in labels if means_no_relation(label)]
    if {label.lower() for label in labels if label not in plain} <= _YES_OR_NO:
        return [label for label in labels if label in plain or label.lower() in ("0", "false", "no")]
    return plain or [label for label in labels if may_mean_no_relation(label)]


def split_relations(cell: str) -> list[str]:
    """A comma inside brackets belongs to the name, as in SemEval's "Cause-Effect(e1,e2)"."""
    return [name.strip() for name in re.split(r"[;|]|,(?![^(]*\))", cell) if name.strip()]


def read_descriptions(path: Path) -> dict[str, str]:
    """What DocRED's `rel_info.json` and FewRel's `pid2name.json` say of each relation. Other lists say nothing."""
    try:
        described = convert(json_value(TextFile(path).read_checked(MOST_DESCRIBED)), dict[str, str | list[str]])
    except BadRow, ValidationError:
        return {}
    return {
        name: text if isinstance(text, str) else ": ".join(text)
        for name, text in described.items()
        if not str(text).isdecimal()
    }


def read_relations(path: Path) -> list[str]:
    """The relation names of a list, in the order of their ids."""
    source = TextFile(path)
    lines = list(source)
    for line in lines:
        source.require_text(line)
    if lines and lines[0].text.lstrip().startswith("{"):
        try:
            ids = json_value("\n".join(line.text for line in lines))
        except BadRow as cause:
            raise FileError(path, str(cause)) from None
        if not isinstance(ids, dict) or not all(str(number).removesuffix(".0").isdecimal() for number in ids.values()):
            raise FileError(path, "expected one JSON object that maps each relation to a whole number")
        entries = [(int(str(number).removesuffix(".0")), name) for name, number in ids.items()]
    else:
        entries = []
        for line in lines:
            if match := _ENTRY.fullmatch(line.text.strip()):
                entries.append((int(match[2]), match[1]))
            elif entries:  # before the first entry, this is a count, a title or a header
                raise FileError(path, "expected a relation and its id", line.number)
    if not entries:
        raise FileError(path, "no relations found; expected lines such as 'NA 0', or a rel2id.json")
    return list(dict.fromkeys(name.strip() for _, name in sorted(entries, key=lambda entry: entry[0])))
