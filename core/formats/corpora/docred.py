"""DocRED: documents whose entities have several mentions. A pair with no label has no relation."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from msgspec import Struct

from core.domain.documents import make_document, pairs_of
from core.domain.errors import BadRow
from core.domain.records import NA, Entity, Row
from core.domain.text import has_token
from core.formats.format import Format, Layout, having
from core.formats.json_file import shaped
from core.formats.opennre import Remark
from core.formats.readers import Parsed


class _Mention(Struct):
    name: str
    sent_id: int
    pos: tuple[int, int]
    type: str = ""


class _Label(Struct):
    h: int
    t: int
    r: str
    evidence: list[int] = []


class _Record(Struct):
    sents: list[list[str]]
    vertexSet: list[list[_Mention]]
    labels: list[_Label]
    title: str = ""


def _convert(fields: dict[str, Any], remark: Remark) -> Iterator[Parsed]:
    record = shaped(fields, _Record)
    starts = list(accumulate(map(len, record.sents), initial=0))
    entities = []
    for mentions in record.vertexSet:
        if not mentions:
            raise BadRow("an entity has no mention")
        for each in mentions:
            if not (
                0 <= each.sent_id < len(record.sents)
                and 0 <= each.pos[0] < each.pos[1] <= len(record.sents[each.sent_id])
            ):
                raise BadRow(f"the mention {each.name!r} lies outside its sentence")
            if not has_token(" ".join(record.sents[each.sent_id][slice(*each.pos)])):
                raise BadRow(f"the mention {each.name!r} marks no word")
        spans = {(starts[each.sent_id] + each.pos[0], starts[each.sent_id] + each.pos[1]) for each in mentions}
        entities.append(Entity(mentions[0].name, mentions[0].type, tuple(sorted(spans))))
    labels = defaultdict(set)
    for label in record.labels:
        if not label.r.strip():
            yield BadRow("the relation is empty")
        elif label.h == label.t or not (0 <= label.h < len(entities) and 0 <= label.t < len(entities)):
            yield BadRow(f"the label {label.r} does not join two of the document's entities")
        else:
            labels[label.h, label.t].add(label.r)
    evidence = {
        (each.h, each.t, n)
        for each in record.labels
        for n in each.evidence
        if (each.h, each.t) in labels and 0 <= n < len(record.sents)
    }
    document = make_document(record.title, record.sents, entities, sorted(evidence))
    yield document
    for pair, text, lengths, mentions_ in pairs_of(document):
        for name in sorted(labels.get(pair, [NA])):
            yield Row(0, text, mentions_, name, lengths)


FORMAT = Format(layouts=[Layout("DocRED", having("sents", "vertexSet"), _convert)])
