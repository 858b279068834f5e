"""Facts that the knowledge base lacks and that people confirmed, with their evidence."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct, json

from core.domain.errors import FileError
from core.domain.records import SPLITS, Mention, Sentence, exchanged, pair_key
from core.domain.text import marked
from core.formats.delivery import Delivery
from core.formats.grid import Grid
from core.store.marks import RIGHT, Key
from core.store.outputs import rows_of
from core.store.project import Project
from core.store.runs import Run

EVIDENCE = 5
CANDIDATES = 200
"""How many of a pair's sentences the evidence is chosen from."""


class NewFact(Struct, frozen=True):
    head: str
    relation: str
    tail: str
    head_id: str
    tail_id: str
    confirmed_by: list[str]
    found_by: dict[str, float]
    """Each run's score for the fact."""
    evidence: list[str]


class _Confirmed(NamedTuple):
    people: dict[Key, set[str]]
    """Who confirmed each fact."""
    sentences: dict[Key, list[Sentence]]
    """Those that were decided as stating it."""
    mentions: dict[str, tuple[Mention, ...]]
    """Of each decided pair, which may have no bag if it was reversed."""


def _confirmed(project: Project) -> _Confirmed:
    """Confirmed means a verdict of right, or a sentence decided as the relation. A dispute confirms nothing."""
    verdicts = project.verdicts.all()
    confirmed = _Confirmed(people=defaultdict(set), sentences=defaultdict(list), mentions={})
    for key, marks in project.verdicts.everyone().items():
        if verdicts[key] == RIGHT:
            confirmed.people[key].update(mark.annotator for mark in marks if mark.value == RIGHT)
    changed = {key: each for key, each in project.decisions.all().items() if each.choice.relations}
    everyone = project.decisions.everyone_on(changed)
    for sentence in {each.key: each for each in project.corpus.with_keys(changed)}.values():
        choice = changed[sentence.key].choice
        mentions = exchanged(sentence.mentions) if choice.verdict == "reversed" else sentence.mentions
        pair = pair_key(mentions)
        confirmed.mentions[pair] = mentions
        for relation in choice.relations:
            if verdicts.get((pair, relation), RIGHT) == RIGHT:
                agreeing = (each.annotator for each in everyone[sentence.key] if relation in each.choice.relations)
                confirmed.people[pair, relation].update(agreeing)
                confirmed.sentences[pair, relation].append(sentence)
    return confirmed


def _scores(runs: list[Run], bags: list[int], relation: str) -> dict[str, float]:
    """Each run's best score for the relation in these bags."""
    scores = {}
    for run in runs:
        rows = rows_of(run.outputs.bags, bags)
        given: np.ndarray = run.outputs.scores[rows[rows >= 0], run.relations.index(relation)]
        given = given[np.isfinite(given)]
        if len(given):
            scores[run.name] = round(float(given.max()), 4)
    return scores


def _likeliest(project: Project, runs: list[Run], bags: list[int], relation: str) -> list[Sentence]:
    """The sentences of these bags that the runs most believe to state the relation."""
    members = np.array(project.corpus.first_members(bags, CANDIDATES), dtype=np.int64)
    likelihood = np.zeros(len(members))
    for run in runs:
        if run.outputs.has_probabilities:
            rows = rows_of(run.outputs.sentences, members)
            probabilities: np.ndarray = run.outputs.probabilities[rows, run.relations.index(relation)]
            likelihood += np.where(rows >= 0, np.nan_to_num(probabilities), 0)
    best = members[np.argsort(-likelihood, kind="stable")[:EVIDENCE]].tolist()
    sentences = project.corpus.sentences(best)
    return [sentences[id_] for id_ in best]


def new_facts(project: Project) -> list[NewFact]:
    confirmed = _confirmed(project)
    pairs = {pair for pair, _ in confirmed.people}
    by_split = [project.corpus.bags_of_pairs(pairs, split) for split in SPLITS]
    bags = project.corpus.bags(id_ for each in by_split for id_ in each.values())
    all_runs = project.runs.all()
    facts = []
    for (pair, relation), people in sorted(confirmed.people.items()):
        ids = [each[pair] for each in by_split if pair in each]
        is_known = any(relation in bags[id_].labels for id_ in ids)
        is_gone = not ids and pair not in confirmed.mentions
        if is_known or is_gone:
            continue
        runs = [run for run in all_runs if relation in run.relations] if ids else []
        sentences = confirmed.sentences.get((pair, relation)) or _likeliest(project, runs, ids, relation)
        head, *others = confirmed.mentions.get(pair) or sentences[0].mentions
        fact = NewFact(
            head=head.name,
            relation=relation,
            tail=", ".join(each.name for each in others),
            head_id=head.id,
            tail_id=", ".join(each.id for each in others),
            confirmed_by=sorted(people),
            found_by=_scores(runs, ids, relation),
            evidence=list(map(marked, sentences[:EVIDENCE])),
        )
        facts.append(fact)
    return facts


def write_facts(project: Project, path: Path, force: bool = False) -> int:
    """As JSON lines for `.jsonl`, and else as a table that can itself serve as facts. Returns how many."""
    if path.suffix.lower() not in (".csv", ".tsv", ".jsonl"):
        raise FileError(path, "name it something.csv, .tsv or .jsonl")
    facts = new_facts(project)
    with Delivery(project, force) as delivery:
        if path.suffix.lower() == ".jsonl":
            delivery.write(path, json.Encoder().encode_lines(facts))
        else:
            Grid("", NewFact.__struct_fields__, list(map(_cells, facts))).deliver(path, delivery)
    return len(facts)


def _cells(fact: NewFact) -> tuple[str, ...]:
    return (
        fact.head,
        fact.relation,
        fact.tail,
        fact.head_id,
        fact.tail_id,
        "; ".join(fact.confirmed_by),
        "; ".join(f"{run} {score:.2f}" for run, score in fact.found_by.items()),
        "\n".join(fact.evidence),
    )
