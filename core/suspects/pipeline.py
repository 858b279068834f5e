"""The steps from sentences to signals, for the ranking job and for a training run's soft labels."""

from typing import NamedTuple

import numpy as np

from core.suspects import entailment
from core.suspects.collecting import Collector
from core.suspects.reader import Reader


class Refinement(NamedTuple):
    reader: Reader
    rows: np.ndarray
    """The sentences that it is asked about."""


def measure(collector: Collector, refinement: Refinement | None = None) -> None:
    """Take the cheap measurements, and with a refinement the entailment model's too.

    Its vectors join the cross-validation, which in turn names the rivals that it is asked about.
    """
    if refinement:
        entailment.embed(collector, refinement.reader, refinement.rows)
    collector.add_paths()
    collector.cross_validate()
    if refinement:
        entailment.entail(collector, refinement.reader, refinement.rows)
        entailment.look_again(collector, refinement.reader)
