"""SemEval-2010 Task 8: the original blocks of lines, and the tokenised table with its file of dependencies."""

import re
from collections.abc import Iterator
from itertools import repeat
from pathlib import Path
from typing import Any

from msgspec import json

from core.domain.errors import BadRow, FileError
from core.domain.records import Row
from core.formats.format import Format
from core.formats.lines import Line, TextFile, json_value
from core.formats.marks import TAG, has_marks, mark, unmark
from core.formats.opennre import ROLES, Remark, fields_of, in_own_text
from core.formats.readers import Reader, Record, parsed
from core.formats.writing import ONE_LINE, Writer, carried

NUMBERED = re.compile(r'\s*([^\s"]+)\s+"(.*)"\s*')
_OPENS = re.compile(r'\s*\d+\s+"')
_COMMENT = re.compile(r"comment:\s*(.*)", re.IGNORECASE)
_DEPENDENT = 1
"""Its place in an arc of head, dependent and label."""


def dependencies_of(path: Path) -> Path:
    return path.with_name(path.name + ".dep")


def _opens_block(text: str) -> bool:
    return bool(_OPENS.match(text)) or (not _COMMENT.match(text) and has_marks(text))


def _blocks(file: TextFile) -> Iterator[Line]:
    """A sentence's line, joined with those of its relation and its comment."""
    block: Line | None = None
    for line in file:
        if _opens_block(line.text):
            if block:
                yield block
            block = line
        elif block:
            block = Line(block.number, f"{block.text}\n{line.text}", line.ended)
    if block:
        yield block


def _parse_block(block: Line, remark: Remark) -> Iterator[dict[str, Any]]:
    first, *rest = map(str.strip, block.text.split("\n"))
    numbered = NUMBERED.fullmatch(first)
    if not numbered:
        raise BadRow("expected an id and a sentence in quotation marks")
    labels = []
    comments = []
    for line in rest:
        comment = _COMMENT.match(line)
        if not comment:
            labels.append(line)
        elif comment[1]:
            comments.append(comment[1])
    if len(labels) != 1 or (not block.ended and labels == rest and not re.search(r"\)$|^other$", labels[0], re.I)):
        raise BadRow("one line with the whole relation must follow the sentence")
    text, spans = unmark(numbered[2])
    fields: dict[str, Any] = {"id": numbered[1], "text": text, "relation": labels[0]}
    fields |= {role: {"pos": span} for role, span in zip(ROLES, spans)}
    if comments and comments[0].startswith('{"h":'):  # as `SemEvalWriter` leaves it
        known = fields_of(json_value(comments[0]), "the comment")
        fields |= known | {role: fields_of(known.get(role), role) | {"pos": span} for role, span in zip("ht", spans)}
    elif comments:
        fields["comment"] = comments[0]
    yield in_own_text(fields)


def _trees(path: Path) -> Iterator[list[list[str]]]:
    """Lines of head, dependent and label, with a blank line after each sentence."""
    tree = list[list[str]]()
    last = 0
    file = TextFile(path)
    for line in file:
        file.require_text(line)
        if tree and line.number > last + 1:
            yield tree
            tree = []
        cells = line.text.split()
        tree.append(cells)
        if len(cells) != 3 or not (cells[0] + cells[1]).isdecimal():
            raise FileError(path, "expected a head, a dependent and a label", line.number)
        last = line.number
    if tree:
        yield tree


def _is_row(text: str) -> bool:
    cells = text.strip().split("\t")
    return len(cells) == 4 and has_marks(cells[3]) and cells[3].count(" <") >= 3


def _table(file: TextFile) -> Iterator[Record]:
    beside = dependencies_of(file.path)
    trees = _trees(beside) if beside.is_file() else repeat(list[list[str]]())
    first = next(line.number for line in file.head if _is_row(line.text))

    def parse(line: Line, remark: Remark) -> Iterator[dict[str, Any]]:
        if line.number < first:
            remark("skipped as a title or header")
            return
        tree = next(trees, None)
        if tree is None:
            raise FileError(beside, f"it has no tree for line {line.number} of {file.path.name}")
        cells = line.text.strip().split("\t")
        if len(cells) != 4:
            raise BadRow(f"expected 4 columns (head, tail, relation, sentence) but found {len(cells)}")
        _, _, relation, sentence = cells
        text, spans = unmark(sentence)
        fields: dict[str, Any] = {"token": text.split(" "), "relation": relation}
        for role, (start, end) in zip(ROLES, spans):
            fields[role] = {"pos": [text.count(" ", 0, start), text.count(" ", 0, end) + 1]}
        if tree:
            arcs = sorted(tree, key=lambda arc: int(arc[_DEPENDENT]))
            fields["heads"] = [int(head) for head, _, _ in arcs]
            fields["deprels"] = [label for _, _, label in arcs]
        yield in_own_text(fields)

    return parsed(file.path, file, parse)


class SemEvalWriter(Writer):
    """Rows are numbered from 1, as its scorer needs. The comment holds the ids and other fields, as JSON."""

    suffix = ".txt"
    negative = "Other"
    lacks = "the files' own tokens and parses"

    def begin(self) -> None:
        super().begin()
        self._count = 0

    def write(self, row: Row) -> None:
        if TAG.search(row.text):
            self.changes["hold text that looks like an entity mark, and were left out"] += 1
            return
        self._count += 1
        text = mark(self.on_one_line(row.text), [(m.start, m.end) for m in row.mentions])
        fields = carried(row)
        known = {
            r: {"id": m.id, "name": m.name, "type": m.type} | fields.pop(r, {}) for r, m in zip("ht", row.mentions)
        }
        block = f'{self._count}\t"{text}"\n{row.label.translate(ONE_LINE)}\nComment: '.encode()
        self.stream.write(block + json.encode(known | fields) + b"\n\n")


def by_content(file: TextFile) -> Reader | None:
    if any(_is_row(line.text) for line in file.head[:5]):
        return Reader("SemEval, parsed", lambda: _table(file))
    numbered = [bool(NUMBERED.fullmatch(line.text)) and has_marks(line.text) for line in file.head]
    if len(numbered) > 1 and all(numbered):
        cause = "these sentences have no relations. Import the file that has them, or give this one to `predict`"
        raise FileError(file.path, cause, file.head[0].number)
    return Reader("SemEval", lambda: parsed(file.path, _blocks(file), _parse_block)) if any(numbered[:5]) else None


FORMAT = Format(by_content=by_content, writers={"semeval": SemEvalWriter})
