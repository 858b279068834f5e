"""spaCy's DocBin, with relations in `doc._.rel` as in spaCy's own relation component. It takes seconds to load."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

lazy from spacy.tokens import Doc, DocBin, Span
lazy from spacy.vocab import Vocab

from core.domain.errors import BadRow, FileError
from core.domain.records import Row
from core.domain.text import token_spans, tokenize
from core.formats.format import Format
from core.formats.json_file import shaped
from core.formats.lines import TextFile
from core.formats.opennre import Remark
from core.formats.readers import Entry, Parsed, Reader, parsed
from core.formats.standoff import Link, Marked, rows_of_links
from core.formats.writing import UNTYPED, Writer, carried

SUFFIX = ".spacy"
RELATIONS: Any = "._.", "rel", None, None
OWN = "bagwise"
SURE = 0.5


def _docs(path: Path) -> Iterator[Entry]:
    try:
        for number, doc in enumerate(DocBin(store_user_data=True).from_bytes(path.read_bytes()).get_docs(Vocab()), 1):
            yield Entry(number, doc)
    except ValueError, KeyError, TypeError, IndexError, AssertionError:
        raise FileError(path, "this is not a spaCy DocBin, or it is cut short") from None


def _parse(entry: Entry, remark: Remark) -> Iterator[Parsed]:
    doc = entry.value
    fields = dict(shaped(doc.user_data.get(OWN, {}), dict[str, Any]))
    pair = doc.spans.get(OWN)
    names = shaped(fields.pop("names", []), list[str])
    links: list[Link] = []
    spans = {
        number if pair else each.start: Marked(
            start=each.start_char,
            end=each.end_char,
            type="" if each.label_ == UNTYPED else each.label_,
            id=each.kb_id_ or None,
            name=names[min(number, 2)] if min(number, 2) < len(names) else None,
        )
        for number, each in enumerate(pair or doc.ents)
    }
    try:
        for ends, labels in doc.user_data.get(RELATIONS, {}).items():
            links += [Link((0, 1) if pair else ends[:2], label) for label, score in labels.items() if score >= SURE]
    except AttributeError, TypeError:
        raise BadRow("doc._.rel must map pairs of first tokens to each label's score") from None
    yield from rows_of_links(doc.text, spans, links, fields, remark)


def by_name(file: TextFile) -> Reader | None:
    is_docbin = file.path.suffix.lower() == SUFFIX
    return Reader("spaCy DocBin", lambda: parsed(file.path, _docs(file.path), _parse)) if is_docbin else None


class DocBinWriter(Writer):
    """A Doc for each row. `doc.spans["bagwise"]` has the head and the tail even where they overlap."""

    suffix = SUFFIX
    lacks = "parses"

    def begin(self) -> None:
        super().begin()
        self._vocab = Vocab()
        self._docs = DocBin(["ENT_IOB", "ENT_TYPE", "ENT_KB_ID"], store_user_data=True)

    def write(self, row: Row) -> None:
        text = row.text
        spans = token_spans(row)
        words: list[str] = []
        spaces: list[bool] = []
        first: dict[int, int] = {}  # the word that starts at each offset
        starts = {start for start, _ in spans}
        for start, end in pairwise(sorted({0, len(text), *starts, *(end for _, end in spans)})):
            if text[start:end] == " " and start not in starts and spaces and not spaces[-1]:
                spaces[-1] = True
            else:
                first[start] = len(words)
                words.append(text[start:end])
                spaces.append(False)
        doc = Doc(self._vocab, words, spaces)
        pair = [
            Span(doc, first[spans[start][0]], first[spans[end - 1][0]] + 1, m.type or UNTYPED, kb_id=m.id)
            for m, (start, end) in zip(row.mentions, tokenize(row).entities)
        ]
        doc.spans[OWN] = pair
        if max(each.start for each in pair) >= min(each.end for each in pair):
            doc.set_ents(pair)
        else:
            self.changes["have entities that overlap, which are in doc.spans but not in doc.ents"] += 1
        doc.user_data[RELATIONS] = {(pair[0].start, pair[1].start): {row.label: 1.0}}
        doc.user_data[OWN] = carried(row) | {"names": [mention.name for mention in row.mentions]}
        self._docs.add(doc)

    def finish(self) -> list[Path]:
        self.stream.write(self._docs.to_bytes())
        return [self.path]


FORMAT = Format(by_name=by_name, writers={"docbin": DocBinWriter})
