"""Which column of a table plays which part: by its usual name, or as the user says."""

import re
from collections.abc import Mapping, Sequence
from itertools import product

from core.domain.accents import caseless
from core.domain.errors import BagwiseError

ENTITIES = ("head", "tail", "third")
PARTS = ("", "_start", "_end", "_id", "_type")
ROLES = ("sentence", "relation", *(entity + part for part in PARTS for entity in ENTITIES), "id", "split")
UNITS = ("characters", "characters_inclusive", "tokens", "tokens_inclusive")
OPTIONS = ("offsets", "sheet")

_PLAIN = {
    "sentence": "sentence text sent sentence_text senttext context passage",
    "relation": "relation rel relationname relationlabel relationtype predicate label relations seedrelation labels",
    "split": "split",
}
_NAMES = (
    "head tail third, h t, subject object, subj obj, entity1 entity2 entity3, head_entity tail_entity, term1 term2, "
    "e1 e2 e3, ent1 ent2, em1 em2, arg1 arg2, first second third, source target, gene phenotype, entity_a entity_b"
)
_SUFFIXES = {
    "": ("name", "text", "word", "mention", ""),
    "_start": ("start", "begin", "offset", "start_position", "start_offset", "start_char", "char_start", "start_idx"),
    "_end": ("end", "end_position", "end_offset", "end_char", "char_end", "end_idx"),
    "_id": ("id", "kb_id", "qid", "mid"),
    "_type": ("type", "ner"),
}
_TERM_OFFSETS = {"head_start": "b1", "head_end": "e1", "tail_start": "b2", "tail_end": "e2"}


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", caseless(name))


def usual_columns(header: Sequence[str]) -> dict[str, int]:
    """The roles that a header's names suggest."""
    places = {plain(name): place for place, name in reversed(list(enumerate(header)))}

    def places_of(wanted: Mapping[str, Sequence[str]]) -> dict[str, int]:
        options = {
            role: [places[plain(name)] for name in names if plain(name) in places] for role, names in wanted.items()
        }
        return {role: each[0] for role, each in options.items() if each}

    entities: dict[str, int] = {}
    for names in map(str.split, _NAMES.split(",")):
        roles = product(zip(ENTITIES, names), _SUFFIXES.items())
        some = places_of(
            {role + part: [name + suffix for suffix in suffixes] for (role, name), (part, suffixes) in roles}
        )
        if names[0] == "term1" and some:
            some = places_of({role: [name] for role, name in _TERM_OFFSETS.items()}) | some
        entities = max(entities, some, key=len)
    return places_of({role: names.split() for role, names in _PLAIN.items()}) | entities


def check_choices(choices: Mapping[str, str]) -> None:
    if unknown := sorted(choices.keys() - {*ROLES, *OPTIONS}):
        raise BagwiseError(f"A column cannot be the {unknown[0]!r}. Choose from: {', '.join((*ROLES, *OPTIONS))}.")
    if choices.get("offsets", UNITS[0]) not in UNITS:
        raise BagwiseError(f"Offsets count one of: {', '.join(UNITS)}.")


def chosen_columns(header: Sequence[str], choices: Mapping[str, str]) -> dict[str, int] | None:
    """The usual roles, overridden by choices of a name, a number from 1, or nothing. None if one is not there."""
    names = [plain(name) for name in header]
    chosen: dict[str, int] = {}
    for role, name in choices.items():
        if role in ROLES and name:
            if plain(name) in names and not name.isdecimal():
                chosen[role] = names.index(plain(name))
            elif name.isdecimal() and 0 < int(name) <= len(header):
                chosen[role] = int(name) - 1
            else:
                return None
    usual = usual_columns(header)
    return {role: at for role, at in usual.items() if role not in choices and at not in chosen.values()} | chosen
