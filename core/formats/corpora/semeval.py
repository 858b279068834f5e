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
    yield from [block] if block else []


def _parse_block(block: Line, remark: Remark) -> Iterator[dict[str, Any]]:
    first, *rest = map(str.strip, block.text.split("\n"))
    if not (found := NUMBERED.fullmatch(first)):
        raise BadRow("expected an id and a sentence in quotation marks")
    labels, comments = [], []
    for line in rest:
        if not (comment := _COMMENT.match(line)):
            labels.append(line)
        elif comment[1]:
            comments.append(comment[1])
    if len(labels) != 1 or (not block.ended and labels == rest and not re.search(r"\)$|^other$", labels[0], re.I)):
        raise BadRow("one line with the whole relation must follow the sentence")
    text, spans = unmark(found[2])
    fields: dict[str, Any] = {"id": found[1], "text": text, "relation": labels[0]}
    fields |= {role: {"pos": span} for role, span in zip(ROLES, spans)}
    if comments and comments[0].startswith('{"h":'):  # as `SemEvalWriter` leaves it
        known = fields_of(json_value(comments[0]), "the comment")
        fields |= known | {role: fields_of(known.get(role), role) | {"pos": span} for role, span in zip("ht", spans)}
    elif comments:
        fields["comment"] = comments[0]
    yield in_own_text(fields)


def _trees(path: Path) -> Iterator[list[list[str]]]:
    """Lines of head, dependent and label, with a blank line after each sentence."""
    tree, last = list[list[str]](), 0
    file = TextFile(path)
    for line in file:
        file.require_text(line)
        if tree and line.number > last + 1:
            yield tree
            tree = []
        tree.append(cells := line.text.split())
        if len(cells) != 3 or not (cells[0] + cells[1]).isdecimal():
            raise FileError(path, "expected a head, a dependent and a label", line.number)
        last = line.number
    yield from [tree] if tree else []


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
        if (tree := next(trees, None)) is None:
            raise FileError(beside, f"it has no tree for line {line.number} of {file.path.name}")
        if len(cells := line.text.strip().split("\t")) != 4:
            raise BadRow(f"expected 4 columns (head, tail, relation, sentence) but found {len(cells)}")
        text, spans = unmark(cells[3])
        fields: dict[str, Any] = {"token": text.split(" "), "relation": cells[2]}
        for role, (start, end) in zip(ROLES, spans):
            fields[role] = {"pos": [text.count(" ", 0, start), text.count(" ", 0, end) + 1]}
        if tree := sorted(tree, key=lambda arc: int(arc[1])):
            fields |= {"heads": [int(arc[0]) for arc in tree], "deprels": [arc[2] for arc in tree]}
        yield in_own_text(fields)

    return parsed(file.path, file, parse)


class SemEvalWriter(Writer):
    """Rows are numbered from 1, as its scorer needs. The comment holds the ids and other fields, as JSON."""

    suffix, negative, lacks = ".txt", "Other", "the files' own tokens and parses"

    def begin(self) -> None:
        super().begin()
        self._count = 0

    def write(self, row: Row) -> None:
        if TAG.search(row.text):
            self.changes["hold text that looks like an entity mark, and were left out"] += 1
            return
        self._count += 1
        text, fields = mark(self.on_one_line(row.text), [(m.start, m.end) for m in row.mentions]), carried(row)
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
