"""Sentences that state a relation, made from its guideline or its name by English grammar alone."""

import re
from collections.abc import Sequence

from core.domain.errors import BagwiseError
from core.store.project import Project

HEAD = "{head}"
TAIL = "{tail}"
GENERIC = f"{HEAD} is associated with {TAIL}."
MAX_LENGTH = 300

_PREPOSITIONS = {"of", "in", "at", "by", "to", "from", "for", "with", "on", "as", "after", "into", "within"}
_IRREGULAR = {"born", "known", "made", "written", "built", "held", "found", "sold", "owned", "led", "won", "taught"}
_EMPTY = {"true", "yes", "positive", "pos", "relation", "related", "rel", "label", "class", "type"}
_PLACES = {"place", "location", "city", "country", "state", "year", "date"}
_HOLDING = {"contain", "include", "comprise", "enclose"}
_ROLES = (("head", "tail"), ("subject", "object"), ("e1", "e2"), ("first entity", "second entity"), ("X", "Y"))
_SEMEVAL_NAME = re.compile(r"(?P<first>\w+)-(?P<second>\w+)\((?P<first_entity>e[12]),\s*e[12]\)")
_SLOT = re.compile(r"\{(head|tail)\}", re.IGNORECASE)


def filled(hypothesis: str, head: str, tail: str) -> str:
    return _SLOT.sub(lambda slot: head if slot[1].lower() == "head" else tail, hypothesis)


def turned(hypothesis: str) -> str:
    """The same statement with head and tail exchanged."""
    return filled(hypothesis, TAIL, HEAD)


def checked(hypothesis: str) -> str:
    """A user's hypothesis, tidied. Empty hands the choice back to Bagwise."""
    hypothesis = filled(" ".join(hypothesis.split()), HEAD, TAIL)
    if hypothesis and (HEAD not in hypothesis or TAIL not in hypothesis or len(hypothesis) > MAX_LENGTH):
        raise BagwiseError(
            f"A hypothesis is one sentence of up to {MAX_LENGTH} characters with {HEAD} and {TAIL} in it, "
            f"such as: {HEAD} was born in {TAIL}."
        )
    return hypothesis


def offered(project: Project) -> dict[str, list[str]]:
    """The wordings to choose from, for each relation that has sentences. The user's own has no rival."""
    written = project.decisions.hypotheses()
    guidelines = project.decisions.guidelines()
    return {
        name: [written[name]] if name in written else candidates(name, guidelines.get(name, ""))
        for name, counts in list(project.corpus.summary().relations.items())[1:]
        if counts
    }


def candidates(relation: str, guideline: str = "") -> list[str]:
    """The likeliest wording first. A name rarely says which way round it goes, so both ways are offered."""
    if stated := _from_guideline(guideline):
        return [stated]
    if roles := _SEMEVAL_NAME.fullmatch(relation):
        first, second = (HEAD, TAIL) if roles["first_entity"] == "e1" else (TAIL, HEAD)
        return [
            f"{first} is the {roles['first'].lower()} of {second}.",
            f"{second} is the {roles['second'].lower()} of {first}.",
        ]
    last_part = re.split(r"[/:#.](?=\w)", relation)[-1]
    words = _words(last_part)
    if set(words) <= _EMPTY:
        first_clause = re.split(r"[.;,(]", guideline)[0]
        words = _words(first_clause)[:10]
    if not words:
        return [GENERIC]
    wordings = _wordings(words)
    return list(dict.fromkeys([*wordings, *map(turned, wordings)]))


def _words(name: str) -> list[str]:
    """Codes such as P19 give none."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).replace("_", " ").lower()
    return re.findall(r"\b[^\W\d]+\b", spaced)


def _is_participle(word: str) -> bool:
    return word in _IRREGULAR or (word.endswith("ed") and len(word) > 3)


def _singular(noun: str) -> str:
    return re.sub(r"(?<=[^siu])s$", "", re.sub(r"ies$", "y", noun.replace("children", "child")))


def _wordings(words: Sequence[str]) -> list[str]:
    first = words[0]
    last = words[-1]
    phrase = " ".join(words)
    if first in ("is", "was", "has", "can") and len(words) > 1:
        return [f"{HEAD} {phrase} {TAIL}."]
    if last in _PREPOSITIONS or _PREPOSITIONS.intersection(words[1:2]) - {"of"}:
        if _is_participle(first):
            return [f"{HEAD} was {phrase} {TAIL}.", f"{HEAD} {phrase} {TAIL}."]
        if last == "of":
            return [f"{HEAD} is the {phrase} {TAIL}."]
        return [f"{HEAD} {phrase} {TAIL}.", f"{HEAD} is {phrase} {TAIL}."]
    if _is_participle(last) and first in _PLACES:
        return [f"{HEAD} {last} in {TAIL}.", f"{HEAD} was {last} in {TAIL}."]
    if _is_participle(last):
        return [f"{HEAD} {last} {TAIL}.", f"{HEAD} is {last} with {TAIL}."]
    if "of" in words:
        return [f"{HEAD}'s {' '.join([_singular(first), *words[1:]])} is {TAIL}."]
    if _singular(phrase) in _HOLDING:
        return [f"{TAIL} is in {HEAD}.", f"{HEAD} {phrase} {TAIL}."]
    noun = " ".join([*words[:-1], _singular(last)])
    article = "an" if last[0] in "aeio" else "a"
    wordings = [f"{TAIL} is the {noun} of {HEAD}."]
    if first.endswith("s") and _singular(first) != first:  # it may be a verb
        wordings.append(f"{HEAD} {phrase} {TAIL}.")
    wordings.append(f"{HEAD} is in the {noun} {TAIL}.")
    wordings.append(f"{TAIL} is {article} {_singular(last)} in {HEAD}.")
    return wordings


def _from_guideline(guideline: str) -> str | None:
    """The first clause that names both roles, such as "the head (a person) was born in the tail"."""
    for clause in re.split(r"[.;:](?:\s|$)|\n", re.sub(r"\s*\([^()]*\)", "", guideline)):
        clause = re.sub(r"^.*?\b(says|states|means|holds|use it|true) (that|when|if) ", "", clause.strip(), flags=re.I)
        for roles in _ROLES:
            stated = clause
            for role, slot in zip(roles, (HEAD, TAIL)):
                stated = re.sub(rf"(?:\b[Tt]he )?\{{?\b(?i:{role})\b\}}?(?: entity)?", slot, stated)
            if HEAD in stated and TAIL in stated and len(stated) < MAX_LENGTH:
                return f"{stated}."
    return None
