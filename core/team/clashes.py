"""Where two copies gave different answers under one name, or to something that everyone shares. Both are kept."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from textwrap import shorten

from core.domain.plurals import counted
from core.domain.records import PAIR_SEPARATOR
from core.store.consensus import Said, agreed, answer, own_name
from core.store.entries import Kind
from core.store.marks import verdict_of
from core.store.project import Project

LISTED = 20


def _clashing[Judgement: Said](
    said: Sequence[Judgement], answer_of: Callable[[Judgement], Hashable | None]
) -> list[str]:
    by_name = defaultdict(list)
    for each in said:
        if not each.is_settled:
            by_name[each.annotator].append(each)
    return [own_name(name) for name, own in by_name.items() if not agreed(own, answer_of)]


def _under_one_name(project: Project) -> Iterator[str]:
    sentences: Counter[str] = Counter()
    for said in project.decisions.disputes().values():
        blind = [each for each in said if each.mode == "blind"]
        sighted = [each for each in said if each.mode != "blind"]
        sentences.update({*_clashing(blind, answer), *_clashing(sighted, answer)})
    facts = Counter(name for marks in project.verdicts.disputes().values() for name in _clashing(marks, verdict_of))
    for counts, unit, command in ((sentences, "sentence", "adjudicate"), (facts, "fact", "judge --order disputed")):
        for name, count in counts.items():
            yield (
                f"Two copies disagree on {counted(count, unit)} under the name {name}. Both answers are kept: "
                f"settle them in Team or with `bagwise {command}`. Two people need two names."
            )


def _rivals[Value: Hashable](answers: Iterable[tuple[tuple[str, str], Value]]) -> dict[tuple[str, str], list[Value]]:
    """The things that have several different answers, with the one in force first."""
    by_thing = defaultdict(list)
    for thing, value in answers:
        by_thing[thing].append(value)
    return {thing: list(dict.fromkeys(reversed(values))) for thing, values in by_thing.items() if len(set(values)) > 1}


def _rivals_of(project: Project, kind: Kind) -> dict[tuple[str, str], list[str | None]]:
    return _rivals(((item, entry.about), entry.value) for item, entry, _ in project.history.standing(kind))


def _either(values: Iterable[str | None]) -> str:
    first, *others = ("none" if value is None else repr(value) for value in values)
    return f"{first}, which is in force, and {' and '.join(others)}"


def _shared(project: Project) -> Iterator[str]:
    spans = _rivals(((each.item, each.entry.about), span) for each, span in project.spans.standing())
    texts = {each.key: each.text for each in project.corpus.with_keys(key for key, _ in spans)}
    for (key, _), rivals in spans.items():
        if key in texts:
            words = _either(texts[key][start:end] for start, end in rivals)
            sentence = f"{shorten(texts[key], 60, placeholder='…')!r} ({key})"
            yield f"Two copies corrected a span of {sentence} differently: {words}. Correct it again to settle."
    for (pair, run), tags in _rivals_of(project, "tag").items():
        ids = pair.replace(PAIR_SEPARATOR, " → ")
        yield f"Two copies tagged the error of {run} on {ids} differently: {_either(tags)}. Tag it again to settle."
    names = project.decisions.names()
    for (identity, _), called in _rivals_of(project, "name").items():
        yield f"Two copies renamed {identity!r} differently: {_either(called)}. Rename it again to settle."
    for (identity, _), wholes in _rivals_of(project, "merge").items():
        into = _either(whole and names.own_name(whole) for whole in wholes)
        yield f"Two copies merged {names.own_name(identity)!r} differently: into {into}. Merge it again to settle."


def clashes(project: Project) -> list[str]:
    """A notice for each that is not settled yet."""
    shared = list(_shared(project))
    if len(shared) > LISTED:
        shared[LISTED:] = [f"There are {len(shared) - LISTED:,} more such clashes."]
    return [*_under_one_name(project), *shared]
