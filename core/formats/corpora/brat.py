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
from core.formats.readers import Found, Reader, Record, parsed
from core.formats.standoff import Link, Marked, rows_of_links
from core.formats.writing import ONE_LINE, UNTYPED, Writer, carried

PER_FILE = 200
OWN = "bagwise"
_SPAN = re.compile(r"(T\S+)\s+(\S+) (\d+) (?:\d+;\d+ )*(\d+)\s(.*)")
_RELATION = re.compile(r"(R\S+)\s+(\S+) [^\s:]+:(\S+) [^\s:]+:(\S+)\s*")
_REFERENCE = re.compile(r"N\S+\s+Reference (\S+) ([^\s:]+):(\S+)\s?(.*)")
_NOTE = re.compile(r'#\S*\s+AnnotatorNotes (R\S+)\s(\{"relation":.*)')
_NUMBERED = re.compile(r"[0-9]{6}\.(txt|ann)")
_UNFIT = re.compile(r"[^A-Za-z0-9_-]")


def _records(file: TextFile) -> Iterator[Record]:
    """Events are no relations between two entities, so they are reported and skipped."""
    beside, lines = TextFile(file.path.with_suffix(".txt")), list(file)
    for line in lines:  # any line may describe another's entities
        file.require_text(line)
    given = [found for line in lines if (found := _SPAN.fullmatch(line.text))]
    # A span in pieces is taken whole, so its text cannot be compared.
    spans = {
        f[1]: Marked(int(f[3]), int(f[4]), f[2] * (f[2] != UNTYPED), None if ";" in f[0][: f.start(5)] else f[5])
        for f in given
    }
    texts = [beside.read_checked(MAX_WHOLE, newline) for newline in ("", None)]  # line ends may have changed since
    text = max(texts, key=lambda each: sum(each[span.start : span.end] == span.text for span in spans.values()))
    for found in filter(None, (_REFERENCE.fullmatch(line.text) for line in lines)):
        if span := spans.get(found[1]):
            is_own = found[2] == OWN
            known = unquote(found[3]) if is_own else f"{found[2]}:{found[3]}"
            spans[found[1]] = span._replace(id=known, name=found[4] if is_own else None)
    notes = {found[1]: found[2] for line in lines if (found := _NOTE.fullmatch(line.text))}

    def parse(line: Line, remark: Remark) -> Iterator[Found]:
        kind, links = line.text[0], []
        if found := _RELATION.fullmatch(line.text):
            fields = fields_of(json_value(notes[found[1]]), "the note") if found[1] in notes else {}
            label = str(fields.pop("relation", ""))
            ends, types = (found[3], found[4]), fields.pop("types", ())
            for end, name in zip(ends, types):
                if end in spans and _UNFIT.sub("_", str(name)) == spans[end].type:
                    spans[end] = spans[end]._replace(type=name)
            links = [Link(ends, label if _UNFIT.sub("_", label) == found[2] else found[2], fields)]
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

    suffix, lacks = "", "the files' own tokens and parses"

    def begin(self) -> None:
        if self.path.is_file():
            raise FileError(self.path, "this is a file, where a folder is to be written")
        self._texts, self._notes, self._at, self._files = list[str](), list[str](), 0, 0
        self._types, self._labels = dict[str, str](), dict[str, str]()

    @staticmethod
    def _fitted(names: dict[str, str], name: str) -> str:
        return names.get(name) or names.setdefault(name, _UNFIT.sub("_", name))

    def write(self, row: Row) -> None:
        text, number, at = self.on_one_line(row.text), len(self._texts) + 1, self._at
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
        self._texts, self._notes, self._at = [], [], 0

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
