"""Asking each plug-in's signal about every label."""

from dataclasses import replace
from math import isfinite
from numbers import Real

import numpy as np
from msgspec import structs

from core.domain.records import Sentence
from core.events import Reporter
from core.store.project import Project
from core.suspects import registry
from core.suspects.signals.base import Signal
from core.suspects.stored import FINDING, Signals

BATCH = 1000
"""A signal is asked about so many labels at a time."""
LARGEST_SCORE = 1e6


class _Reasons:
    """Texts end to end, each once."""

    def __init__(self) -> None:
        self.encoded = bytearray()
        self._spans: dict[str, tuple[int, int]] = {}

    def span_of(self, text: str) -> tuple[int, int]:
        if text not in self._spans:
            start = len(self.encoded)
            self.encoded += " ".join(text.split()).encode(errors="replace")
            self._spans[text] = start, len(self.encoded)
        return self._spans[text]


class _Column:
    """One signal's findings, filled a batch at a time. A signal that fails is asked no more."""

    def __init__(self, signal: object, items: int, reasons: _Reasons) -> None:
        self._signal = signal
        self._reasons = reasons
        self.findings = np.zeros(items, FINDING)
        self.weight = 0.0
        self.fault = ""

    def fill(self, start: int, sentences: tuple[Sentence, ...], labels: tuple[str, ...]) -> None:
        if self.fault:
            return
        try:
            self.findings[start : start + len(labels)] = self._ask(sentences, labels)
        except (Exception, SystemExit) as error:  # a stranger's code may raise anything
            self.fault = f"{type(error).__name__}: {error}".splitlines()[0].rstrip(".: ")

    def _ask(self, sentences: tuple[Sentence, ...], labels: tuple[str, ...]) -> list[tuple[float, int, int]]:
        signal = self._signal
        if not isinstance(signal, Signal) or isinstance(signal, type):
            raise TypeError("a signal is an object with a `weight` and a method `judge`")
        weight: object = signal.weight
        if not isinstance(weight, Real) or not isfinite(weight):
            raise TypeError(f"its weight is {weight!r}, and must be a number")
        self.weight = float(weight)
        findings = [self._finding(score, reason) for score, reason in signal.judge(sentences, labels)]
        if len(findings) != len(labels):
            raise ValueError(f"it gave {len(findings):,} scores for {len(labels):,} labels")
        return findings

    def _finding(self, score: float, reason: object) -> tuple[float, int, int]:
        if abs(float(score)) > LARGEST_SCORE:
            raise ValueError(f"the score {score} is too large")
        if not isinstance(reason, str):
            raise TypeError(f"the reason {reason!r} is not text")
        return float(score), *self._reasons.span_of(reason)


def with_plugin_scores(signals: Signals, project: Project, reporter: Reporter) -> Signals:
    """The same signals, with what the plug-ins that are installed now say in place of what any said before."""
    installed = registry.installed()
    reasons = _Reasons()
    count = len(signals.items)
    columns = {name: _Column(signal, count, reasons) for name, signal in registry.plugin_signals().items()}
    for start in range(0, count, BATCH):
        if all(column.fault for column in columns.values()):
            break
        reporter.check()
        reporter.progress("Asking the plug-ins", start / count)
        sentences, labels = _batch(signals, project, start)
        for column in columns.values():
            column.fill(start, sentences, labels)

    working = {name: column for name, column in columns.items() if not column.fault}
    findings = np.zeros((count, len(working)), FINDING)
    for number, column in enumerate(working.values()):
        findings[:, number] = column.findings
    findings["score"] = np.nan_to_num(findings["score"])
    about = structs.replace(
        signals.about,
        plugins_installed=installed,
        plugin_weights={name: column.weight for name, column in working.items()},
        plugin_faults=[
            f"The queue lacks the signal {name!r}, which failed: {column.fault}."
            for name, column in columns.items()
            if column.fault
        ],
    )
    return replace(signals, about=about, findings=findings, reason_bytes=np.frombuffer(reasons.encoded, np.uint8))


def _batch(signals: Signals, project: Project, start: int) -> tuple[tuple[Sentence, ...], tuple[str, ...]]:
    """In tuples, so that no signal changes what the next is given."""
    items: np.ndarray = signals.items[start : start + BATCH]
    ids = signals.ids[items["sentence"]].tolist()
    by_id = project.corpus.sentences(ids)
    sentences = tuple(by_id[id_] for id_ in ids)
    labels = tuple(signals.about.relations[label] for label in items["label"].tolist())
    return sentences, labels
