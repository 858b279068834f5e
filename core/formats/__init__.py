"""Readers and writers. A JSON layout is listed in `LAYOUTS`, and any other corpus format in `RECOGNISERS`."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from core.errors import FileError
from core.formats import json_file, line_table, semeval
from core.formats.docred import DOCRED
from core.formats.fewrel import FEWREL
from core.formats.json_file import Layout, having
from core.formats.lines import TextFile
from core.formats.reading import Reader, Record
from core.formats.tacred import PENG, TACRED

LAYOUTS = (FEWREL, Layout("OpenNRE JSON lines", having("h", "t"), lambda record, _: [record]), TACRED, PENG, DOCRED)

Recogniser = Callable[[TextFile], Reader | None]
RECOGNISERS: tuple[Recogniser, ...] = (
    semeval.recognise,
    line_table.recognise,
)


class CorpusFile:
    """A file whose format was recognised from its first lines. Iterate for its rows and problems."""

    def __init__(self, path: Path, unlabelled: bool = False) -> None:
        """`unlabelled` lets JSON records lack their relation."""
        self.path, self.text = path, TextFile(path)
        as_json: Recogniser = partial(json_file.recognise, layouts=LAYOUTS, unlabelled=unlabelled)
        for recognise in (as_json, *RECOGNISERS):
            if reader := recognise(self.text):
                self.format, self._records = reader
                return
        if not self.text.head:
            raise FileError(path, "the file is empty")
        for line in self.text.head:
            self.text.require_text(line)
        raise FileError(
            path,
            "this is not a corpus that Bagwise reads. Expected OpenNRE JSON lines (one object a line, with "
            "text or token, h, t and relation), or another of the formats in docs/formats.md",
            self.text.head[0].number,
        )

    def __iter__(self) -> Iterator[Record]:
        return self._records()
