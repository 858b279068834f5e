"""Finding sentences and entities in new text with spaCy, and the tuples of them that a model should read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise, permutations
from typing import Any

from msgspec.structs import replace

from core.config.parser_model import is_installed, missing_parser_message, parser_model
from core.domain.documents import make_document, pairs_of
from core.domain.errors import BadRow, BagwiseError
from core.domain.records import Entity, Mention, Sentence
from core.domain.text import token_spans, tokenize
from core.formats.new_text import MOST_ENTITIES, Passage, mention_at, sentence_of
lazy from core.engine.parsing import load_spacy

type Span = tuple[int, int]

QUANTITIES = {"CARDINAL", "ORDINAL", "PERCENT", "MONEY", "QUANTITY"}
DOCRED_TYPES = {"PERSON": "PER", "ORG": "ORG", "DATE": "TIME", "TIME": "TIME", "": ""}
DOCRED_TYPES |= dict.fromkeys(("GPE", "LOC", "FAC", "NORP"), "LOC") | dict.fromkeys(QUANTITIES, "NUM")
TACRED_TYPES = {"ORG": "ORGANIZATION", "GPE": "LOCATION", "LOC": "LOCATION", "NORP": "NATIONALITY"}


class Detector:
    def __init__(self, arity: int, by_document: bool) -> None:
        self.arity = arity
        self.by_document = by_document

    @cached_property
    def nlp(self) -> Any:
        model = parser_model()
        if not is_installed(model):
            raise BagwiseError(f"Mark the entities, as in [Curie] left [Warsaw]. {missing_parser_message(model)}")
        nlp = load_spacy(model, ["tagger"])
        if not {"ner", "entity_ruler"} & set(nlp.pipe_names):
            raise BagwiseError(f"The spaCy model {model} finds no entities. Mark them, as in [Curie] left [Warsaw].")
        return nlp

    def candidates(self, passage: Passage) -> Iterator[Sentence]:
        marked = len(passage.entities)
        has_too_few = 0 < marked < self.arity
        has_too_many = passage.is_ordered and marked > self.arity
        if has_too_few or has_too_many:
            raise BadRow(f"the run reads {self.arity} entities, and {marked} are marked")
        if self.by_document:
            yield from self._in_document(passage)
        elif passage.is_ordered:
            yield sentence_of(passage, passage.entities)
        else:
            for part in [passage] if passage.entities else self._sentences(passage):
                for mentions in permutations(part.entities[:MOST_ENTITIES], self.arity):
                    if len({mention.name for mention in mentions}) == self.arity:
                        yield sentence_of(part, mentions)

    def _sentences(self, passage: Passage) -> Iterator[Passage]:
        """A model of three entities reads across sentences, so for it the passage stays whole."""
        doc = self.nlp(passage.text)
        is_split = self.arity == 2 and doc.has_annotation("SENT_START")
        for part in doc.sents if is_split else [doc[:]]:
            mentions = []
            for entity in part.ents:
                if entity.label_ not in QUANTITIES:
                    span = entity.start_char - part.start_char, entity.end_char - part.start_char
                    mentions.append(mention_at(part.text, span, TACRED_TYPES.get(entity.label_, entity.label_)))
            yield Passage(passage.line, part.text, mentions)

    def _in_document(self, passage: Passage) -> Iterator[Sentence]:
        doc = self.nlp(passage.text)
        kinds = {(entity.start_char, entity.end_char): entity.label_ for entity in doc.ents}
        mentions: list[Mention] = [*passage.entities] or [mention_at(passage.text, span) for span in kinds]
        whole = sentence_of(passage, mentions)
        words, places = tokenize(whole)

        openings: set[int] = set()
        if doc.has_annotation("SENT_START"):
            starts = [start for start, _ in token_spans(whole)]
            openings = {sum(start < part.start_char for start in starts) for part in doc.sents}
        outside_names = {token for token in openings if not any(start < token < end for start, end in places)}
        cuts = sorted({0, len(words)} | outside_names)
        sentences = [words[start:end] for start, end in pairwise(cuts)]

        document = make_document("", sentences, _entities(mentions, places, kinds), [])
        for pair in pairs_of(document):
            if pair.entities == (0, 1) or not passage.is_ordered:
                excerpt = Passage(0, pair.text, token_lengths=pair.token_lengths)
                yield replace(sentence_of(excerpt, pair.mentions), document=document)


def _entities(mentions: list[Mention], places: Sequence[Span], kinds: dict[Span, str]) -> list[Entity]:
    """Mentions with the same name are one entity, and so is a person's last name with the whole."""
    spans: dict[str, list[Span]] = defaultdict(list)
    types: dict[str, str] = {}
    for mention, place in zip(mentions, places):
        kind = DOCRED_TYPES.get(kinds.get((mention.start, mention.end), ""), "MISC")
        full_names = (name for name in types if types[name] == "PER" and name.endswith(f" {mention.name}"))
        name = next(full_names, mention.name)
        spans[name].append(place)
        types.setdefault(name, mention.type or kind)
    return [Entity(name, types[name], tuple(sorted(spans[name]))) for name in spans]
