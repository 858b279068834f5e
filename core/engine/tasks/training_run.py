"""The engine's two jobs: train a run and publish it, and apply a run to a corpus that has grown."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from msgspec.structs import replace

from core.config.settings import Settings
from core.config.traits import check_settings, traits_of
from core.domain.records import SPLITS, Sentence
from core.engine import checkpoint
from core.engine.annotating import Annotator
from core.engine.device import choose_hardware
from core.engine.encoders import ENCODERS
from core.engine.encoding.base import Start
from core.engine.frames import FrameRecorder
from core.engine.inference import apply_model
from core.engine.model import Model
from core.engine.objectives import OBJECTIVES
from core.engine.training import Trainer
from core.events import Notice, Reporter
from core.jobs.specs import ApplyJob, TrainJob
from core.metrics.noise import unchecked_notice
from core.runs.dataset import TRAIN, HashedTable, LabelTable, classes_of
from core.runs.learnt import Hashed, learnt_by
from core.runs.plan import Plan, make_plan
from core.store.corpus import Summary
from core.store.entries import now
from core.store.outputs import SEEN, Role, rows_of
from core.store.project import Project
from core.store.runs import LEARNT, OUTPUTS, Run, RunInfo
lazy from core.suspects.soft import soft_labels, softened

SOFT = "soft-labels.npy"


def read_corpus(annotator: Annotator, summary: Summary, table: LabelTable, reporter: Reporter) -> Any:
    """Fill the table, and return the text as the encoder reads it."""
    stage = "Reading and parsing the corpus" if annotator.parses else "Reading the corpus"
    settings = annotator.settings

    def sentences() -> Iterator[Sentence]:
        for sentence in annotator.project.corpus.all_sentences(summary.last_sentence):
            if sentence.id % 256 == 1:
                reporter.check()
                reporter.progress(stage, sentence.id / summary.last_sentence)
            yield sentence

    return ENCODERS[settings.encoder].read(table.read(annotator(sentences())), settings)


def new_trainer(text: Any, relations: Sequence[str], plan: Plan, settings: Settings, reporter: Reporter) -> Trainer:
    torch.manual_seed(settings.seed)
    hardware = choose_hardware(settings)
    encoder = ENCODERS[settings.encoder].create(text, Start(plan.sentences, relations, settings, hardware, reporter))
    model = Model(encoder, len(relations), settings, hardware)
    objective = OBJECTIVES[settings.objective](model, encoder.prepare(text), plan)
    objective.begin()
    return Trainer(objective, reporter)


def restored(project: Project, run: Run) -> tuple[Model, Annotator]:
    """A run's model on the best device at hand."""
    model = checkpoint.load_model(run, choose_hardware(replace(run.info.settings, device="auto")))
    return model, Annotator(project, run.info.settings, model.encoder.uses_tags)


def prepare(
    project: Project, summary: Summary, job: TrainJob, staging: Path, reporter: Reporter
) -> tuple[HashedTable, Trainer]:
    """Everything up to the first step of training."""
    settings = job.settings
    hardware = choose_hardware(job.settings)
    parent = project.runs.get(job.resume) if job.resume else None
    if parent:
        parent.require_model()
    check_settings(settings)
    # A relation that a decision names becomes a class only if that decision is in the train split alone.
    decided = project.corpus.with_keys(job.choices)
    held_out = {sentence.key for sentence in decided if sentence.split != SPLITS[TRAIN]}
    named = {name for each in decided if each.key not in held_out for name in job.choices[each.key].relations}
    known = [*summary.relations, *sorted(named - summary.relations.keys())]
    table = HashedTable(parent.relations if parent else classes_of(known, settings), job.choices)
    model = checkpoint.load_model(parent, hardware) if parent else None
    annotator = Annotator(project, settings, model.encoder.uses_tags if model else None)
    text = read_corpus(annotator, summary, table, reporter)
    plan = make_plan(table, settings)
    takes_soft_labels = settings.classes == "all" and not traits_of(settings).objective.few_shot
    if plan.used_decisions and settings.soft_weight and takes_soft_labels:
        if parent and parent.has_record:
            soft = np.load(parent.folder / SOFT, allow_pickle=False)
        else:  # an older run's weights may rest on blind labels and on sentences that leak
            soft = soft_labels(project, table, plan, reporter)
        staging.mkdir(parents=True)
        np.save(staging / SOFT, soft, allow_pickle=False)
        plan = softened(plan, soft, settings.soft_weight)

    reporter.progress("Preparing the model")
    if not (parent and model):
        return table, new_trainer(text, table.relations, plan, settings, reporter)
    model.settings = settings
    trainer = Trainer(OBJECTIVES[settings.objective](model, model.encoder.prepare(text), plan), reporter)
    checkpoint.restore(parent, trainer)
    return table, trainer


