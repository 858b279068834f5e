"""Applying a file of decisions to a project."""

from collections import Counter
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from core.errors import BagwiseError, FileError
from core.formats.decision_file import read_decisions
from core.project import Project
from core.records import Choice, Sentence


class DecideResult(Struct, frozen=True):
    applied: int
    notices: list[str]


def decide_from_file(project: Project, path: Path, blind: bool) -> DecideResult:
    """Apply all of a file's decisions as one undo step, or none of them."""
    entries = read_decisions(path)
    by_own_id = project.corpus.keys_of_own_ids({entry.id for entry in entries})
    candidates = {entry.id for entry in entries}.union(*by_own_id.values())
    sentences = {sentence.key: sentence for sentence in project.corpus.with_keys(candidates)}
    known = project.relations()
    spellings = {name.casefold(): name for name in known} | {name: name for name in known}

    chosen: dict[str, tuple[Sentence, Choice]] = {}
    lines: dict[str, int] = {}
    for line, id_, choice in entries:
        keys = {id_} if id_ in sentences else by_own_id.get(id_, set())
        if len(keys) != 1:
            cause = (
                f"names {len(keys)} sentences; use the id that `suspects` gives" if keys else "is not in the project"
            )
            raise FileError(path, f"the id {id_!r} {cause}. Nothing was applied", line)
        (key,) = keys
        relations = tuple(spellings.get(name) or spellings.get(name.casefold(), name) for name in choice.relations)
        try:
            choice = project.tidy(replace(choice, relations=relations), sentences[key])
        except BagwiseError as error:
            raise FileError(path, str(error), line) from None
        if key in chosen and chosen[key][1].verdict == choice.verdict:
            # `suspects` gives a line for each label of a sentence, so its lines' relations add up.
            earlier = chosen[key][1]
            notes = "; ".join(dict.fromkeys(filter(None, [earlier.note, choice.note])))
            choice = Choice(choice.verdict, tuple(sorted({*earlier.relations, *choice.relations})), notes)
        elif key in chosen:
            raise FileError(
                path, f"line {lines[key]} gives the same sentence another verdict. Nothing was applied", line
            )
        chosen[key], lines[key] = (sentences[key], choice), line

    project.decide(chosen.values(), "blind" if blind else "file")
    new = Counter(name for _, choice in chosen.values() for name in choice.relations if name not in spellings)
    notices = [f"{name!r} is a new relation, given to {count:,} sentences." for name, count in new.items()]
    if repeated := len(entries) - len(chosen):
        notices.append(
            f"{repeated:,} lines repeat a sentence. Such a sentence gets all the relations that its lines name."
        )
    return DecideResult(len(chosen), notices)
