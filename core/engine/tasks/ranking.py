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
from core.suspects import entailment as reading
from core.suspects.collecting import Survey
from core.suspects.hypotheses import offered
from core.suspects.signals import load_signals
lazy from core.engine import device, distilling, entailment, parsing

BUDGET = {"cpu": 8000, "cuda": 100_000}
"""Sentences that the entailment model reads unless asked for more. The rest are distilled."""
FIRST_LOOK = 1500


def rank(project: Project, job: RankJob, staging: Path, reporter: Reporter) -> None:
    before, name = load_signals(project), entailment_model()
    survey = Survey(project, reporter)
    about = survey.about
    about.offered = offered(project)
    about.hypotheses = {relation: wordings[0] for relation, wordings in about.offered.items()}

    def publish() -> None:
        survey.signals(with_words=True).publish(project, staging)
        reporter.send(Ranked())

    survey.add_paths()
    survey.fold()
    if before is None:
        publish()
    if job.quick:
        return
    try:
        folder = local_folder(name)
        if folder is None and job.fetch:
            reporter.send(Notice(f"Downloading the entailment model {name} from huggingface.co."))
            reporter.progress("Downloading the entailment model")
            folder = download(name)
        if folder is None:
            raise ModelUnavailable("it is not downloaded")
        about.model_name = name
        about.model_fingerprint = fingerprint(folder)  # so that one which will not load is not tried again
        budget = job.read or (before.about.budget if before else 0)
        _refine(survey, folder, budget, publish, is_first=before is None or not before.about.read)
    except ModelUnavailable as error:
        about.failed = True
        about.missing = [f"The queue lacks the entailment model {name}: {error}."]
    publish()


def _refine(survey: Survey, folder: Path, budget: int, publish: Callable[[], None], is_first: bool) -> None:
    survey.reporter.progress("Loading the entailment model")
    hardware, about = device.choose_hardware(Settings()), survey.about
    about.model = reader_identity(about.model_fingerprint, hardware.precision)
    reader = reading.Reader(survey.project, about.model, entailment.Entailment(folder, hardware))
    budget = budget or BUDGET[hardware.device.type]
    about.hypotheses = reading.choose_hypotheses(survey, reader, about.offered)
    rows = reading.most_useful(survey)[:budget]
    if is_first and len(rows) > 2 * FIRST_LOOK:
        reading.entail(survey, reader, rows[:FIRST_LOOK])
        publish()
    _parse(survey, rows)
    reading.embed(survey, reader, rows)
    survey.add_paths()
    survey.fold()
    reading.entail(survey, reader, rows)
    reading.look_again(survey, reader)
    distilling.distil(survey, hardware)
    about.budget = budget


def _parse(survey: Survey, rows: np.ndarray) -> None:
    rows = rows[~np.isin(survey.sentences["id"][rows], survey.project.with_trees())]
    if len(rows) and not is_installed(parser_model()):
        survey.about.missing = [f"The queue lacks dependency paths: the spaCy model {parser_model()} is not installed."]
    elif len(rows):
        try:
            parser = parsing.Parser(parser_model())
        except ModelUnavailable as error:
            survey.about.missing = [f"The queue lacks dependency paths. {error}"]
            return
        for _, sentences in survey.fetch(rows, "Parsing", 256):
            parsing.store_parses(survey.project, parser, sentences)
