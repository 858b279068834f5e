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
_RELATION_HEADER = re.compile(r"(relation|rel|label)s?([ _-]?(name|type|label))?", re.IGNORECASE)


class _Parser:
    def __init__(self, separator: str) -> None:
        self.separator = separator
        self.first_row = 0
        self.rows_have_end = False

    def split(self, text: str) -> list[str]:
        if self.separator == " ":
            return text.strip().split(None, 5)
        if self.separator == "\t" and '\t"' not in text and not text.startswith('"'):
            return [cell.strip() for cell in text.strip("\t ").split("\t")]
        return cells(text, self.separator)

    def __call__(self, line: Line, remark: Callable[[str], None]) -> list[Row]:
        found = self.split(line.text)
        is_title = line.number < self.first_row and (len(found) == 1 or self.separator == " ")
        if is_title or (len(found) >= 6 and _RELATION_HEADER.fullmatch(found[4])):
            remark("skipped as a title or header")
            return []
        if len(found) < 6:
            raise BadRow(f"expected 6 columns ({', '.join(COLUMNS)}) but found {len(found)}")
        last = next((n for n in range(5, len(found)) if found[n][-len(END) :].upper() == END), None)
        if last is None and self.rows_have_end and not line.ended:
            raise BadRow(f"the last row lacks {END}")
        if last is not None:
            found[last] = found[last][: -len(END)].rstrip()
        if any(found[6 : None if last is None else last + 1]):
            raise BadRow(f"expected 6 columns but found more; put a sentence with {self.separator!r} in quotes")
        extra = {"more_columns": found[last + 1 :]} if last is not None and found[last + 1 :] else {}
        if not all(found[:5]):
            raise BadRow(f"the {COLUMNS[found.index('')]} is empty")
        head_id, tail_id, head, tail, label, text = found[:6]
        check_text(text)
        (head_span, tail_span), guessed = locate(text, head, tail)
        mentions = Mention(*head_span, head_id, head), Mention(*tail_span, tail_id, tail)
        return [Row(line.number, text, mentions, label, extra=extra, guessed=guessed)]


def by_content(file: TextFile) -> Reader | None:
    """A reader for the separator under which most of the first lines are rows."""
    best, most = None, 0
    for separator in SEPARATORS + " ":
        parser = _Parser(separator)
        rows = [line for line in file.head if _is_row(parser, line)]
        if len(rows) > most:
            best, most = parser, len(rows)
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
