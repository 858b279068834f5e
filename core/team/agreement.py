"""How far the annotators agree, on sentences and on facts, and how each of them works."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import islice

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict, astuple

from core.domain.labels import spoken
from core.domain.records import Decision
from core.formats.grid import Grid
from core.metrics.agreement import Judgements, Paired
from core.store.consensus import Said, agreed, answer, is_adjudicating, is_disputed
from core.store.marks import verdict_of
from core.store.project import Project


class Figures(Struct, frozen=True, gc=False):
    items: int
    """Those with at least two sure judgements."""
    agreement: float | None
    kappa: float | None
    """Cohen's. Among several annotators, the mean over pairs of them, weighted by the items that each shares."""
    alpha: float | None


class Agreement(Figures, frozen=True, gc=True):
    judged: int
    judgements: int
    disputed: int
    pairs: dict[str, Figures]
    relations: dict[str, Figures]


class Habits(Struct, frozen=True):
    decisions: int
    suggested: int
    """Made with a suggestion on screen."""
    accepted: float | None
    """The share of those that equal the suggestion."""
    blind: int
    changed_sighted: float | None
    """The share of the decisions with a suggestion that contradict the distant label. Likewise `changed_blind`."""
    changed_blind: float | None
    verdicts: int


class TeamReport(Agreement, frozen=True):
    """Its own figures are those of the sentences."""

    facts: Agreement
    annotators: dict[str, Habits]


def _defined(figure: float) -> float | None:
    return None if math.isnan(figure) else figure


def _numbered(values: Sequence[Hashable]) -> np.ndarray:
    numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
    return np.array([numbers[value] for value in values], dtype=np.int64)


def _measured(said: Sequence[tuple[Hashable, str, Hashable]]) -> tuple[Judgements, Paired, Figures]:
    """From each judgement's item, annotator and answer."""
    items, annotators, answers = (_numbered([each[n] for each in said]) for n in range(3))
    judgements = Judgements(items, annotators)
    paired = judgements.paired(answers)
    shared = int((np.bincount(items) > 1).sum())
    known = ~np.isnan(paired.kappa)
    observed = float(np.average(paired.observed, weights=paired.items)) if shared else None
    kappa = float(np.average(paired.kappa[known], weights=paired.items[known])) if known.any() else None
    return judgements, paired, Figures(shared, observed, kappa, judgements.alpha(answers))


def _pairs(paired: Paired, names: Sequence[str]) -> dict[str, Figures]:
    """Those who share the most items come first."""
    order = np.argsort(-paired.items, kind="stable")
    first, second = paired.annotators[order].T.tolist()
    columns = [column[order].tolist() for column in (paired.items, paired.observed, paired.kappa)]
    return {
        f"{names[one]} and {names[other]}": Figures(items, observed, _defined(kappa), None)
        for one, other, items, observed, kappa in zip(first, second, *columns)
    }


def _one_each[Judgement: Said](
    said: Sequence[Judgement], answer_of: Callable[[Judgement], Hashable | None]
) -> list[Judgement]:
    """Without adjudications, or the answers of someone who gave different ones in two copies."""
    by_name = defaultdict(list)
    for each in said:
        if not is_adjudicating(each.annotator):
            by_name[each.annotator].append(each)
    return [judgement for own in by_name.values() if (judgement := agreed(own, answer_of))]


def _most_independent(said: list[Decision]) -> list[Decision]:
    """Of someone who labelled a sentence blind and also by sight, the blind label."""
    has_blind = {each.annotator for each in said if each.mode == "blind"}
    return [each for each in said if each.mode == "blind" or each.annotator not in has_blind]


def _agreement[Item: Hashable, Judgement: Said](
    everyone: Mapping[Item, Sequence[Judgement]],
    answer_of: Callable[[Judgement], Hashable | None],
    by_relation: Callable[[list[tuple[Hashable, Judgement]], Judgements, int], dict[str, Figures]],
    disputed: int,
) -> Agreement:
    """Unsure answers and adjudications are left out."""
    own: list[tuple[Item, Judgement]] = [
        (item, each) for item, said in everyone.items() for each in _one_each(said, answer_of)
    ]
    sure: list[tuple[Hashable, Judgement]] = [
        (item, each) for item, each in own if len(everyone[item]) > 1 and answer_of(each) is not None
    ]
    sure.sort(key=lambda entry: entry[1].annotator)
    judgements, paired, whole = _measured([(item, each.annotator, answer_of(each)) for item, each in sure])
    pairs = _pairs(paired, sorted({each.annotator for _, each in sure}))
    relations = by_relation(sure, judgements, whole.items)
    return Agreement(
        **asdict(whole), judged=len(everyone), judgements=len(own), disputed=disputed, pairs=pairs, relations=relations
    )


