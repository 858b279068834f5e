"""Training and applying tiny runs in this process, which spares a worker's start each time."""

from pathlib import Path
from tempfile import mkdtemp

from core.engine.tasks import training_run
from core.events import Reporter
from core.jobs import training_requests
from core.jobs.specs import ApplyJob
from core.store.project import Project

TINY = {"epochs": 1, "filters": 4, "word_size": 4, "device": "cpu", "batch_size": 64}


def perform(project, job):
    return training_run.train_with_control(project, job, Path(mkdtemp(dir=project.folder.parent)), Reporter(None))


def train(folder, name, labels="distant", model="pcnn-att", **settings):
    with Project(folder) as project:
        return perform(project, training_requests.new_run(project, model, name, labels, TINY | settings))


def catch_up(folder):
    """Apply every run to what was imported since."""
    with Project(folder) as project:
        for run in project.runs.all():
            if run.is_behind(project.corpus.summary().revision):
                training_run.apply(project, ApplyJob(run.name), Path(mkdtemp(dir=folder.parent)), Reporter(None))
