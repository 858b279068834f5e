"""OpenNRE's JSON lines, in text form (character offsets) and token form (token offsets)."""

from collections.abc import Callable
from typing import Any

import msgspec

from core.domain.errors import BadRow
from core.domain.records import ID_FIELDS, SPLITS, Mention, Row, Tree, local_id, scope_of
from core.domain.text import Span, has_token, spans_of_lengths, tokenize
from core.formats.lines import json_value
from core.formats.mentions import check_text, locate, part_of_name, recounted, same_name
from core.metrics.trees import tree_fault

PACKED = "fields_json"
"""Holds, as a JSON string, the fields that OpenNRE could not evaluate as Python."""

ROLES = ("h", "t", "third")
_OWN_TEXT = "\0own text"

GOLD = "anno_relation_list"
TRAINING_GOLD = "gold_relations"
_TREE_FIELDS = (("stanford_head", "stanford_deprel"), ("heads", "deprels"))
_KNOWN = {"text", "token", "h", "t", "relation", "split", "name", "pos", "type", GOLD, *ID_FIELDS}

Remark = Callable[[str], None]


def row_of(line: int, fields: dict[str, Any], remark: Remark) -> Row:
    """Check a record, and take its known fields out. Other formats turn their records into these fields."""
    if PACKED in fields:
        _unpack(fields, fields_of(json_value(str(fields.pop(PACKED))), PACKED))
    text, lengths = _text(fields)
    label = _name(fields.pop("relation", None), "relation")
    roles = ROLES if isinstance(fields.get(ROLES[2]), dict) and "pos" in fields[ROLES[2]] else ROLES[:2]
    entities = [fields_of(fields.pop(role, None), f'"{role}"') for role in roles]
    mentions, guessed = _mentions(entities, text, lengths, remark, fields.pop(_OWN_TEXT, None) is _OWN_TEXT)
    if any(entities):
        fields.update({role: rest for role, rest in zip(roles, entities) if rest})
    split = fields.pop("split") if fields.get("split") in SPLITS else None
    row = Row(
        line=line,
        text=text,
        mentions=mentions,
        label=label,
        token_lengths=lengths,
        gold=_gold(fields),
        split=split,
        extra=fields,
        guessed=guessed,
    )
    row.tree = _tree(row, remark)
    return row


def in_own_text(fields: dict[str, Any]) -> dict[str, Any]:
    """Say that a record was labelled as a sentence, so that entities without ids join no bag by their names."""
    fields[_OWN_TEXT] = _OWN_TEXT
    return fields


