"""TACRED's records, and Peng et al.'s graphs in the same style. Both give inclusive token ranges."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from core.domain.errors import BadRow
from core.domain.records import Row
from core.domain.text import tokenize
from core.formats.format import Format, Layout, having
from core.formats.json_file import shaped
from core.formats.opennre import ROLES, Remark, in_own_text
from core.formats.writing import ListWriter, carried

_PREFIXES = "subj", "obj", "third"


def _convert(prefixes: Sequence[str], record: dict[str, Any], remark: Remark) -> Iterator[dict[str, Any]]:
    for role, prefix in zip(ROLES, prefixes):
        if role == ROLES[2] and f"{prefix}_start" not in record:
            break
        try:
            start, end = shaped([record.pop(f"{prefix}_{edge}", None) for edge in ("start", "end")], tuple[int, int])
        except BadRow:
            raise BadRow(f"{prefix}_start and {prefix}_end must be whole numbers") from None
        record[role] = {"pos": [start, end + 1], "type": record.pop(f"{prefix}_type", "")}
        record[role] |= {part: record.pop(f"{prefix}_{part}", None) for part in ("id", "name")}
    if "token" not in record:
        record["token"] = record.pop("tokens", None)
    yield in_own_text(record)


class TacredWriter(ListWriter):
    lacks = "the spacing between tokens, or parses that neither the files nor `bagwise parse` gave"
    most_entities = 3
    negative = "no_relation"
    wants_trees = True

    def record(self, row: Row) -> dict[str, Any]:
        words, entities = tokenize(row)
        record: dict[str, Any] = {"id": "", "relation": row.label, "token": words}
        for prefix, mention, (start, end) in zip(_PREFIXES, row.mentions, entities):
            record |= {f"{prefix}_start": start, f"{prefix}_end": end - 1, f"{prefix}_type": mention.type}
            record |= {f"{prefix}_id": mention.id, f"{prefix}_name": mention.name}
        if tree := row.tree:
            parts = {"pos": tree.tags, "ner": tree.kinds, "head": tree.heads, "deprel": tree.labels}
            record |= {f"stanford_{name}": part for name, part in parts.items() if part}
        return (
            {name: value for name, value in carried(row).items() if name not in ROLES}
            | record
            | {"id": row.extra["id"]}
        )


FORMAT = Format(
    layouts=[
        Layout("TACRED", having("subj_start", "obj_start"), partial(_convert, _PREFIXES)),
        Layout("Peng's graphs", having("first_start", "second_start"), partial(_convert, ("first", "second", "third"))),
    ],
    writers={"tacred": TacredWriter},
)
