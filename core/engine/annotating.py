"""Giving sentences what an encoder needs of them: trees, tags, entity types or their documents."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import batched

from msgspec.structs import replace

from core.config.parser_model import is_installed, parser_model
from core.config.settings import Settings
from core.config.traits import ENCODER_TRAITS
from core.domain.documents import key_of
from core.domain.records import Sentence, Tree
from core.domain.text import tokenize
from core.store.project import Project
lazy from core.engine.parsing import Parser

CHUNK = 256


class Annotator:
    """What the file gave is used first, then the cache of parses, and spaCy for the rest."""

    def __init__(self, project: Project, settings: Settings, uses_tags: bool | None = None) -> None:
        """`uses_tags` is a trained encoder's. A new one uses tags if there is a tagger."""
        self.project = project
        self.settings = settings
        has_tagger = is_installed(parser_model())
        self.traits = ENCODER_TRAITS[settings.encoder]
        self.wants_tags = bool(settings.tag_size) and (has_tagger if uses_tags is None else uses_tags)
        self.wants_types = self.traits.uses_side_information and (has_tagger or not settings.types)
        self.parses = self.traits.parses or self.wants_tags

    @cached_property
    def parser(self) -> Parser:
        return Parser(parser_model(), self.wants_tags or self.wants_types)

    def __call__(self, sentences: Iterable[Sentence], are_stored: bool = True) -> Iterator[Sentence]:
        stream = iter(sentences)
        if self.traits.reads_documents and are_stored:
            for chunk in batched(stream, 16 * CHUNK, strict=False):
                documents = self.project.corpus.documents(map(key_of, chunk))
                for sentence in chunk:
                    yield replace(sentence, document=documents.get(key_of(sentence) or ""))
        elif self.parses:
            for chunk in batched(stream, CHUNK, strict=False):
                yield from self._parsed(list(chunk), are_stored)
        else:
            yield from stream

    def _is_enough(self, sentence: Sentence, tree: Tree | None) -> bool:
        lacks_types = self.wants_types and not all(mention.type for mention in sentence.mentions)
        return bool(tree and (tree.tags or not self.wants_tags) and (tree.kinds or not lacks_types))

    def _from_parser(self, sentences: list[Sentence], are_stored: bool) -> list[Tree]:
        tagged = self.wants_tags or self.wants_types
        cached = self.project.parses.get([(each.key, each) for each in sentences], tagged) if are_stored else []
        trees = {place: tree for place, tree in enumerate(cached) if tree and self._is_enough(sentences[place], tree)}
        places = [place for place in range(len(sentences)) if place not in trees]
        if places:
            lacking = [sentences[place] for place in places]
            parsed = self.parser.parse(lacking)
            trees.update(zip(places, parsed))
            if are_stored:
                self.project.parses.add(lacking, parsed, self.parser.fingerprint, tagged)
        # Tags that another run asked for must not reach this one.
        return [trees[place] if tagged else replace(trees[place], tags=(), kinds=()) for place in range(len(sentences))]

    def _parsed(self, sentences: list[Sentence], are_stored: bool) -> Iterator[Sentence]:
        given = self.project.corpus.file_trees(each.id for each in sentences) if are_stored else {}
        wanting = [place for place, each in enumerate(sentences) if not self._is_enough(each, given.get(each.id))]
        parsed = dict(zip(wanting, self._from_parser([sentences[place] for place in wanting], are_stored)))
        for place, sentence in enumerate(sentences):
            tree = given.get(sentence.id) or parsed[place]
            own = parsed.get(place)
            if own:
                tree = replace(tree, tags=tree.tags or own.tags, kinds=tree.kinds or own.kinds)
            mentions = sentence.mentions
            if self.wants_types and tree.kinds:
                lasts = (tree.kinds[end - 1] for _, end in tokenize(sentence).entities)
                mentions = tuple(replace(each, type=each.type or kind) for each, kind in zip(mentions, lasts))
            yield replace(sentence, mentions=mentions, tree=tree)
