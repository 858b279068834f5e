"""FewRel: an entity is its name, its id, and the tokens of each of its mentions."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from core.domain.errors import BadRow
from core.formats.format import Format, Layout
from core.formats.json_file import shaped
from core.formats.opennre import Remark


def _convert(record: dict[str, Any], remark: Remark) -> Iterator[dict[str, Any]]:
    """Of several mentions, the two that lie closest are taken."""
    entities = [shaped(record.get(role), tuple[str, str, list[list[int]]]) for role in "ht"]
    pairs = [pair for pair in product(*(mentions for _, _, mentions in entities)) if all(pair)]
    if not pairs:
        raise BadRow("an entity has no mention")
    closest = min(pairs, key=lambda pair: (bool({*pair[0]} & {*pair[1]}), abs(pair[0][0] - pair[1][0])))
    for role, (_, id_, _), tokens in zip("ht", entities, closest):
        record[role] = {"id": id_, "pos": [tokens[0], tokens[-1] + 1]}
    record["token"] = record.pop("tokens", None)
    yield record


FORMAT = Format(
    layouts=[Layout("FewRel", lambda record: "tokens" in record and isinstance(record.get("h"), list), _convert)]
)
