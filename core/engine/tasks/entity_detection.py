"""Finding sentences and entities in new text with spaCy, and the tuples of them that a model should read."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import permutations
from typing import Any

from msgspec.structs import replace

from core.config.parser_model import is_installed, missing_parser_message, parser_model
from core.domain.documents import make_document, pairs_of
from core.domain.errors import BadRow, BagwiseError
from core.domain.records import Entity, Mention, Sentence
from core.domain.text import token_spans, tokenize
from core.formats.new_text import MOST_ENTITIES, Passage, mention_at, sentence_of
lazy from core.engine.parsing import load_spacy

QUANTITIES = {"CARDINAL", "ORDINAL", "PERCENT", "MONEY", "QUANTITY"}
DOCRED_TYPES = {"PERSON": "PER", "ORG": "ORG", "DATE": "TIME", "TIME": "TIME", "": ""}
DOCRED_TYPES |= dict.fromkeys(("GPE", "LOC", "FAC", "NORP"), "LOC") | dict.fromkeys(QUANTITIES, "NUM")
TACRED_TYPES = {"ORG": "ORGANIZATION", "GPE": "LOCATION", "LOC": "LOCATION", "NORP": "NATIONALITY"}


class Detector:
    def __init__(self, arity: int, by_document: bool) -> None:
        self.arity, self.by_document = arity, by_document

    @cached_property
    def nlp(self) -> Any:
        if not is_installed(model := parser_model()):
            raise BagwiseError(f"Mark the entities, as in [Curie] left [Warsaw]. {missing_parser_message(model)}")
        if not {"ner", "entity_ruler"} & set((nlp := load_spacy(model, ["tagger"])).pipe_names):
            raise BagwiseError(f"The spaCy model {model} finds no entities. Mark them, as in [Curie] left [Warsaw].")
        return nlp

    def candidates(self, passage: Passage) -> Iterator[Sentence]:
        if passage.entities and (
            len(passage.entities) < self.arity or passage.is_ordered * len(passage.entities) > self.arity
        ):
            raise BadRow(f"the run reads {self.arity} entities, and {len(passage.entities)} are marked")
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
        found = self.nlp(passage.text)
        for part in found.sents if self.arity == 2 and found.has_annotation("SENT_START") else [found[:]]:
            spans = [((e.start_char - part.start_char, e.end_char - part.start_char), e.label_) for e in part.ents]
            entities = [
                mention_at(part.text, span, TACRED_TYPES.get(kind, kind))
                for span, kind in spans
                if kind not in QUANTITIES
            ]
            yield Passage(passage.line, part.text, entities)

    def _in_document(self, passage: Passage) -> Iterator[Sentence]:
        """Mentions with the same name are one entity, and so is a person's last name with the whole."""
        found = self.nlp(passage.text)
        kinds = {(each.start_char, each.end_char): each.label_ for each in found.ents}
        marked: list[Mention] = [*passage.entities] or [mention_at(passage.text, span) for span in kinds]
        whole, spans, types = sentence_of(passage, marked), defaultdict(list), dict[str, str]()
        (words, places), starts = tokenize(whole), [start for start, _ in token_spans(whole)]
        for mention, place in zip(marked, places):
            kind = DOCRED_TYPES.get(kinds.get((mention.start, mention.end), ""), "MISC")
            name = next(
                (name for name in types if types[name] == "PER" and name.endswith(f" {mention.name}")), mention.name
            )
            spans[name].append(place)
            types.setdefault(name, mention.type or kind)
        edges = (
            {sum(start < part.start_char for start in starts) for part in found.sents}
            if found.has_annotation("SENT_START")
            else {0}
        )
        cuts = sorted({0, len(words)} | {n for n in edges if not any(start < n < end for start, end in places)})
        entities = [Entity(name, types[name], tuple(sorted(spans[name]))) for name in spans]
        document = make_document("", [words[a:b] for a, b in zip(cuts, cuts[1:])], entities, [])  # noqa: RUF007
        for pair in pairs_of(document):
            if pair.entities == (0, 1) or not passage.is_ordered:
                yield replace(
                    sentence_of(Passage(0, pair.text, token_lengths=pair.token_lengths), pair.mentions),
                    document=document,
                )