def train(project: Project, job: TrainJob, staging: Path, reporter: Reporter) -> Run:
    summary = project.corpus.summary()
    table, trainer = prepare(project, summary, job, staging, reporter)
    model = trainer.model
    plan = trainer.plan
    objective = trainer.objective
    unchecked = [name for name, checked in zip(table.relations, plan.checked) if not checked]
    notices = plan.notices + unchecked_notice([name for name in unchecked if summary.relations.get(name, True)])
    for notice in notices:
        reporter.send(Notice(notice))
    for epoch in trainer.position.epochs:
        reporter.send(epoch)
    parent = project.runs.get(job.resume) if job.resume else None
    learnt = plan.learnt(table)
    if parent:
        learnt = learnt.inheriting(learnt_by(project, parent))
    frames = None
    if model.traits.objective.detects_noise and job.settings.map_sample:
        frames = FrameRecorder(objective, table, parent.folder if parent else None)
        trainer.after_epoch = frames.record
    finished = trainer.run()
    if trainer.team.rank:
        return project.runs.get(trainer.team.leaders(""))

    reporter.progress("Finishing")
    clusterings = objective.label_generator(np.random.default_rng([job.settings.seed, 0]))
    outputs = apply_model(model, clusterings, objective.inputs, table, plan.roles, plan.checked, reporter)
    outputs.extras[SEEN] = learnt.seen(table.hashes)
    outputs.save(staging / OUTPUTS)
    learnt.save(staging / LEARNT)
    checkpoint.save(staging, trainer, clusterings, finished)
    if frames:
        frames.save(staging)
    info = RunInfo(
        name=job.name,
        model=job.model,
        settings=job.settings,
        labels=job.labels,
        status="finished" if finished else "stopped",
        created=now(),
        device=model.hardware.name,
        precision=model.hardware.precision,
        relations=table.relations,
        unchecked=tuple(unchecked),
        evidence=model.encoder.evidence_method,
        revision=summary.revision,
        decisions=len(plan.used_decisions),
        epochs=tuple(trainer.position.epochs),
        best_epoch=trainer.position.best_epoch,
        notices=tuple(notices),
        resumed_from=job.resume,
        control=job.control,
        evidence_by_relation=model.encoder.evidence_by_relation,
        pretrained=model.encoder.pretrained,
    )
    run = project.runs.publish(staging, info, {key: job.choices[key] for key in plan.used_decisions})
    trainer.team.leaders(run.name)
    return run


def train_with_control(project: Project, job: TrainJob, staging: Path, reporter: Reporter) -> Run:
    """Train the job, and first its control if that is asked for and does not exist yet."""
    if job.control and job.control not in project.runs.names():
        reporter.send(Notice("Training the control first: the same settings and seed, without the decisions."))
        plain = replace(job, name=job.control, labels="distant", choices={}, control=None)
        control = train(project, plain, staging / "control", reporter)
        if control.info.status == "stopped":
            return control
    return train(project, job, staging / "run", reporter)


def apply(project: Project, job: ApplyJob, staging: Path, reporter: Reporter) -> None:
    run = project.runs.get(job.run)
    summary = project.corpus.summary()
    model, annotator = restored(project, run)
    table = HashedTable(run.relations, {})
    hardware = model.hardware
    inputs = model.encoder.prepare(read_corpus(annotator, summary, table, reporter))
    rows = rows_of(run.outputs.bags, table.bag_ids)
    roles = np.where(rows >= 0, run.outputs.bags["role"][rows], Role.UNUSED)
    checked = np.array([name not in run.info.unchecked for name in run.relations])
    outputs = apply_model(model, checkpoint.load_clusterings(run, hardware), inputs, table, roles, checked, reporter)
    outputs.extras[SEEN] = learnt_by(project, run, Hashed(table.sentence_ids, table.hashes)).seen(table.hashes)
    outputs.save(staging / OUTPUTS)
    project.runs.publish_applied(staging / OUTPUTS, run, summary.revision)
