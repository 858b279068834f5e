"""What a run says of single sentences, in the words that the window, `suspects` and export share."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from msgspec import Struct

from core.domain.errors import BagwiseError
from core.domain.labels import short
from core.domain.records import Choice, Decision
from core.metrics.noise import Flag, Status
from core.metrics.ranked import ranking
from core.store.outputs import rows_of
from core.store.runs import Run

CHOICES = 5
LIKELY = 0.3


def by_choice(decisions: Iterable[Decision]) -> list[tuple[Choice, list[Decision]]]:
    """Who said what, the commonest choice first."""
    groups = defaultdict(list)
    for each in decisions:
        groups[Choice(each.choice.verdict, each.choice.relations)].append(each)
    return sorted(groups.items(), key=lambda group: -len(group[1]))


class Finding(Struct, frozen=True):
    """A run's view of one distant label of one sentence."""

    label: str | None
    """None for a label that was imported after the run was trained."""
    status: Status
    flag: Flag
    attention: float
    suspicion: float
    reason: str


class Opinion(Struct, frozen=True):
    """A run's view of one sentence."""

    run: str
    findings: list[Finding]
    suggestion: str | None
    confidence: float
    relabelled: bool
    choices: list[tuple[str, float]]
    """The most probable relations, best first."""

    @property
    def flag(self) -> Flag:
        return max(finding.flag for finding in self.findings)

    @property
    def is_flagged(self) -> bool:
        return self.flag >= Flag.NOISY


def reviewable(run: Run) -> Run:
    if run.is_imported:
        raise BagwiseError(f"{run.name} holds imported scores, with no flags or suggestions. Choose a trained run.")
    return run


def opinion(run: Run, row: int) -> Opinion:
    """`row` is the sentence's row in the run's outputs."""
    outputs = run.outputs
    names = run.relations
    sentence = outputs.sentences[row]
    probabilities = outputs.probabilities[row].astype(float)
    order = [r for r in ranking(probabilities).tolist() if probabilities[r] > 0 and names[r] not in run.info.unchecked]
    choices = [(names[r], float(probabilities[r])) for r in order[:CHOICES]]
    items = outputs.items[sentence["first_item"] : sentence["first_item"] + sentence["items"]]
    findings = [
        Finding(
            label=names[item["label"]] if item["label"] >= 0 else None,
            status=Status(item["status"]),
            flag=Flag(item["flag"]),
            attention=float(item["attention"]),
            suspicion=float(item["suspicion"]),
            reason=_reason(run, item, probabilities, choices),
        )
        for item in items
    ]
    suggestion = names[sentence["suggestion"]] if sentence["suggestion"] >= 0 else None
    return Opinion(
        run=run.name,
        findings=findings,
        suggestion=suggestion,
        confidence=float(sentence["confidence"]),
        relabelled=bool(items["relabelled"].any()),
        choices=choices,
    )


def _reason(run: Run, item: np.void, probabilities: np.ndarray, choices: list[tuple[str, float]]) -> str:
    if item["label"] < 0:
        return "Unchecked: the run was trained before this relation was imported."
    label = short(run.relations[item["label"]])
    own = probabilities[item["label"]]
    if item["flag"] == Flag.UNCHECKED:
        return f"Unchecked: training had too few sentences of {label} to judge this label."
    if item["flag"] == Flag.NOISY:
        return (
            f"Noisy: it gets {item['attention']:.1%} of the bag's attention for {label}, under the "
            f"{run.info.settings.noise_threshold:.0%} threshold. Read alone, {label} has probability {own:.2f}."
        )
    if item["flag"] == Flag.DISPUTED:
        best, probability = choices[0]
        if item["label"] == 0:
            return f"Missed relation? Read alone, it says {short(best)} with probability {probability:.2f}."
        return f"Disputed: read alone, it says {short(best)} ({probability:.2f}) and not {label} ({own:.2f})."
    best_of_bag = " It is the bag's valid sentence." if item["status"] == Status.VALID else ""
    return f"Not flagged: read alone, {label} has probability {own:.2f}.{best_of_bag}"


def word_evidence(run: Run, row: int, for_suggestion: bool) -> tuple[str | None, np.ndarray]:
    """The relation that the words argue for, and each token's share in -1…1."""
    sentence = run.outputs.sentences[row]
    column = int(for_suggestion)
    relation = sentence["evidence_for"][column]
    amounts = run.outputs.evidence[sentence["first_token"] : sentence["first_token"] + sentence["tokens"], column]
    return run.relations[relation] if relation >= 0 else None, amounts / 127


def supporting(support: np.void) -> dict[int, float]:
    """The sentences of a document that a model takes as a pair's evidence: its best, and any other that is likely."""
    ranked = enumerate(zip(support["sentence"].tolist(), support["chance"].tolist()))
    return {sentence: probability for place, (sentence, probability) in ranked if place == 0 or probability >= LIKELY}


def saliency_of(amounts: np.ndarray, run: Run) -> list[float]:
    """Every word gets some attention, so there only what exceeds the usual word's is tinted."""
    usual = 0 if run.info.evidence_by_relation else float(np.median(amounts))
    return ((amounts - usual) / max(1 - usual, 0.25)).tolist()


def saliency_method(run: Run, row: int, for_suggestion: bool) -> str:
    """What a sentence's saliency stands for, or nothing if it has none."""
    if not run.info.evidence_by_relation:
        return run.info.evidence
    relation, _ = word_evidence(run, row, for_suggestion)
    return f"{run.info.evidence} for {short(relation)}" if relation else ""


def syntax_seen(run: Run, row: int) -> np.ndarray | None:
    """The sentence's graph as the model saw it: `SYNTAX` for each token. None for a model that reads no graph."""
    sentence = run.outputs.sentences[row]
    syntax = run.outputs.extras.get("syntax")
    return None if syntax is None else syntax[sentence["first_token"] : sentence["first_token"] + sentence["tokens"]]


def run_fields(run: Run, sentence: int, label: str) -> dict[str, Any]:
    """A run's view of one exported line."""
    (row,) = rows_of(run.outputs.sentences, [sentence])
    fields: dict[str, Any] = {"run": run.name}
    if row < 0:
        return fields
    view = opinion(run, row)
    if run.outputs.has_attention and label in run.relations:
        fields["attention"] = float(run.outputs.attention[row, run.relations.index(label)])
        fields["attention_relation"] = label
    support = run.outputs.extras.get("support")
    if support is not None:
        fields["evidence"] = sorted(supporting(support[row]))
    if view.suggestion:
        fields |= {"suggestion": view.suggestion, "confidence": view.confidence}
    for finding in view.findings:
        if finding.label == label:
            fields |= {"flag": finding.flag.name.lower(), "suspicion": finding.suspicion}
            if finding.status:
                fields["detector"] = finding.status.name.lower()
    return fields
