"""The job that computes the queue's signals in stages, and publishes after each."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from core.config.entailment_model import entailment_model, reader_identity
from core.config.fingerprint import fingerprint
from core.config.hub import ModelUnavailable, download, local_folder
from core.config.parser_model import is_installed, parser_model
from core.config.settings import Settings
from core.events import Notice, Ranked, Reporter
from core.jobs.specs import RankJob
from core.store.project import Project
from core.suspects.collecting import Collector
from core.suspects.entailment import choose_hypotheses, entail, most_useful
from core.suspects.hypotheses import offered
from core.suspects.pipeline import Refinement, measure
from core.suspects.plugin_scores import with_plugin_scores
from core.suspects.reader import Reader
from core.suspects.stored import Signals, load_signals
from core.suspects.upkeep import plugins_changed
lazy from core.engine import device, distilling, entailment, parsing

BUDGET = {"cpu": 8000, "cuda": 100_000}
"""Sentences that the entailment model reads unless asked for more. The rest are distilled."""
FIRST_LOOK = 1500
"""A long first refinement publishes once it has read so many."""
PARSED_AT_ONCE = 256


def rank(project: Project, job: RankJob, staging: Path, reporter: Reporter) -> None:
    def publish(signals: Signals) -> None:
        signals.publish(project, staging)
        reporter.send(Ranked())

    before = load_signals(project)
    if before and job.quick:  # cheap signals must not take the place of refined ones
        if plugins_changed(before):
            publish(with_plugin_scores(before, project, reporter))
        return

    collector = Collector(project, reporter)
    about = collector.about
    about.offered = offered(project)
    about.hypotheses = {relation: wordings[0] for relation, wordings in about.offered.items()}
    measure(collector)
    if before is None:
        publish(collector.signals())
    if job.quick:
        return

    name = entailment_model()
    try:
        folder = _model_folder(name, job.fetch, reporter)
        about.model_name = name
        about.model_fingerprint = fingerprint(folder)  # so that one which will not load is not tried again
        budget = job.read or (before.about.budget if before else 0)
        _refine(collector, folder, budget, publish, is_first=before is None or not before.about.read)
    except ModelUnavailable as error:
        about.failed = True
        about.missing = [f"The queue lacks the entailment model {name}: {error}."]
    publish(collector.signals())


def _model_folder(name: str, fetch: bool, reporter: Reporter) -> Path:
    folder = local_folder(name)
    if folder is None and fetch:
        reporter.send(Notice(f"Downloading the entailment model {name} from huggingface.co."))
        reporter.progress("Downloading the entailment model")
        folder = download(name)
    if folder is None:
        raise ModelUnavailable("it is not downloaded")
    return folder


def _refine(
    collector: Collector, folder: Path, budget: int, publish: Callable[[Signals], None], is_first: bool
) -> None:
    collector.reporter.progress("Loading the entailment model")
    hardware = device.choose_hardware(Settings())
    about = collector.about
    about.model = reader_identity(about.model_fingerprint, hardware.precision)
    reader = Reader(collector.project, about.model, entailment.Entailment(folder, hardware))
    budget = budget or BUDGET[hardware.device.type]
    about.hypotheses = choose_hypotheses(collector, reader, about.offered)
    rows = most_useful(collector)[:budget]
    if is_first and len(rows) > 2 * FIRST_LOOK:
        entail(collector, reader, rows[:FIRST_LOOK])
        publish(collector.signals())
    _parse(collector, rows)
    measure(collector, Refinement(reader, rows))
    distilling.distil(collector, hardware)
    about.budget = budget


def _parse(collector: Collector, rows: np.ndarray) -> None:
    """Give a tree to those of these sentences that have none."""
    ids: np.ndarray = collector.sentences["id"][rows]
    unparsed = rows[~np.isin(ids, collector.project.with_trees())]
    if not len(unparsed):
        return
    name = parser_model()
    if not is_installed(name):
        collector.about.missing = [f"The queue lacks dependency paths: the spaCy model {name} is not installed."]
        return
    try:
        parser = parsing.Parser(name)
    except ModelUnavailable as error:
        collector.about.missing = [f"The queue lacks dependency paths. {error}"]
        return
    for _, sentences in collector.fetch(unparsed, "Parsing", PARSED_AT_ONCE):
        parsing.store_parses(collector.project, parser, sentences)
