"""The JSON that Prodigy, doccano and Label Studio export, and tasks for Label Studio."""

from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from msgspec import Struct

from core.domain.records import Row
from core.formats.format import Format, Layout, having
from core.formats.json_file import shaped
from core.formats.mentions import from_utf16
from core.formats.opennre import Remark
from core.formats.readers import Parsed
from core.formats.standoff import Link, Marked, rows_of_links
from core.formats.writing import UNTYPED, ListWriter, carried


class _Span(Struct, frozen=True):
    start: int
    end: int
    label: str | None = None


class _Named(Struct):
    start: int | None = None
    end: int | None = None
    text: str | None = None


class _Arrow(Struct):
    head_span: _Span
    child_span: _Span
    label: str


def _prodigy(record: dict[str, Any], remark: Remark) -> Iterator[Parsed]:
    answer = record.get("answer", "accept")
    if answer != "accept":
        remark(f"skipped, since its answer is {answer!r}")
        return
    arrows = shaped(record.get("relations") or [], list[_Arrow])
    text = shaped(record.get("text"), str)
    named = {(each.start, each.end): each.text for each in shaped(record.get("spans") or [], list[_Named])}
    ends = {span for each in arrows for span in (each.head_span, each.child_span)}
    spans = {each: Marked(each.start, each.end, each.label or "", named.get((each.start, each.end))) for each in ends}
    fields: dict[str, Any] = {name: record[name] for name in ("id", "meta", "split") if name in record}
    yield from rows_of_links(text, spans, [Link((a.head_span, a.child_span), a.label) for a in arrows], fields, remark)


class _Entity(Struct):
    id: int | str
    start_offset: int
    end_offset: int
    label: str = ""


class _Relation(Struct):
    from_id: int | str
    to_id: int | str
    type: str


def _doccano(record: dict[str, Any], remark: Remark) -> Iterator[Parsed]:
    """Its offsets count UTF-16 units."""
    text = shaped(record.pop("text", None), str)
    spans: dict[int | str, Marked] = {}
    is_plain = text.isascii() or max(text) <= "\uffff"
    for each in shaped(record.pop("entities", None), list[_Entity]):
        start, end = (at if is_plain else from_utf16(text, at) for at in (each.start_offset, each.end_offset))
        spans[each.id] = Marked(start, end, each.label)
    relations = shaped(record.pop("relations", None) or [], list[_Relation])
    yield from rows_of_links(text, spans, [Link((r.from_id, r.to_id), r.type) for r in relations], record, remark)


class _Value(Struct):
    start: Any = None
    end: Any = None
    text: Any = None
    labels: list[str] = []


class _Result(Struct):
    type: str = ""
    id: str | None = None
    to_name: str = ""
    value: _Value | None = None
    meta: dict[str, Any] = {}
    from_id: str = ""
    to_id: str = ""
    direction: str = "right"
    labels: list[str] | None = None


class _Annotation(Struct):
    result: list[_Result] = []
    was_cancelled: bool = False


def _label_studio(record: dict[str, Any], remark: Remark) -> Iterator[Parsed]:
    """Every annotation that was not cancelled counts. A model's predictions do not."""
    data = dict(shaped(record.get("data"), dict[str, Any]))
    spans: dict[tuple[int, str | None], Marked] = {}
    links: list[Link] = []
    names = ["text"]
    for number, annotation in enumerate(shaped(record.get("annotations") or [], list[_Annotation])):
        if annotation.was_cancelled:
            continue
        for each in annotation.result:
            if each.type == "relation":
                ends = (number, each.from_id), (number, each.to_id)
                ways = {"left": [ends[::-1]], "bi": [ends, ends[::-1]]}.get(each.direction, [ends])
                links += [Link(way, label) for way in ways for label in each.labels or [""]]
            elif each.value and type(each.value.start) is type(each.value.end) is int:
                value = each.value
                id_and_name = shaped(each.meta.get("text") or [], list[str])
                spans[number, each.id] = Marked(
                    start=value.start,
                    end=value.end,
                    type=next((label for label in value.labels if label != UNTYPED), ""),
                    text=value.text if isinstance(value.text, str) else None,
                    id=id_and_name[0] if id_and_name else None,
                    name=id_and_name[1] if len(id_and_name) > 1 else None,
                )
                names.insert(0, each.to_name)
    texts = [name for name, value in data.items() if isinstance(value, str)]
    name = next((name for name in names if name in texts), max(texts, key=lambda name: len(data[name]), default=""))
    text = shaped(data.pop(name, None), str)
    yield from rows_of_links(text, spans, links, {"id": record.get("id")} | data if "id" in record else data, remark)


class LabelStudioWriter(ListWriter):
    """A task for each row, and the labelling configuration that the tasks need."""

    lacks = "the files' own tokens and parses"

    def begin(self) -> None:
        super().begin()
        self.types = {UNTYPED}
        self.labels = set[str]()

    def record(self, row: Row) -> dict[str, Any]:
        results: list[dict[str, Any]] = []
        for role, mention in zip("ht", row.mentions):
            kind = mention.type or UNTYPED
            text = row.text[mention.start : mention.end]
            value = {"start": mention.start, "end": mention.end, "text": text, "labels": [kind]}
            known = {"text": [mention.id] if mention.name == text else [mention.id, mention.name]}
            results.append(
                {"id": role, "type": "labels", "from_name": "label", "to_name": "text", "value": value, "meta": known}
            )
            self.types.add(kind)
        results.append({"type": "relation", "from_id": "h", "to_id": "t", "direction": "right", "labels": [row.label]})
        self.labels.add(row.label)
        return {"data": {"text": row.text} | carried(row), "annotations": [{"result": results}]}

    def finish(self) -> list[Path]:
        relations, labels = (
            "".join(f'    <{tag} value="{escape(name)}"/>\n' for name in sorted(names))
            for tag, names in (("Relation", self.labels), ("Label", self.types))
        )
        path = self.path.with_name(f"{self.path.stem}.config.xml")
        with self.delivery.open(path) as stream:
            stream.write(
                f'<View>\n  <Relations>\n{relations}  </Relations>\n  <Labels name="label" toName="text">\n{labels}'
                '  </Labels>\n  <Text name="text" value="$text"/>\n</View>\n'.encode()
            )
        return [*super().finish(), path]


FORMAT = Format(
    layouts=[
        Layout("Prodigy", lambda r: "text" in r and ("_view_id" in r or "spans" in r) and "relations" in r, _prodigy),
        Layout("doccano", having("text", "entities", "relations"), _doccano),
        Layout("Label Studio", having("data", "annotations"), _label_studio),
    ],
    writers={"label-studio": LabelStudioWriter},
)
