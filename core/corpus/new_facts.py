"""Facts that the knowledge base lacks and that people confirmed, with their evidence."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from msgspec import Struct, json

from core.domain.errors import FileError
from core.domain.records import SPLITS, Sentence, exchanged, pair_key
from core.domain.text import marked
from core.formats.delivery import Delivery
from core.formats.grid import Grid
from core.store.marks import RIGHT, Key
from core.store.outputs import rows_of
from core.store.project import Project

EVIDENCE = 5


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


def new_facts(project: Project) -> list[NewFact]:
    """Confirmed means a verdict of right, or a sentence decided as the relation. A dispute confirms nothing."""
    corpus, verdicts, runs = project.corpus, project.verdicts.all(), project.runs.all()
    people: dict[Key, set[str]] = defaultdict(set)
    stated: dict[Key, list[Sentence]] = defaultdict(list)
    for key, marks in project.verdicts.everyone().items():
        if verdicts[key] == RIGHT:
            people[key].update(mark.annotator for mark in marks if mark.value == RIGHT)
    changed = {key: each for key, each in project.decisions.all().items() if each.choice.relations}
    everyone, entities = project.decisions.everyone_on(changed), {}
    for sentence in {each.key: each for each in corpus.with_keys(changed)}.values():
        choice = changed[sentence.key].choice
        mentions = exchanged(sentence.mentions) if choice.verdict == "reversed" else sentence.mentions
        entities[pair := pair_key(mentions)] = mentions
        for relation in choice.relations:
            if verdicts.get((pair, relation), RIGHT) == RIGHT:
                people[pair, relation].update(
                    d.annotator for d in everyone[sentence.key] if relation in d.choice.relations
                )
                stated[pair, relation].append(sentence)
    found = [corpus.bags_of_pairs({pair for pair, _ in people}, split) for split in SPLITS]
    bags, facts = corpus.bags(id_ for each in found for id_ in each.values()), []
    for (pair, relation), names in sorted(people.items()):
        ids = [each[pair] for each in found if pair in each]
        if any(relation in bags[id_].labels for id_ in ids) or not (ids or pair in entities):
            continue
        scores, members = {}, np.array(corpus.first_members(ids, 200), dtype=np.int64)
        likelihood = np.zeros(len(members))
        for run in (run for run in runs if relation in run.relations and ids):
            rows, column = rows_of(run.outputs.bags, ids), run.relations.index(relation)
            if len(given := [float(s) for s in run.outputs.scores[rows[rows >= 0], column] if np.isfinite(s)]):
                scores[run.name] = round(max(given), 4)
            if run.outputs.has_probabilities:
                rows = rows_of(run.outputs.sentences, members)
                likelihood += np.nan_to_num(run.outputs.probabilities[rows, column]) * (rows >= 0)
        best = members[np.argsort(-likelihood, kind="stable")[:EVIDENCE]].tolist()
        sentences = stated.get((pair, relation)) or list(map(corpus.sentences(best).__getitem__, best))
        head, *rest = entities.get(pair) or sentences[0].mentions
        tail, tail_id = (", ".join(getattr(each, part) for each in rest) for part in ("name", "id"))
        facts.append(
            NewFact(
                head.name,
                relation,
                tail,
                head.id,
                tail_id,
                sorted(names),
                scores,
                list(map(marked, sentences[:EVIDENCE])),
            )
        )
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
