"""The random sample of held-out sentences that is labelled blind, to make gold labels."""

import numpy as np

from core.domain.errors import BagwiseError
from core.evaluation.truth import bags_of, default_split
from core.store.corpus import Matches
from core.store.project import Project
from core.store.runs import Run

SEED = 0


def blind_sample(project: Project, run: Run | None, split: str | None, annotator: str | None = None) -> Matches:
    """What is still to label, in a fixed random order, so that stopping anywhere leaves a random sample.

    Sentences that were decided by sight stay in it. Without them it would lack the labels that models doubt.
    Given an `annotator`, so do those that only others have labelled, and two people then label the same sample.
    """
    if split == "train":
        raise BagwiseError("Blind labelling needs dev or test as its split: gold must be held out from training.")
    runs = [run] if run else []
    split = split or default_split(project, runs)
    bags = None if split == "train" else bags_of(project, runs, split)
    if bags is None or not len(bags):
        raise BagwiseError(
            "Blind labelling needs dev or test sentences. Import some, or train a run, which sets a dev split aside."
        )
    ids, owners = project.corpus.match_bags(bags.tolist())
    order = np.argsort(ids)[np.random.default_rng(SEED).permutation(len(ids))]
    order = order[~np.isin(ids[order], project.corpus.match_keys(project.decisions.blind(annotator)).sentences)]
    return Matches(ids[order], owners[order])
