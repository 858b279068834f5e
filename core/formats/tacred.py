"""TACRED's records, and Peng et al.'s graphs in the same style. Both give inclusive token ranges."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from core.errors import BadRow
from core.formats.json_file import Layout, having, shaped
from core.formats.opennre import ROLES, Remark, in_own_text


def _convert(prefixes: Sequence[str], record: dict[str, Any], remark: Remark) -> Iterator[dict[str, Any]]:
    for role, prefix in zip(ROLES, prefixes):
        if role == ROLES[2] and f"{prefix}_start" not in record:
            break
        try:
            start, end = shaped([record.pop(f"{prefix}_start"), record.pop(f"{prefix}_end")], tuple[int, int])
        except KeyError as missing:
            raise BadRow(f"{missing} is missing") from None
        record[role] = {"pos": [start, end + 1], "type": record.pop(f"{prefix}_type", "")}
        record[role] |= {"id": record.pop(f"{prefix}_id")} if f"{prefix}_id" in record else {}
    if "token" not in record:
        record["token"] = record.pop("tokens", None)
    yield in_own_text(record)


TACRED = Layout("TACRED", having("subj_start", "obj_start"), partial(_convert, ("subj", "obj", "third")))
PENG = Layout("Peng's graphs", having("first_start", "second_start"), partial(_convert, ("first", "second", "third")))
