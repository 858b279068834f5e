"""The job that trains a model for each fold, and scores it on that fold. It publishes no run."""

from time import perf_counter

import numpy as np

from core.domain.errors import Stopped
from core.engine.annotating import Annotator
from core.engine.tasks.training_run import new_trainer, read_corpus
from core.events import Notice, Reporter
from core.jobs.specs import CrossValidateJob
from core.metrics.classification import Instances
from core.metrics.segments import Groups
from core.runs.dataset import HashedTable, classes_of
from core.runs.folds import CrossValidation, Fold, make_folds, plan_fold
from core.store.project import Project


def cross_validate(project: Project, job: CrossValidateJob, reporter: Reporter) -> CrossValidation:
    summary = project.corpus.summary()
    settings = job.settings
    table = HashedTable(classes_of(list(summary.relations), settings), {})
    text = read_corpus(Annotator(project, settings), summary, table, reporter)
    folds = make_folds(project, table, job.by, job.count)
    # All are planned first, so that a fold which must be refused wastes no training.
    plans = [plan_fold(table, folds, number, job.by, settings) for number in range(len(folds.names))]
    results = []
    for number, fold in enumerate(plans):
        began = perf_counter()
        trainer = new_trainer(text, table.relations, fold.plan, settings, reporter)
        if not trainer.run():
            raise Stopped("Stopped; nothing was changed.")
        sentences, rows = np.unique(folds.sentences[fold.scored], return_inverse=True)
        scores = trainer.model.score(trainer.objective.inputs, Groups(sentences, np.arange(len(sentences) + 1)))
        instances = Instances(rows, folds.labels[fold.scored], table.relations)
        micro, macro, accuracy = instances.counts(scores.argmax(1)).scores()
        results.append(
            Fold(
                name=folds.names[number],
                instances=len(rows),
                shared=fold.shared,
                left_out=fold.left_out,
                accuracy=accuracy,
                micro_f1=micro,
                macro_f1=macro,
                best_epoch=trainer.position.best_epoch,
                seconds=perf_counter() - began,
            )
        )
        reporter.send(Notice(f"Fold {number + 1} of {len(folds.names)}: accuracy {accuracy:.3f}."))
    return CrossValidation.of(job.model, folds.protocol, results)
