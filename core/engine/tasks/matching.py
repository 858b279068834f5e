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

PREVIEWED, EXAMPLES = 5000, 30
PARAGRAPH = 20_000
_spooled = json.Decoder(tuple[str, list[Match], str, int]).decode


def _paragraphs(file: TextFile) -> Iterator[tuple[int, str]]:
    """A line that starts in lower case, or follows a long one that ended no sentence, goes on from the one before."""
    text, first, last, previous = "", 0, 0, ""
    for line in file:
        file.require_text(line)
        stripped = line.text.strip()
        is_open = previous.rstrip("\"”’')")[-1:] not in ".!?。!?:" and (len(previous) >= 50 or stripped[:1].islower())
        if text and (line.number > last + 1 or not is_open or len(text) > PARAGRAPH):
            yield first, text
            text = ""
        text, first = (f"{text} {stripped}", first) if text else (stripped, line.number)
        last, previous = line.number, stripped
    yield from [(first, text)] if text else []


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
        self.phrases, self.sentences = (
            PhraseMatcher(self.nlp.vocab, "LOWER" if request.ignore_case else "ORTH"),
            Sentencizer(),
        )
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
        taken, kept = set[int](), []
        for number, start, end in sorted(self.phrases(doc), key=lambda found: (found[1] - found[2], found[1])):
            if taken.isdisjoint(range(start, end)):
                taken.update(range(start, end))
                kept.append((start, end, number))
        inside, (opens,) = (
            {token for start, end, _ in kept for token in range(start + 1, end)},
            self.sentences.predict([doc]),
        )
        firsts = [token for token, is_first in enumerate(opens) if is_first and token not in inside]
        kept.sort(reverse=True)
        for first, last in zip(firsts, [*firsts[1:], len(doc)]):
            span, matches = doc[first:last], []
            opening, closing = searched.original_span(span.start_char, span.end_char)
            while kept and kept[-1][0] < last:
                start, end, number = kept.pop()
                name = doc[start:end]
                start, end = searched.original_span(name.start_char, name.end_char)
                matches.append((start - opening, end - opening, self.owners[number]))
            yield paragraph[opening:closing], matches


def label(folder: Path, job: LabelJob, staging: Path, reporter: Reporter) -> Labelled:
    """A preview reads the start of the text, and changes nothing."""
    request, files = job.request, job.request.files()
    reporter.progress("Reading the facts")
    base = KnowledgeBase(Path(request.facts), Path(request.entities) if request.entities else None)
    matcher, labeller, read, skipped = Matcher(base, request), Labeller(base, request), 0, 0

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
        for read, found in enumerate(islice(stream, PREVIEWED if job.preview else None), 1):  # noqa: B007
            if len(found[1]) > MOST_ENTITIES or len(found[0]) > MAX_TEXT:
                skipped += 1
            elif len(found[1]) > 1:
                labeller.count(found[1])
                spool.write(json.encode(found) + b"\n")
        is_whole = next(stream, None) is None
        if not labeller.related and not job.preview:
            raise BagwiseError(
                f"None of the {read:,} sentences names both entities of a fact. Add aliases, or ignore letter case."
            )
        labeller.choose()
        spool.seek(0)
        rows, examples = (row for line in spool for row in labeller.rows_of(*_spooled(line))), list[Row]()
        notices = [
            f"{skipped:,} sentences were too long or named over {MOST_ENTITIES} entities, and were skipped."
        ] * bool(skipped)
        if job.preview:
            examples = sorted(rows, key=lambda row: row.label == NA)
            examples = examples[: EXAMPLES * 2 // 3] + examples[EXAMPLES * 2 // 3 :][-EXAMPLES // 3 :]
        else:
            notices += import_rows(
                folder, Path(request.text).resolve().name, rows, Options(negatives=[NA]), reporter
            ).notices
            add_sources(folder, [*files, *(Path(name) for name in (request.facts, request.entities) if name)])
    return labeller.result(read, is_whole, [replace(row, extra={}) for row in examples], notices)
