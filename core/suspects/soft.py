"""Carrying what the learner knows to the undecided training sentences, as weights in the loss."""

from dataclasses import replace

import numpy as np

from core.events import Reporter
from core.runs.dataset import Examples, LabelTable
from core.runs.plan import Plan
from core.store.project import Project
from core.suspects import entailment as reading
from core.suspects.collecting import Survey
from core.suspects.learner import Learner, by_row
from core.suspects.signals import load_signals

SOFT = np.dtype([("sentence", "<i8"), ("label", "<i8"), ("chance", "<f4"), ("distant", "?"), ("bag_size", "<i4")])
"""The chance that an undecided sentence, by its number in the table, states a label."""
HALF_TRUST = 10


def _trust(plan: Plan) -> float:
    """The learner's say grows from nothing with the decisions that have tested it."""
    return len(plan.used_decisions) / (len(plan.used_decisions) + HALF_TRUST)


def soft_labels(project: Project, table: LabelTable, plan: Plan, reporter: Reporter) -> np.ndarray:
    """The learner starts afresh on what the run trains on: no dev, test or blind label reaches it.

    It uses what the entailment model has read so far, and never waits for more.
    """
    rows = np.flatnonzero(plan.taught)
    survey, known = Survey(project, reporter, table.sentence_ids[rows]), load_signals(project)
    survey.add_paths()
    if known and known.about.read:
        reader, survey.about.hypotheses = reading.Reader(project, known.about.model, None), known.about.hypotheses
        read_items: np.ndarray = known.items[known.items["vector"] >= 0]
        read_ids: np.ndarray = known.sentences["id"][read_items["sentence"]]
        read = np.flatnonzero(np.isin(survey.sentences["id"], read_ids))
        reading.embed(survey, reader, read)
        survey.fold()
        reading.entail(survey, reader, read)
        reading.look_again(survey, reader)
    else:
        survey.fold()
    signals = survey.signals(with_words=True)
    used = set(plan.used_decisions)
    choices = {sentence.key: choice for _, sentence, choice in table.decided if sentence.key in used}
    decisions = {key: each for key, each in project.decisions.sighted().items() if each.choice == choices.get(key)}
    beliefs = Learner(signals).learn(decided := by_row(project, signals, decisions))

    owners, is_open = signals.items["sentence"], ~np.isin(np.arange(len(rows)), list(decided))
    items = np.flatnonzero(is_open[owners])
    wrong = beliefs.wrong * _trust(plan)
    instead = np.minimum.reduceat(wrong, signals.sentences["first_item"]) * beliefs.replacement_chance
    # Under a knowledge base, a sentence that states nothing only loses weight. Teaching it as NA lowers the AUC.
    moved = np.flatnonzero(is_open & (instead > 0) & ((beliefs.replacement > 0) | (not signals.about.by_pair)))
    classes = np.array(
        [*map(table.relations.index, beliefs.notes.relations), 0]
    )  # reversed, at -1, is NA this way round
    doubted: np.ndarray = signals.items[items]
    replacements: np.ndarray = beliefs.replacement[moved]
    new_labels: np.ndarray = classes[replacements]
    surveyed: np.ndarray = np.concatenate([doubted["sentence"], moved])
    sentences: np.ndarray = rows[surveyed]
    bags: np.ndarray = table.sentence_bags[sentences]
    soft = np.zeros(len(sentences), SOFT)
    soft["sentence"] = sentences
    soft["label"] = np.concatenate([doubted["label"], new_labels])
    soft["chance"] = np.concatenate([1 - wrong[items], instead[moved]])
    soft["bag_size"] = table.bags.sizes[bags]
    soft["distant"][: len(items)] = True
    return soft


def softened(plan: Plan, soft: np.ndarray, weight: float) -> Plan:
    """A bag counts by the chance that one of its sentences states its label, and each sentence by its own.

    A bag's sentences share one weight, or the few large bags would drown the rest.
    """
    (bags, labels, _), width, own = plan.distant, len(plan.checked), soft[soft["distant"]]
    keys, wanted = own["sentence"] * width + own["label"], bags.members * width + np.repeat(labels, bags.sizes)
    order = np.argsort(keys)
    places = np.searchsorted(keys[order], wanted)
    trust = np.where(np.isin(wanted, keys), np.append(own["chance"][order], np.float64(1))[places], 1)
    holds = 1 - np.multiply.reduceat(1 - trust, bags.offsets[:-1]) if len(trust) else trust
    singles = Examples.singles(
        soft["sentence"], soft["label"], weight * _trust(plan) * soft["chance"] / soft["bag_size"]
    )
    return replace(plan, distant=plan.distant._replace(weights=holds), trust=trust, soft=singles)
