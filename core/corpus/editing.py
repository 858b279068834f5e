"""Changing relations and spans. Each change is a step in the history, and what people meant stays as it is."""

from collections.abc import Mapping

from msgspec import Struct

from core.domain.errors import BagwiseError
from core.domain.records import NA, RELATED, Sentence
from core.domain.text import Span, token_spans, tokens_at
from core.formats.relation_list import means_no_relation
from core.store.corpus_writer import writing
from core.store.entries import Kind
from core.store.history import Draft
from core.store.project import Project


class Relation(Struct, frozen=True):
    name: str
    sentences: int
    guideline: str
    earlier_names: list[str]
    """Those that were renamed or merged into it; for NA, also the files' spellings."""


def relations_of(project: Project) -> list[Relation]:
    summary = project.corpus.summary()
    guidelines = project.decisions.guidelines()
    earlier = {**project.decisions.names().retired(), **{name: NA for name in summary.negatives if name != NA}}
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
    name = " ".join(given.split())
    if not name or name == RELATED:
        raise BagwiseError(f"{given!r} cannot name a relation.")
    return NA if means_no_relation(name) else name


def _known(project: Project, name: str) -> str:
    relations = project.relations()
    if name not in relations:
        raise BagwiseError(f"There is no relation {name!r}. The project has: {', '.join(relations)}.")
    return name


def _record(project: Project, changes: list[tuple[Kind, str, str | None]]) -> None:
    drafts = [Draft(kind, identity, "", value, project.annotator) for kind, identity, value in changes]
    project.history.append(drafts, project.seat)
    project.catch_up()


def _is_free(project: Project, name: str) -> bool:
    """A name that was given up is free again, unless stored work still knows a relation by it."""
    names = project.decisions.names()
    if name in (*project.relations(), *names.retired(), *project.corpus.summary().negatives):
        return False
    if name not in names.renames:
        return True
    in_runs = (relation for run in project.runs.all() for relation in run.info.relations)
    in_verdicts = (each.entry.about for each in project.history.standing("verdict"))
    return name not in {*project.decisions.stored_relations(), *in_runs, *in_verdicts}


def add_relation(project: Project, given: str) -> str:
    name = _name(given)
    renames = project.decisions.renames()
    if name in project.relations():
        raise BagwiseError(f"The project already has {name!r}.")
    if not _is_free(project, name):
        raise BagwiseError(f"{name!r} is an earlier name of {renames.get(name, NA)!r}. Restore it, or choose another.")
    if name in renames:
        _record(project, [("name", name, name)])
    project.decisions.set_guideline(name, "")
    return name


def describe_relation(project: Project, name: str, text: str) -> None:
    project.decisions.set_guideline(_known(project, name), text.strip())


def rename_relation(project: Project, old: str, given: str, merge: bool) -> str:
    """The old name is retired, and goes on meaning the new one in decisions, runs, packets and later imports."""
    new = _name(given)
    names = project.decisions.names()
    if _known(project, old) in (NA, new):
        raise BagwiseError(f"{old!r} cannot become {new!r}.")
    identities = [part for part in names.parts(old) if not names.is_merged(part)]
    if merge:
        whole = names.identity_of_shown(_known(project, new))
        _record(project, [("merge", identity, whole) for identity in identities])
    elif (new in names.renames and names.identity(new) in identities) or _is_free(project, new):
        _record(project, [("name", identity, new) for identity in identities])
    else:
        raise BagwiseError(f"The name {new!r} is taken. To make the two one relation, merge them.")
    return new


def restore_relation(project: Project, name: str) -> None:
    """Take back a rename or a merge, or make a label that was read as no relation a relation again."""
    names = project.decisions.names()
    summary = project.corpus.summary()
    if name in names.retired():
        identity = names.identity(name)
        changes: list[tuple[Kind, str, str | None]] = []
        if names.own_name(identity) != name:
            changes.append(("name", identity, name))
        if names.is_merged(identity):
            changes.append(("merge", identity, None))
        _record(project, changes)
    elif name in summary.negatives and not means_no_relation(name):
        with writing(project.corpus) as writer:
            writer.finish(summary.listed, [each for each in summary.negatives if each != name], names.renames)
        if name not in project.corpus.summary().relations:
            raise BagwiseError(
                f"The rows do not remember that they were {name!r}. Import their file again, to replace them."
            )
    else:
        raise BagwiseError(f"{name!r} was not renamed, merged or read as no relation.")


def correct_spans(project: Project, sentence: Sentence, spans: Mapping[int, Span]) -> Sentence:
    """Move entities, by role, to whole tokens. The sentence keeps its key, its bag and so its decisions."""
    tokens = token_spans(sentence)
    widened = {}
    for role, span in spans.items():
        first, last = tokens_at(tokens, span)
        if role >= len(sentence.mentions) or not 0 <= span[0] < span[1] <= len(sentence.text) or first >= last:
            raise BagwiseError(
                f"The span {span[0]}–{span[1]} marks no word of this sentence's {len(sentence.text)} characters."
            )
        widened[role] = tokens[first][0], tokens[last - 1][1]
    project.spans.add(sentence.key, widened, project.annotator)
    project.remember([sentence])
    project.catch_up()
    return project.corpus.sentences([sentence.id]).get(sentence.id, sentence)
