"""Dependency parses from spaCy, over Bagwise's own tokens."""

from collections.abc import Iterable, Iterator, Sequence
from queue import Empty

import spacy
from msgspec import json
from spacy.tokens import Doc

from core.errors import BagwiseError
from core.events import Parsed, Reporter
from core.jobs import ParseJob, requests
from core.models.parser_model import DEFAULT_PARSER, missing_parser_message
from core.project import Project
from core.records import Sentence, Tree
from core.text import as_read

BATCH = 16


def load_spacy(model: str, without: list[str]) -> spacy.Language:
    try:
        return spacy.load(model, exclude=["lemmatizer", "attribute_ruler", "senter", *without])
    except OSError:
        raise BagwiseError(missing_parser_message(model)) from None


class Parser:
    def __init__(self, model: str, tagged: bool = False) -> None:
        """`tagged` adds parts of speech and kinds of names, and takes twice as long."""
        self.nlp, self.tagged = load_spacy(model, [] if tagged else ["ner", "tagger"]), tagged
        if "parser" not in self.nlp.pipe_names:
            raise BagwiseError(f"The spaCy model {model} has no dependency parser.")
        self.name = "spaCy {lang}_{name} {version}".format_map(self.nlp.meta)

    def parse(self, sentences: Sequence[Sentence]) -> list[Tree]:
        return [
            Tree(
                tuple(0 if token.head == token else token.head.i + 1 for token in doc),
                tuple(token.dep_ for token in doc),
                self.name,
                tuple(token.tag_ for token in doc if self.tagged),
                tuple(token.ent_type_ or "O" for token in doc if self.tagged),
            )
            for doc in self.nlp.pipe(map(self._doc, sentences), batch_size=64)
        ]

    def _doc(self, sentence: Sentence) -> Doc:
        """One sentence, so that there is one root."""
        words = as_read(sentence).words
        return Doc(self.nlp.vocab, words, sent_starts=[index == 0 for index in range(len(words))])


def store_parses(project: Project, parser: Parser, sentences: Iterable[Sentence]) -> None:
    distinct = list({sentence.key: sentence for sentence in sentences}.values())
    if todo := [sentence for sentence, tree in zip(distinct, project.trees(distinct)) if not tree]:
        project.parses.add({sentence.key: tree for sentence, tree in zip(todo, parser.parse(todo))})


def parse(project: Project, job: ParseJob, reporter: Reporter) -> None:
    """Parse the whole corpus, or serve the window's requests. What is done is kept if it is stopped."""
    reporter.progress("Loading the parser")
    parser = Parser(job.model)
    if not job.everything:
        for ids in _requests():
            store_parses(project, parser, project.corpus.sentences(ids).values())
            reporter.send(Parsed(ids))
        return
    last = project.corpus.summary().last_sentence
    for first in range(1, last + 1, 16 * BATCH):
        if reporter.stopping():
            return
        reporter.progress("Parsing", first / last)
        store_parses(project, parser, project.corpus.sentences(range(first, first + 16 * BATCH)).values())


def _requests() -> Iterator[list[int]]:
    """Batches of sentence ids from standard input. Each line replaces the last; its first id goes alone."""
    lines = requests()
    waiting: list[int] = []
    while True:
        try:
            line = lines.get(block=not waiting)
        except Empty:
            yield waiting[:BATCH]
            waiting = waiting[BATCH:]
            continue
        if not line:
            return
        waiting = json.decode(line, type=list[int])
        if waiting and lines.empty():
            yield [waiting.pop(0)]


def fetch(reporter: Reporter) -> None:
    from spacy.cli.download import download

    reporter.progress(f"Downloading {DEFAULT_PARSER}")
    try:
        download(DEFAULT_PARSER)
    except OSError, SystemExit:
        raise BagwiseError(
            f"{DEFAULT_PARSER} could not be downloaded. Check the connection, or choose a folder that holds a "
            "spaCy model. Everything but the dependency trees works without it."
        ) from None
