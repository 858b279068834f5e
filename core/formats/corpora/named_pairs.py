"""JSON layouts that name their entities: OpenNRE's old one with ARNOR's offsets, CoType, and lists of triples."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from core.domain.accents import composed
from core.domain.errors import BadRow
from core.formats.format import Format, Layout, having
from core.formats.json_file import shaped
from core.formats.opennre import Remark
from core.formats.readers import Parsed

NO_RELATION_GIVEN = "it gives no relation, so it adds no sentence"


def _old_opennre(record: dict[str, Any], remark: Remark) -> Iterator[Parsed]:
    """ARNOR adds `pos`: inclusive, in the sentence's space-separated tokens."""
    for role, name in (("h", "head"), ("t", "tail")):
        record[role] = entity = dict(shaped(record.pop(name, None), dict[str, Any]))
        entity["name"] = entity.pop("word", entity.get("name"))
        if entity.get("pos") is not None:
            start, end = shaped(entity["pos"], tuple[int, int])
            entity["pos"] = [start, end + 1]
    text = shaped(record.pop("sentence", None), str).removesuffix(" ###END###")
    is_tokenised = any(record[role].get("pos") for role in "ht")
    yield record | ({"token": text.split(" ")} if is_tokenised else {"text": text})


class _Relation(Struct):
    em1Text: str
    em2Text: str
    label: str


class _Typed(Struct):
    text: str
    label: str = ""


def _cotype(record: dict[str, Any], remark: Remark) -> Iterator[Parsed]:
    types = {composed(each.text): each.label for each in shaped(record.pop("entityMentions", []), list[_Typed])}
    relations = shaped(record.pop("relationMentions", None), list[_Relation])
    text = record.pop("sentText", None)
    if not relations:
        remark(NO_RELATION_GIVEN)
    for each in relations:
        head, tail = ({"name": name, "type": types.get(composed(name), "")} for name in (each.em1Text, each.em2Text))
        yield record | {"text": text, "h": head, "t": tail, "relation": each.label}


_TRIPLES = ("triple_list", "spo_list", "triples")


def _triples(record: dict[str, Any], remark: Remark) -> Iterator[Parsed]:
    triples = shaped(record.pop(next((name for name in _TRIPLES if name in record), ""), None), list[Any])
    if not triples:
        remark(NO_RELATION_GIVEN)
    for each in triples:
        parts = [each.get(name) for name in ("subject", "predicate", "object")] if isinstance(each, dict) else each
        if not isinstance(parts, list) or len(parts) != 3:
            yield BadRow("a triple must hold a head, a relation and a tail")
        else:
            yield record | {"h": {"name": parts[0]}, "t": {"name": parts[2]}, "relation": parts[1]}


FORMAT = Format(
    layouts=[
        Layout("OpenNRE's old layout", lambda r: "sentence" in r and isinstance(r.get("head"), dict), _old_opennre),
        Layout("CoType", having("sentText", "relationMentions"), _cotype),
        Layout("Lists of triples", lambda r: "text" in r and any(name in r for name in _TRIPLES), _triples),
    ]
)
