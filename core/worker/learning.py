"""The job that keeps the learner in step with the reviewer."""

from msgspec import json
from threadpoolctl import threadpool_limits

from core.events import Ranked, Reporter
from core.jobs.running import requests
from core.store.project import Project
from core.store.runs import Run
from core.suspects.learner import Learner, by_row
from core.suspects.stored import load_signals


def serve(project: Project, reporter: Reporter) -> None:
    """Learn again after each request. Those that arrive during a refit are answered together."""
    lines = requests()
    learner: Learner | None = None
    threadpool_limits(1)  # beside a busy job, BLAS threads that wait for each other make a refit ten times as slow
    while line := lines.get():
        if not lines.empty():
            continue
        signals = load_signals(project, learner.signals if learner else None)
        if not signals:
            continue
        name = json.decode(line)
        run = project.runs.get(name) if name in project.runs.names() else None
        if not learner or learner.signals is not signals or _identity(learner.run) != _identity(run):
            learner = Learner(signals, run)
        decisions = by_row(project, signals, project.decisions.sighted())
        learner.learn(decisions).save()
        reporter.send(Ranked())


def _identity(run: Run | None) -> tuple[str, int] | None:
    return (run.name, run.revision) if run else None
