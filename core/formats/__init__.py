"""Readers and writers. A corpus format is one module with a `recognise` function, listed in `FORMATS`."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from core.errors import BadRow, FileError
from core.formats import line_table, opennre
from core.formats.lines import Line, TextFile
from core.records import Problem, Row

RowParser = Callable[[Line, Callable[[str], None]], Row | None]
"""Turns a line into a row, or None for a title or header. May call its second argument with a remark."""

FORMATS: dict[str, Callable[[list[Line]], RowParser | None]] = {
    "OpenNRE JSON lines": opennre.recognise,
    "NYT10 / GIDS lines": line_table.recognise,
}

SNIFFED_LINES = 100


class CorpusFile:
    """A file whose format was recognised from its first lines. Iterate for its rows and problems."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = TextFile(path)
        head = list(islice(self.text, SNIFFED_LINES))
        for name, recognise in FORMATS.items():
            parser = recognise(head)
            if parser is not None:
                self.format, self._parse = name, parser
                return
        if not head:
            raise FileError(path, "the file is empty")
        for line in head:
            self.text.require_text(line)
        raise FileError(
            path,
            "this is not a corpus that Bagwise reads. Expected OpenNRE JSON lines (one object a line, with "
            "text or token, h, t and relation), or rows of head id, tail id, head, tail, relation, sentence",
            head[0].number,
        )

    def __iter__(self) -> Iterator[Row | Problem]:
        remarks: list[str] = []
        for line in self.text:
            remarks.clear()
            try:
                line.check()
                row = self._parse(line, remarks.append)
            except BadRow as cause:
                yield Problem(str(self.path), line.number, str(cause))
                continue
            for remark in remarks:
                yield Problem(str(self.path), line.number, remark, kept=True)
            if row is not None:
                yield row
