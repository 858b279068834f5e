"""NYT10's line format and GIDS's table: head id, tail id, head, tail, relation, sentence, `###END###`."""

import re
from collections.abc import Callable

from core.domain.errors import BadRow
from core.domain.records import Mention, Row
from core.formats.format import Format
from core.formats.lines import SEPARATORS, Line, TextFile, cells
from core.formats.mentions import check_text, locate
from core.formats.readers import Reader, parsed

END = "###END###"
COLUMNS = ("head id", "tail id", "head", "tail", "relation", "sentence")
_WIDTH = len(COLUMNS)
_RELATION = COLUMNS.index("relation")
_SENTENCE = COLUMNS.index("sentence")
_RELATION_HEADER = re.compile(r"(relation|rel|label)s?([ _-]?(name|type|label))?", re.IGNORECASE)


class _Parser:
    def __init__(self, separator: str) -> None:
        self.separator = separator
        self.first_row = 0
        self.rows_have_end = False

    def split(self, text: str) -> list[str]:
        if self.separator == " ":
            return text.strip().split(None, _SENTENCE)
        if self.separator == "\t" and '\t"' not in text and not text.startswith('"'):
            return [cell.strip() for cell in text.strip("\t ").split("\t")]
        return cells(text, self.separator)

    def __call__(self, line: Line, remark: Callable[[str], None]) -> list[Row]:
        row = self.split(line.text)
        is_title = line.number < self.first_row and (len(row) == 1 or self.separator == " ")
        if is_title or (len(row) >= _WIDTH and _RELATION_HEADER.fullmatch(row[_RELATION])):
            remark("skipped as a title or header")
            return []
        if len(row) < _WIDTH:
            raise BadRow(f"expected {_WIDTH} columns ({', '.join(COLUMNS)}) but found {len(row)}")
        last = next((n for n in range(_SENTENCE, len(row)) if row[n][-len(END) :].upper() == END), None)
        if last is None and self.rows_have_end and not line.ended:
            raise BadRow(f"the last row lacks {END}")
        if last is not None:
            row[last] = row[last][: -len(END)].rstrip()
        if any(row[_WIDTH : None if last is None else last + 1]):
            raise BadRow(f"expected {_WIDTH} columns but found more; put a sentence with {self.separator!r} in quotes")
        extra = {"more_columns": row[last + 1 :]} if last is not None and row[last + 1 :] else {}
        if not all(row[:_SENTENCE]):
            raise BadRow(f"the {COLUMNS[row.index('')]} is empty")
        head_id, tail_id, head, tail, label, text = row[:_WIDTH]
        check_text(text)
        (head_span, tail_span), guessed = locate(text, head, tail)
        mentions = Mention(*head_span, head_id, head), Mention(*tail_span, tail_id, tail)
        return [Row(line.number, text, mentions, label, extra=extra, guessed=guessed)]


def by_content(file: TextFile) -> Reader | None:
    """A reader for the separator under which most of the first lines are rows."""
    best = None
    most = 0
    for separator in SEPARATORS + " ":
        parser = _Parser(separator)
        rows = [line for line in file.head if _is_row(parser, line)]
        if len(rows) > most:
            best = parser
            most = len(rows)
            parser.first_row = rows[0].number
            parser.rows_have_end = END in rows[0].text.upper()
    return Reader("NYT10 / GIDS lines", lambda: parsed(file.path, file, best)) if best else None


def _is_row(parser: _Parser, line: Line) -> bool:
    # Any prose splits at spaces, so there the end mark has to vouch for the row.
    if parser.separator == " " and not line.text.rstrip().upper().endswith(END):
        return False
    try:
        return bool(parser(line, lambda remark: None))
    except BadRow:
        return False


FORMAT = Format(by_content=by_content)
