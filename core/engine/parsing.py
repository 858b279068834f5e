"""Dependency parses from spaCy, over Bagwise's own tokens."""

from collections.abc import Iterable, Iterator, Sequence
from queue import Empty

import spacy
from msgspec import json
from spacy.tokens import Doc
lazy from spacy.cli.download import download

from core.config.hub import ModelUnavailable
from core.config.parser_model import (
    DEFAULT_PARSER,
    is_installed,
    missing_parser_message,
    parser_fingerprint,
    parser_model,
)
from core.domain.errors import BagwiseError, explain
from core.domain.records import Sentence, Tree
from core.domain.text import as_read
from core.events import Parsed, Reporter
from core.jobs.running import requests
from core.jobs.specs import ParseJob
from core.store.parses import words_digest
from core.store.project import Project

BATCH = 16


def load_spacy(model: str, without: list[str]) -> spacy.Language:
    if not is_installed(model):
        raise ModelUnavailable(missing_parser_message(model))
    try:
        return spacy.load(model, exclude=["lemmatizer", "attribute_ruler", "senter", *without])
    except (OSError, ValueError) as error:
        cause = explain(error).strip().partition("\n")[0][:200]
        raise ModelUnavailable(f"The spaCy model {model} cannot be loaded: {cause}") from error


class Parser:
    def __init__(self, model: str, tagged: bool = False) -> None:
        """`tagged` adds parts of speech and kinds of names, and takes twice as long."""
        self.tagged = tagged
        self.fingerprint = parser_fingerprint(model) or ""
        self.nlp = load_spacy(model, [] if tagged else ["ner", "tagger"])
        if "parser" not in self.nlp.pipe_names:
            raise ModelUnavailable(f"The spaCy model {model} has no dependency parser.")
        self.name = "spaCy {lang}_{name} {version}".format_map(self.nlp.meta)

    def parse(self, sentences: Sequence[Sentence]) -> list[Tree]:
        return [
            Tree(
                heads=tuple(0 if token.head == token else token.head.i + 1 for token in doc),
                labels=tuple(token.dep_ for token in doc),
                parser=self.name,
                tags=tuple(token.tag_ for token in doc if self.tagged),
                kinds=tuple(token.ent_type_ or "O" for token in doc if self.tagged),
            )
            for doc in self.nlp.pipe(map(self._doc, sentences), batch_size=64)
        ]

    def _doc(self, sentence: Sentence) -> Doc:
        """One sentence, so that there is one root."""
        words = as_read(sentence).words
        return Doc(self.nlp.vocab, words, sent_starts=[index == 0 for index in range(len(words))])


def store_parses(project: Project, parser: Parser, sentences: Iterable[Sentence]) -> None:
    """Parse those that have no tree, and cache the trees."""
    sentences = list(sentences)
    lacking = [sentence for sentence, tree in zip(sentences, project.trees(sentences)) if not tree]
    distinct = list({(sentence.key, words_digest(sentence)): sentence for sentence in lacking}.values())
    if distinct:
        project.parses.add(distinct, parser.parse(distinct), parser.fingerprint, parser.tagged)


def parse(project: Project, job: ParseJob, reporter: Reporter) -> None:
    """Parse the whole corpus, or serve the window's requests. What is done is kept if it is stopped."""
    reporter.progress("Loading the parser")
    parser = Parser(job.model)
    if not job.everything:
        for ids in _requests():
            project.catch_up()  # the window may have corrected a span, or chosen another parser
            if parser_fingerprint() != parser.fingerprint:
                parser = Parser(parser_model())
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
    reporter.progress(f"Downloading {DEFAULT_PARSER}")
    try:
        download(DEFAULT_PARSER)
    except OSError, SystemExit:
        raise BagwiseError(
            f"{DEFAULT_PARSER} could not be downloaded. Check the connection, or choose a folder that holds a "
            "spaCy model. Everything but the dependency trees works without it."
        ) from None
