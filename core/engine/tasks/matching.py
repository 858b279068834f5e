"""The job that builds a corpus from facts and text: spaCy splits the sentences and matches the entities."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import spacy
from msgspec import json
from msgspec.structs import replace
from spacy.matcher import PhraseMatcher
from spacy.pipeline import Sentencizer

from core.corpus.importing import Options, import_rows
from core.corpus.labelling import MOST_ENTITIES, Labelled, Labeller, Labelling, Match
from core.domain.accents import Composed, composed
from core.domain.errors import BagwiseError
from core.domain.records import NA, Row
from core.events import Reporter
from core.formats.knowledge import KnowledgeBase
from core.formats.lines import TextFile
from core.formats.mentions import MAX_TEXT
from core.formats.sources import add_sources
from core.jobs.specs import LabelJob

PREVIEWED = 5000
EXAMPLES = 30
PARAGRAPH = 20_000
_spooled = json.Decoder(tuple[str, list[Match], str, int]).decode


def _paragraphs(file: TextFile) -> Iterator[tuple[int, str]]:
    """A line that starts in lower case, or follows a long one that ended no sentence, goes on from the one before."""
    text = ""
    first = 0
    last = 0
    previous = ""
    for line in file:
        file.require_text(line)
        stripped = line.text.strip()
        is_open = previous.rstrip("\"”’')")[-1:] not in ".!?。!?:" and (len(previous) >= 50 or stripped[:1].islower())
        if text and (line.number > last + 1 or not is_open or len(text) > PARAGRAPH):
            yield first, text
            text = ""
        if text:
            text = f"{text} {stripped}"
        else:
            text = stripped
            first = line.number
        last = line.number
        previous = stripped
    if text:
        yield first, text


def _longest_first(match: tuple[int, int, int]) -> tuple[int, int]:
    _, start, end = match
    return start - end, start


class Matcher:
    def __init__(self, base: KnowledgeBase, request: Labelling) -> None:
        try:
            self.nlp = spacy.blank(request.language)
        except ImportError:
            raise BagwiseError(
                f"spaCy has no tokeniser for the language {request.language!r}. Try en, de, zh or xx."
            ) from None
        # Of what spaCy works out for each new word, matching needs only these, and the rest would double the time.
        vocabulary: Any = self.nlp.vocab
        vocabulary.lex_attr_getters = {
            key: vocabulary.lex_attr_getters[key] for key in map(spacy.attrs.IDS.get, ("LOWER", "IS_PUNCT"))
        }
        tokenizer: Any = self.nlp.tokenizer
        tokenizer.max_cache_size = 1_000_000  # the names alone would fill its usual cache of words
        self.phrases = PhraseMatcher(self.nlp.vocab, "LOWER" if request.ignore_case else "ORTH")
        self.sentences = Sentencizer()
        owners: dict[str, list[str]] = defaultdict(list)
        for id_, names in base.names.items():
            for name in {" ".join(composed(each).replace("_", " ").split()) for each in names}:
                owners[name.lower() if request.ignore_case else name].append(id_)
        self.owners = {vocabulary.strings.add(name): ids for name, ids in owners.items()}
        for name in owners:
            self.phrases.add(name, [self.nlp.tokenizer(name)])

    def __call__(self, paragraph: str) -> Iterator[tuple[str, list[Match]]]:
        """Each sentence with its matches. The longest of overlapping names wins, and none is cut by a full stop."""
        paragraph = " ".join(paragraph.split())
        searched = Composed(paragraph)
        doc = self.nlp.tokenizer(searched.text)
        taken: set[int] = set()
        kept = []
        for number, start, end in sorted(self.phrases(doc), key=_longest_first):
            if taken.isdisjoint(range(start, end)):
                taken.update(range(start, end))
                kept.append((start, end, number))
        inside = {token for start, end, _ in kept for token in range(start + 1, end)}
        [opens] = self.sentences.predict([doc])
        firsts = [token for token, is_first in enumerate(opens) if is_first and token not in inside]
        kept.sort(reverse=True)
        for first, last in zip(firsts, [*firsts[1:], len(doc)]):
            span = doc[first:last]
            matches = []
            opening, closing = searched.original_span(span.start_char, span.end_char)
            while kept and kept[-1][0] < last:
                start, end, number = kept.pop()
                name = doc[start:end]
                start, end = searched.original_span(name.start_char, name.end_char)
                matches.append((start - opening, end - opening, self.owners[number]))
            yield paragraph[opening:closing], matches


def label(folder: Path, job: LabelJob, staging: Path, reporter: Reporter) -> Labelled:
    """A preview reads the start of the text, and changes nothing."""
    request = job.request
    files = job.request.files()
    reporter.progress("Reading the facts")
    base = KnowledgeBase(Path(request.facts), Path(request.entities) if request.entities else None)
    matcher = Matcher(base, request)
    labeller = Labeller(base, request)
    read = 0
    skipped = 0

    def sentences() -> Iterator[tuple[str, list[Match], str, int]]:
        for done, file in enumerate(map(TextFile, files)):
            for line, paragraph in _paragraphs(file):
                if reporter.due():
                    reporter.check()
                    reporter.progress("Matching entities", (done + file.fraction_read) / len(files))
                yield from ((text, matches, file.path.name, line) for text, matches in matcher(paragraph))

    staging.mkdir(parents=True)
    with (staging / "matches").open("w+b") as spool:
        stream = sentences()
        for sentence in islice(stream, PREVIEWED if job.preview else None):
            read += 1
            text, matches, _, _ = sentence
            if len(matches) > MOST_ENTITIES or len(text) > MAX_TEXT:
                skipped += 1
            elif len(matches) > 1:
                labeller.count(matches)
                spool.write(json.encode(sentence) + b"\n")
        is_whole = next(stream, None) is None
        if not labeller.related and not job.preview:
            raise BagwiseError(
                f"None of the {read:,} sentences names both entities of a fact. Add aliases, or ignore letter case."
            )
        labeller.choose()
        spool.seek(0)
        rows = (row for line in spool for row in labeller.rows_of(*_spooled(line)))
        examples: list[Row] = []
        notices = []
        if skipped:
            notices.append(
                f"{skipped:,} sentences were too long or named over {MOST_ENTITIES} entities, and were skipped."
            )
        if job.preview:
            examples = sorted(rows, key=lambda row: row.label == NA)
            examples = examples[: EXAMPLES * 2 // 3] + examples[EXAMPLES * 2 // 3 :][-EXAMPLES // 3 :]
        else:
            source = Path(request.text).resolve().name
            notices += import_rows(folder, source, rows, Options(negatives=[NA]), reporter).notices
            add_sources(folder, [*files, *(Path(name) for name in (request.facts, request.entities) if name)])
    return labeller.result(read, is_whole, [replace(row, extra={}) for row in examples], notices)
