"""Carrying what the learner knows to the undecided training sentences, as weights in the loss."""

from dataclasses import replace

import numpy as np

from core.events import Notice, Reporter
from core.runs.dataset import Examples, LabelTable
from core.runs.plan import Plan
from core.store.project import Project
from core.suspects.beliefs import Beliefs
from core.suspects.collecting import Collector
from core.suspects.learner import Learner, by_row
from core.suspects.pipeline import Refinement, measure
from core.suspects.reader import Reader
from core.suspects.stored import Signals, load_signals

PROBABILITY = "chance"
"""The field's name in runs' soft-labels.npy."""
SOFT = np.dtype([("sentence", "<i8"), ("label", "<i8"), (PROBABILITY, "<f4"), ("distant", "?"), ("bag_size", "<i4")])
"""The probability that an undecided sentence, by its number in the table, states a label."""
HALF_TRUST = 10
"""After so many decisions the learner has half its say."""


def _trust(plan: Plan) -> float:
    """The learner's say grows from nothing with the decisions that have tested it."""
    return len(plan.used_decisions) / (len(plan.used_decisions) + HALF_TRUST)


def soft_labels(project: Project, table: LabelTable, plan: Plan, reporter: Reporter) -> np.ndarray:
    """The learner starts afresh on what the run trains on: no dev, test or blind label reaches it."""
    taught = np.flatnonzero(plan.taught)
    signals = _signals_of(project, table.sentence_ids[taught], reporter)
    used = set(plan.used_decisions)
    choices = {sentence.key: choice for _, sentence, choice in table.decided if sentence.key in used}
    decisions = {key: each for key, each in project.decisions.sighted().items() if each.choice == choices.get(key)}
    decided = by_row(project, signals, decisions)
    beliefs = Learner(signals).learn(decided)

    is_open: np.ndarray = ~np.isin(np.arange(len(taught)), list(decided))
    wrong: np.ndarray = beliefs.wrong * _trust(plan)
    soft = np.concatenate([_distant(signals, wrong, is_open), _replacing(beliefs, wrong, is_open, table)])
    sentences: np.ndarray = taught[soft["sentence"]]
    bags: np.ndarray = table.sentence_bags[sentences]
    soft["sentence"] = sentences
    soft["bag_size"] = table.bags.sizes[bags]
    return soft


def _signals_of(project: Project, ids: np.ndarray, reporter: Reporter) -> Signals:
    """These sentences' alone. It uses what the entailment model has read so far, and never waits for more."""
    collector = Collector(project, reporter, only=ids)
    for fault in collector.about.plugin_faults:
        reporter.send(Notice(fault))
    known = load_signals(project)
    refinement = None
    if known and known.about.read:
        collector.about.hypotheses = known.about.hypotheses
        read_items: np.ndarray = known.items[known.items["vector"] >= 0]
        read_ids: np.ndarray = known.ids[read_items["sentence"]]
        rows = np.flatnonzero(np.isin(collector.sentences["id"], read_ids))
        refinement = Refinement(Reader(project, known.about.model, model=None), rows)
    measure(collector, refinement)
    return collector.signals()


def _distant(signals: Signals, wrong: np.ndarray, is_open: np.ndarray) -> np.ndarray:
    """The open sentences' own labels. `sentence` is a row of the signals."""
    items = np.flatnonzero(is_open[signals.items["sentence"]])
    entries: np.ndarray = signals.items[items]
    soft = np.zeros(len(items), SOFT)
    soft["sentence"] = entries["sentence"]
    soft["label"] = entries["label"]
    soft[PROBABILITY] = 1 - wrong[items]
    soft["distant"] = True
    return soft


def _replacing(beliefs: Beliefs, wrong: np.ndarray, is_open: np.ndarray, table: LabelTable) -> np.ndarray:
    """What the open sentences may state instead. `sentence` is a row of the signals."""
    signals = beliefs.signals
    all_wrong: np.ndarray = np.minimum.reduceat(wrong, signals.sentences["first_item"])
    probabilities: np.ndarray = all_wrong * beliefs.replacement_probability
    is_replaced: np.ndarray = is_open & (probabilities > 0)
    if signals.about.by_pair:
        # Under a knowledge base, a sentence that states nothing only loses weight. Teaching it as NA lowers the AUC.
        is_replaced &= beliefs.replacement > 0
    rows = np.flatnonzero(is_replaced)
    # The last class is for `REVERSED`, which is -1. This way round, such a sentence is NA.
    classes = np.array([*map(table.relations.index, beliefs.notes.relations), 0])
    replacements: np.ndarray = beliefs.replacement[rows]
    soft = np.zeros(len(rows), SOFT)
    soft["sentence"] = rows
    soft["label"] = classes[replacements]
    soft[PROBABILITY] = probabilities[rows]
    return soft


def softened(plan: Plan, soft: np.ndarray, weight: float) -> Plan:
    """A bag counts by the probability that one of its sentences states its label, and each sentence by its own.

    A bag's sentences share one weight, or the few large bags would drown the rest.
    """
    trust = _member_trust(plan, soft[soft["distant"]])
    bag_weights = trust
    if len(trust):
        bags, _, _ = plan.distant
        bag_weights = 1 - np.multiply.reduceat(1 - trust, bags.offsets[:-1])
    probabilities: np.ndarray = soft[PROBABILITY]
    sentence_weights: np.ndarray = weight * _trust(plan) * probabilities / soft["bag_size"]
    singles = Examples.singles(soft["sentence"], soft["label"], sentence_weights)
    return replace(plan, distant=plan.distant._replace(weights=bag_weights), trust=trust, soft=singles)


def _member_trust(plan: Plan, distant: np.ndarray) -> np.ndarray:
    """For each sentence of each training bag, the probability of the bag's label; 1 if it has no soft label."""
    bags, labels, _ = plan.distant
    width = len(plan.checked)
    keys: np.ndarray = distant["sentence"] * width + distant["label"]
    wanted: np.ndarray = bags.members * width + np.repeat(labels, bags.sizes)
    order = np.argsort(keys)
    places = np.searchsorted(keys[order], wanted)
    in_order: np.ndarray = distant[PROBABILITY][order]
    padded: np.ndarray = np.append(in_order, np.float64(1))
    return np.where(np.isin(wanted, keys), padded[places], 1)