def fields_of(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadRow(f"{what} is missing" if value is None else f"{what} is not a JSON object")
    if value.keys() <= _KNOWN:
        return value
    return {key.lower() if key.lower() in _KNOWN - value.keys() else key: v for key, v in value.items()}


def _unpack(fields: dict[str, Any], packed: dict[str, Any]) -> None:
    for key, value in packed.items():
        merge = isinstance(value, dict) and isinstance(fields.get(key), dict)
        fields[key] = fields[key] | value if merge else value


def _name(value: Any, what: str) -> str:
    if type(value) not in (str, int):
        raise BadRow(f"the {what} is missing" if value is None else f"the {what} is not text")
    name = str(value).strip()
    if not name:
        raise BadRow(f"the {what} is empty")
    return name


def _text(fields: dict[str, Any]) -> tuple[str, tuple[int, ...] | None]:
    lengths = None
    if "text" in fields:
        text = fields.pop("text")
        if not isinstance(text, str):
            raise BadRow('"text" is not a string')
    elif "token" in fields:
        tokens = fields.pop("token")
        if not isinstance(tokens, list) or set(map(type, tokens)) - {str}:
            raise BadRow('"token" is not a list of strings')
        text = " ".join(tokens)
        lengths = tuple(map(len, tokens))
    else:
        raise BadRow('the line has neither "text" nor "token"')
    check_text(text)
    return text, lengths


def _mentions(
    entities: list[dict[str, Any]], text: str, lengths: tuple[int, ...] | None, remark: Remark, is_local: bool
) -> tuple[tuple[Mention, ...], bool]:
    """Take the known keys out of the entities and make mentions of them. Also says if a span had to be chosen."""
    names = []
    given = list[Any]()
    guessed = False
    for entity in entities:
        name = entity.pop("name", None)
        pos = entity.pop("pos", None)
        name = None if name is None or name == "" else _name(name, "name")
        if name is None and pos is None:
            raise BadRow('an entity has neither "pos" nor "name"')
        span = None if pos is None else _span(pos, name, text, lengths, remark)
        given.append(span)
        names.append(name or text[slice(*span or ())])
    if None in given:
        marked = [text[slice(*span)] if span else name for name, span in zip(names, given)]
        located, guessed = locate(text, *marked[:2])
        given[:2] = [span or _widen(guess, lengths) for span, guess in zip(given, located)]
    mentions = []
    for entity, name, (start, end) in zip(entities, names, given):
        own_id = entity.pop("id", None)
        if own_id is None or own_id == "":
            own_id = local_id(name, scope_of(text), start) if is_local else name
        else:
            own_id = _name(own_id, "entity id")
        kind = entity.pop("type") if type(entity.get("type")) is str else ""
        mentions.append(Mention(start, end, own_id, name, kind))
    return tuple(mentions), guessed


def _widen(span: Span, lengths: tuple[int, ...] | None) -> Span:
    covered = [token for token in spans_of_lengths(lengths or ()) if token[0] < span[1] and token[1] > span[0]]
    return (covered[0][0], covered[-1][1]) if covered else span


def _characters(start: int, end: int, text: str, lengths: tuple[int, ...] | None) -> Span | None:
    if not 0 <= start < end <= len(text if lengths is None else lengths):
        return None
    if lengths is not None:
        start += sum(lengths[:start])  # a space follows each token
        end += sum(lengths[:end]) - 1
    return (start, end) if has_token(text[start:end]) else None


def _span(pos: Any, name: str | None, text: str, lengths: tuple[int, ...] | None, remark: Remark) -> Span:
    """The character span that `pos` marks, checked against the entity's name."""
    try:
        is_plain = type(pos) in (list, tuple) and len(pos) == 2 and type(pos[0]) is type(pos[1]) is int
        start, end = pos if is_plain else msgspec.convert(pos, tuple[int, int], strict=False)
    except msgspec.ValidationError:
        raise BadRow(f'"pos" must be two whole numbers, not {pos!r:.40}') from None
    if name and lengths is None and not text.isascii():
        start, end = recounted(text, (start, end), name) or (start, end)
    span = _characters(start, end, text, lengths)
    if span:
        marked = text[span[0] : span[1]]
        if name is None or marked == name or same_name(marked, name):
            return span
    pos = [start, end]
    inclusive = _characters(start, end + 1, text, lengths)
    if name and inclusive and same_name(text[slice(*inclusive)], name):
        remark('"pos" ends inside the name, so its end was read as inclusive')
        return inclusive
    if span is None:
        raise BadRow(f'"pos" {pos} is empty or outside the sentence')
    if name and not part_of_name(text[slice(*span)], name):
        raise BadRow(f'the entity {name!r} is not at "pos" {pos}, which marks {text[slice(*span)]!r:.60}')
    return span


def _gold(fields: dict[str, Any]) -> tuple[str, ...] | None:
    gold = fields.pop(GOLD, None) if GOLD in fields else fields.pop(TRAINING_GOLD, None)
    if gold is None:
        return None
    if not isinstance(gold, list | tuple):
        raise BadRow("the gold labels are not a list")
    return tuple(_name(label, "gold label") for label in gold)


def _tree(row: Row, remark: Remark) -> Tree | None:
    for heads_field, labels_field in _TREE_FIELDS:
        if heads_field not in row.extra:
            continue
        try:
            heads = msgspec.convert(row.extra[heads_field], tuple[int, ...], strict=False)
            unlabelled = ("",) * len(heads)
            labels = msgspec.convert(row.extra.get(labels_field, unlabelled), tuple[str, ...])
        except msgspec.ValidationError:
            heads = ()
            labels = ()
        if not len(heads) == len(labels) == len(tokenize(row).words):
            remark("the dependency parse is ignored: it needs one head and one label for each token")
            return None
        if fault := tree_fault(heads):
            remark(f"the dependency parse cannot be drawn: {fault}")
        return Tree(heads, labels, "the imported file", *(_tags(row, name, len(heads)) for name in ("pos", "ner")))
    return None


def _tags(row: Row, name: str, count: int) -> tuple[str, ...]:
    tags = row.extra.get(f"stanford_{name}")
    return tuple(map(str, tags)) if isinstance(tags, list) and len(tags) == count else ()


def write(row: Row, for_training: bool) -> bytes:
    """One line that is valid both as JSON and as Python, since OpenNRE evaluates it.

    OpenNRE refuses a training file that has `anno_relation_list`, so there gold labels get another name.
    """
    extra = dict(row.extra)
    record: dict[str, Any] = {"id": extra.pop("id")} if type(extra.get("id")) in (str, int) else {}
    if row.token_lengths is None:
        record["text"] = row.text
        spans = [(m.start, m.end) for m in row.mentions]
    else:
        record["token"], spans = tokenize(row)
    packed = {}
    for role, mention, span in zip(ROLES, row.mentions, spans):
        record[role] = {"id": mention.id, "name": mention.name, "pos": span}
        if mention.type:
            record[role]["type"] = mention.type
        rest = extra.pop(role, {})
        if _is_python(rest):
            record[role] |= rest
        else:
            packed[role] = rest
    record["relation"] = row.label
    if row.split:
        record["split"] = row.split
    if row.gold is not None:
        record[TRAINING_GOLD if for_training else GOLD] = row.gold
    for key, value in extra.items():
        if key not in record and _is_python(value):
            record[key] = value
        else:
            packed[key] = value
    if packed:
        record[PACKED] = msgspec.json.encode(packed).decode()
    # Not ASCII-escaped: Python would read an escaped emoji as two characters and shift the offsets.
    return msgspec.json.encode(record) + b"\n"


def _is_python(value: Any) -> bool:
    """Whether a value's JSON has no `true`, `false` or `null`."""
    if isinstance(value, dict):
        return all(map(_is_python, value.values()))
    if isinstance(value, list | tuple):
        return all(map(_is_python, value))
    return value is not None and not isinstance(value, bool)
