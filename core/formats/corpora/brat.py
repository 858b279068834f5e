"""brat's standoff files: a text, and beside it the spans and relations in a `.ann` file."""

import re
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from urllib.parse import quote, unquote

from msgspec import json

from core.domain.errors import BadRow, FileError
from core.domain.records import Row
from core.formats.format import Format
from core.formats.json_file import MAX_WHOLE
from core.formats.lines import Line, TextFile, json_value
from core.formats.opennre import Remark, fields_of
from core.formats.readers import Parsed, Reader, Record, parsed
from core.formats.standoff import Link, Marked, rows_of_links
from core.formats.writing import ONE_LINE, UNTYPED, Writer, carried

PER_FILE = 200
OWN = "bagwise"
_SPAN = re.compile(r"(?P<id>T\S+)\s+(?P<type>\S+) (?P<start>\d+) (?:\d+;\d+ )*(?P<end>\d+)\s(?P<text>.*)")
_RELATION = re.compile(r"(?P<id>R\S+)\s+(?P<label>\S+) [^\s:]+:(?P<head>\S+) [^\s:]+:(?P<tail>\S+)\s*")
_REFERENCE = re.compile(r"N\S+\s+Reference (?P<span>\S+) (?P<source>[^\s:]+):(?P<id>\S+)\s?(?P<name>.*)")
_NOTE = re.compile(r'#\S*\s+AnnotatorNotes (?P<relation>R\S+)\s(?P<json>\{"relation":.*)')
_NUMBERED = re.compile(r"[0-9]{6}\.(txt|ann)")
_UNFIT = re.compile(r"[^A-Za-z0-9_-]")


def _spans(lines: list[Line]) -> dict[str, Marked]:
    """By their ids, with the entities that references give them."""
    spans = {}
    for line in lines:
        if match := _SPAN.fullmatch(line.text):
            # A span in pieces is taken whole, so its text cannot be compared.
            is_in_pieces = ";" in line.text[: match.start("text")]
            kind = "" if match["type"] == UNTYPED else match["type"]
            text = None if is_in_pieces else match["text"]
            spans[match["id"]] = Marked(int(match["start"]), int(match["end"]), kind, text)
    for line in lines:
        match = _REFERENCE.fullmatch(line.text)
        if match and match["span"] in spans:
            span = spans[match["span"]]
            if match["source"] == OWN:
                spans[match["span"]] = span._replace(id=unquote(match["id"]), name=match["name"])
            else:
                spans[match["span"]] = span._replace(id=f"{match['source']}:{match['id']}", name=None)
    return spans


def _records(file: TextFile) -> Iterator[Record]:
    """Events are no relations between two entities, so they are reported and skipped."""
    lines = list(file)
    for line in lines:  # any line may describe another's entities
        file.require_text(line)
    spans = _spans(lines)
    beside = TextFile(file.path.with_suffix(".txt"))
    texts = [beside.read_checked(MAX_WHOLE, newline) for newline in ("", None)]  # line ends may have changed since
    text = max(texts, key=lambda each: sum(each[span.start : span.end] == span.text for span in spans.values()))
    notes = {note["relation"]: note["json"] for line in lines if (note := _NOTE.fullmatch(line.text))}

    def parse(line: Line, remark: Remark) -> Iterator[Parsed]:
        kind = line.text[0]
        links = []
        if match := _RELATION.fullmatch(line.text):
            fields = fields_of(json_value(notes[match["id"]]), "the note") if match["id"] in notes else {}
            label = str(fields.pop("relation", ""))
            ends = match["head"], match["tail"]
            for end, name in zip(ends, fields.pop("types", ())):
                if end in spans and _UNFIT.sub("_", str(name)) == spans[end].type:
                    spans[end] = spans[end]._replace(type=name)
            if _UNFIT.sub("_", label) != match["label"]:  # changed in brat since the note was written
                label = match["label"]
            links = [Link(ends, label, fields)]
        elif kind == "*":
            label, *members = line.text[1:].split() or [""]
            links = [Link(pair, label) for pair in permutations(members[:50], 2)]
        elif kind == "E":
            remark("an event is not a relation between two entities, so it is skipped")
        elif kind not in "AMN#" and not _SPAN.fullmatch(line.text):
            raise BadRow("this is not a line of brat's annotations")
        if links:
            document = {} if notes else {"document": file.path.stem}
            yield from rows_of_links(text, spans, links, document, remark, by_line=True)

    return parsed(file.path, lines, parse)


def by_name(file: TextFile) -> Reader | None:
    if file.path.suffix.lower() != ".ann":
        return None
    if not file.path.with_suffix(".txt").is_file():
        raise FileError(file.path, f"its text, {file.path.stem}.txt, is not beside it")
    return Reader("brat", lambda: _records(file))


class BratWriter(Writer):
    """A folder of documents with a row on each line. A note on each relation holds its real name and other fields."""

    suffix = ""
    lacks = "the files' own tokens and parses"

    def begin(self) -> None:
        if self.path.is_file():
            raise FileError(self.path, "this is a file, where a folder is to be written")
        self._texts: list[str] = []
        self._notes: list[str] = []
        self._at = 0
        self._files = 0
        self._types: dict[str, str] = {}
        self._labels: dict[str, str] = {}

    @staticmethod
    def _fitted(names: dict[str, str], name: str) -> str:
        return names.get(name) or names.setdefault(name, _UNFIT.sub("_", name))

    def write(self, row: Row) -> None:
        text = self.on_one_line(row.text)
        number = len(self._texts) + 1
        at = self._at
        for n, m in enumerate(row.mentions, 2 * number - 1):
            kind = self._fitted(self._types, m.type or UNTYPED)
            self._notes.append(
                f"T{n}\t{kind} {at + m.start} {at + m.end}\t{text[m.start : m.end]}\n"
                f"N{n}\tReference T{n} {OWN}:{quote(m.id, '/@')}\t{m.name.translate(ONE_LINE)}\n"
            )
        note = json.encode({"relation": row.label, "types": [m.type for m in row.mentions]} | carried(row)).decode()
        self._notes.append(
            f"R{number}\t{self._fitted(self._labels, row.label)} Arg1:T{2 * number - 1} Arg2:T{2 * number}\t\n"
            f"#{number}\tAnnotatorNotes R{number}\t{note}\n"
        )
        self._texts.append(text + "\n")
        self._at += len(text) + 1
        if number == PER_FILE:
            self._flush()

    def _flush(self) -> None:
        self._files += 1
        for suffix, lines in ((".txt", self._texts), (".ann", self._notes)):
            self.delivery.write(self.path / f"{self._files:06}{suffix}", "".join(lines).encode())
        self._texts = []
        self._notes = []
        self._at = 0

    def finish(self) -> list[Path]:
        if self._texts:
            self._flush()
        relations = [f"{name}\tArg1:<ENTITY>, Arg2:<ENTITY>" for name in sorted({*self._labels.values()})]
        sections = ["# Bagwise", "[entities]", *sorted({*self._types.values()}), "[relations]", *relations]
        sections += ["<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>", "[events]", "[attributes]", ""]
        self.delivery.write(self.path / "annotation.conf", "\n".join(sections).encode())
        for path in self.path.iterdir():
            if _NUMBERED.fullmatch(path.name) and int(path.stem) > self._files:  # left by a longer export
                self.delivery.remove(path)
        return [self.path]


FORMAT = Format(by_name=by_name, writers={"brat": BratWriter})
