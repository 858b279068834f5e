"""The job that trains a model for each fold, and scores it on that fold. It publishes no run."""

from copy import copy
from time import perf_counter

import numpy as np

from core.analysis.classification import Instances
from core.analysis.segments import Groups
from core.engine.annotating import Annotator
from core.engine.tasks.runner import new_trainer, read_corpus
from core.errors import Stopped
from core.events import Notice, Reporter
from core.jobs import CrossValidateJob
from core.models.dataset import Table, classes_of, make_plan
from core.models.folds import DEV_INSTANCES, CrossValidation, Fold, make_folds
from core.models.outputs import Role
from core.project import Project


def cross_validate(project: Project, job: CrossValidateJob, reporter: Reporter) -> CrossValidation:
    summary, settings = project.corpus.summary(), job.settings
    table = Table(classes_of(list(summary.relations), settings), {})
    text, results = read_corpus(Annotator(project, settings), summary, table, reporter), []
    folds, width = make_folds(project, table, job.by, job.count), len(table.relations)
    for number, name in enumerate(folds.names):
        began, tested = perf_counter(), folds.fold == number
        # Only the training rows' labels are known, even where a sentence has rows on both sides.
        known, items = copy(table), np.unique((folds.sentences * width + folds.labels)[~tested])
        known.item_sentences, known.item_labels = np.divmod(items, width)
        bags = np.random.default_rng(number).permutation(np.unique(table.sentence_bags[known.item_sentences]))
        held = np.cumsum(table.bags.sizes[bags]) <= min(DEV_INSTANCES, len(items) // 5)
        roles = np.full(len(table.bag_ids), Role.UNUSED)
        roles[bags] = np.where(held, Role.SELECTED, Role.TRAINED)
        trainer = new_trainer(text, table.relations, make_plan(known, settings, roles), settings, reporter)
        if not trainer.run():
            raise Stopped("Stopped; nothing was changed.")
        sentences, rows = np.unique(folds.sentences[tested], return_inverse=True)
        scores = trainer.model.score(trainer.objective.inputs, Groups(sentences, np.arange(len(sentences) + 1)))
        micro, macro, accuracy = (
            Instances(rows, folds.labels[tested], table.relations).counts(scores.argmax(1)).scores()
        )
        shared, best = int(np.isin(folds.texts[tested], folds.texts[~tested]).sum()), trainer.position.best_epoch
        results.append(Fold(name, len(rows), shared, accuracy, micro, macro, best, perf_counter() - began))
        reporter.send(Notice(f"Fold {number + 1} of {len(folds.names)}: accuracy {accuracy:.3f}."))
    return CrossValidation.of(job.model, folds.protocol, results)