def _whether_each_holds(
    said: list[tuple[Hashable, Decision]], judgements: Judgements, items: int
) -> dict[str, Figures]:
    given = [(place, name) for place, (_, each) in enumerate(said) for name in each.choice.labels or ()]
    counts = Counter(name for _, name in given)
    places = np.array([place for place, _ in given], dtype=np.int64)
    by_label = judgements.by_label(places, _numbered([name for _, name in given]))
    rows = np.stack(by_label, axis=1).tolist()
    figures = {name: Figures(items, *map(_defined, row)) for name, row in zip(counts, rows)}
    return {name: figures[name] for name in sorted(counts, key=lambda name: (-counts[name], name))}


def _among_its_facts(said: list, *_: object) -> dict[str, Figures]:
    groups = defaultdict(list)
    for fact, mark in said:
        groups[fact[1]].append((fact, mark.annotator, mark.value))
    return {relation: _measured(groups[relation])[2] for relation in sorted(groups)}


def _share(flags: Sequence[object]) -> float | None:
    return sum(map(bool, flags)) / len(flags) if flags else None


def _habits(decisions: list[Decision], verdicts: int) -> Habits:
    suggested = [each for each in decisions if each.shown and (each.shown.suggestion or each.shown.proposal)]
    blind = [each for each in decisions if each.mode == "blind"]
    return Habits(
        decisions=len(decisions),
        suggested=len(suggested),
        accepted=_share([each.accepted or (each.shown and each.shown.suggesting(each.choice)) for each in suggested]),
        blind=len(blind),
        changed_sighted=_share([each.changed for each in suggested]),
        changed_blind=_share([each.changed for each in blind]),
        verdicts=verdicts,
    )


def team_report(project: Project) -> TeamReport:
    everyone = project.decisions.everyone()
    verdicts = project.verdicts.everyone()
    by_name = defaultdict(list)
    for said in everyone.values():
        for decision in said:
            by_name[decision.annotator].append(decision)
    judged = Counter(mark.annotator for marks in verdicts.values() for mark in marks)
    independent = {key: _most_independent(said) for key, said in everyone.items()}
    sentences = _agreement(independent, answer, _whether_each_holds, sum(map(is_disputed, everyone.values())))
    return TeamReport(
        **asdict(sentences),
        facts=_agreement(verdicts, verdict_of, _among_its_facts, len(project.verdicts.disputes())),
        annotators={name: _habits(by_name[name], judged[name]) for name in sorted({*by_name, *judged})},
    )


def _relations_grid(unit: str, part: Agreement) -> Grid:
    named = [("All", part), *((spoken(name), each) for name, each in part.relations.items())] if part.items else []
    rows = [(name, each.items, each.agreement, each.kappa, each.alpha) for name, each in named]
    note = (
        f"{part.judgements:,} judgements of {part.judged:,} {unit.lower()}; {part.disputed:,} to adjudicate. "
        "κ is Cohen's, and α Krippendorff's."
    )
    return Grid(unit, ("Relation", "Items", "Agreement", "κ", "α"), rows, note)


def _pairs_grid(report: TeamReport, most_pairs: int | None) -> Grid:
    rows = [
        (f"{name}, on {unit}", each.items, each.agreement, each.kappa)
        for unit, part in (("sentences", report), ("facts", report.facts))
        for name, each in islice(part.pairs.items(), most_pairs)
    ]
    return Grid("Pairs of annotators", ("Pair", "Items", "Agreement", "κ"), rows, "Those who share the most items.")


def _annotators_grid(report: TeamReport) -> Grid:
    return Grid(
        "Annotators",
        (
            "Name",
            "Decisions",
            "With a suggestion",
            "Took it",
            "Blind",
            "Changed, sighted",
            "Changed, blind",
            "Verdicts",
        ),
        [(name, *astuple(each)) for name, each in report.annotators.items()],
        "Changed is the share that contradicts the distant label. Suspects are wrong more often than a blind sample.",
    )


def grids(report: TeamReport, most_pairs: int | None = 20) -> dict[str, Grid]:
    return {
        "Sentences": _relations_grid("Sentences", report),
        "Facts": _relations_grid("Facts", report.facts),
        "Pairs": _pairs_grid(report, most_pairs),
        "Annotators": _annotators_grid(report),
    }
