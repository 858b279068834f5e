"""Changing relations, spans and the corpus itself, without losing a decision."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct, json

from core.errors import BagwiseError
from core.formats.relation_list import means_no_relation
from core.project import Project
from core.records import NA, RELATED, Choice, Mention, Sentence
from core.store.corpus_writer import writing
from core.text import Span, bracketed, token_spans, tokens_at


class Orphan(Struct, frozen=True):
    """A decided sentence that is not in the corpus."""

    id: str
    text: str
    choices: dict[str, Choice]


class Relation(Struct, frozen=True):
    name: str
    sentences: int
    guideline: str
    earlier_names: list[str]
    """Those that were renamed or merged into it; for NA, also the files' spellings."""


def relations_of(project: Project) -> list[Relation]:
    summary, guidelines = project.corpus.summary(), project.decisions.guidelines()
    earlier = {**summary.renames, **{name: NA for name in summary.negatives if name != NA}}
    return [
        Relation(
            name,
            sum(summary.relations.get(name, {}).values()),
            guidelines.get(name, ""),
            [old for old in earlier if earlier[old] == name],
        )
        for name in project.relations()
    ]


def _name(given: str) -> str:
    if not (name := " ".join(given.split())) or name == RELATED:
        raise BagwiseError(f"{given!r} cannot name a relation.")
    return NA if means_no_relation(name) else name


def _known(project: Project, name: str) -> str:
    if name not in (relations := project.relations()):
        raise BagwiseError(f"There is no relation {name!r}. The project has: {', '.join(relations)}.")
    return name


def add_relation(project: Project, given: str) -> str:
    name, renames = _name(given), project.decisions.renames()
    if name in project.relations():
        raise BagwiseError(f"The project already has {name!r}.")
    if name in renames or name in project.corpus.summary().negatives:
        raise BagwiseError(f"{name!r} is an earlier name of {renames.get(name, NA)!r}. Restore it, or choose another.")
    project.decisions.set_guideline(name, "")
    return name


def describe_relation(project: Project, name: str, text: str) -> None:
    project.decisions.set_guideline(_known(project, name), text.strip())


def rename_relation(project: Project, old: str, given: str, merge: bool) -> str:
    """The old name is retired, and goes on meaning the new one in decisions, runs, packets and later imports."""
    new, renames = _name(given), project.decisions.renames()
    if _known(project, old) in (NA, new):
        raise BagwiseError(f"{old!r} cannot become {new!r}.")
    if merge:
        _known(project, new)
    elif new in project.relations() or renames.get(new, old) != old or new in project.corpus.summary().negatives:
        raise BagwiseError(f"The name {new!r} is taken. To make the two one relation, merge them.")
    guideline = project.decisions.guidelines().get(old)
    renames = {name: new if now == old else now for name, now in renames.items() if name != new} | {old: new}
    project.decisions.set_renames(renames)
    if guideline is not None and not merge:
        project.decisions.set_guideline(new, guideline)
    project.catch_up()
    return new


def restore_relation(project: Project, name: str) -> None:
    """Take back a rename or a merge, or make a label that was read as no relation a relation again."""
    renames, summary = project.decisions.renames(), project.corpus.summary()
    if name in renames:
        project.decisions.set_renames({old: new for old, new in renames.items() if old != name})
        project.catch_up()
    elif name in summary.negatives and not means_no_relation(name):
        with writing(project.corpus) as writer:
            writer.finish(summary.listed, [each for each in summary.negatives if each != name], renames)
        if name not in project.corpus.summary().relations:
            raise BagwiseError(
                f"The rows do not remember that they were {name!r}. Import their file again, to replace them."
            )
    else:
        raise BagwiseError(f"{name!r} was not renamed, merged or read as no relation.")


def correct_spans(project: Project, sentence: Sentence, spans: Mapping[int, Span]) -> Sentence:
    """Move entities, by role, to whole tokens. The sentence keeps its key, its bag and so its decisions."""
    tokens, found = token_spans(sentence), [(mention.start, mention.end) for mention in sentence.mentions]
    for role, span in spans.items():
        first, last = tokens_at(tokens, span)
        if role >= len(found) or not 0 <= span[0] < span[1] <= len(sentence.text) or first >= last:
            raise BagwiseError(
                f"The span {span[0]}–{span[1]} marks no word of this sentence's {len(sentence.text)} characters."
            )
        found[role] = tokens[first][0], tokens[last - 1][1]
    project.spans.add({(sentence.key, ""): json.encode(found).decode()}, project.annotator)
    project.corpus.spans[sentence.key] = found
    return project.corpus.sentences([sentence.id])[sentence.id]


def _likeness(text: str, mentions: Sequence[Mention]) -> tuple[str | int, ...]:
    """What stays of a sentence when only its spacing, letter case or entity ids change."""

    def bare(part: str) -> str:
        return "".join(part.replace("_", " ").split()).casefold()

    return bare(text), *(len(bare(text[:edge])) for each in mentions for edge in (each.start, each.end))


def carry_decisions(project: Project) -> int:
    """Move decisions from removed sentences to the one undecided sentence that is each in all but form."""
    decided, wanted, found = set(project.decisions.keys()), defaultdict[object, list[str]](list), defaultdict(set)
    for key, sentence in project.corpus.removed().items():
        wanted[_likeness(*sentence)] += [key] * (key in decided)
    for each in project.corpus.all_sentences(project.corpus.last_ids()[1]) if any(wanted.values()) else ():
        if (likeness := _likeness(each.text, each.mentions)) in wanted and each.key not in decided:
            found[likeness].add((each.key, each.pair))
    moves = {wanted[each][0]: min(found[each]) for each in found if len(wanted[each]) == len(found[each]) == 1}
    project.decisions.carry(moves)
    return len(moves)


def orphans_of(project: Project) -> list[Orphan]:
    removed = project.corpus.removed()
    return [
        Orphan(key, bracketed(*removed[key]), {each.annotator: each.choice for each in said})
        for key, said in project.decisions.everyone_on(removed).items()
    ]
