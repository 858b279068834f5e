"""The job that ranks the corpus by likeness to a relation's examples."""

import numpy as np
import torch

from core.config.parser_model import parser_fingerprint
from core.domain.files import replacing
from core.engine.annotating import Annotator
from core.engine.model import Model
from core.engine.tasks.entity_detection import Detector
from core.engine.tasks.training_run import read_corpus, restored
from core.events import Reporter
from core.jobs.specs import FindJob
from core.review.candidates import (
    KEPT,
    Candidates,
    by_likeness,
    example_passage,
    examples_in,
    load_candidates,
    save_candidates,
)
from core.runs.dataset import LabelTable
from core.store.project import CACHE, Project
from core.store.runs import WEIGHTS, Run
from core.suspects.signals import spans_digest


def _corpus_vectors(project: Project, run: Run, model: Model, annotator: Annotator, reporter: Reporter) -> np.ndarray:
    """A prototypical network keeps them. For another run they are made once, and the latest are cached."""
    summary = project.corpus.summary()
    if "vectors" in run.outputs.extras and not run.is_behind(summary.revision):
        return run.outputs.extras["vectors"]
    parser = parser_fingerprint() if annotator.parses else ""
    made_from = f"{run.info.checksums[WEIGHTS][:16]}-{summary.revision}-{spans_digest(project)}-{parser}"
    path = project.folder / CACHE / f"vectors-{made_from}.npy"
    if not path.exists():
        inputs = model.encoder.prepare(read_corpus(annotator, summary, LabelTable(run.relations, {}), reporter))
        vectors = np.empty((len(inputs.sizes), model.encoder.size), dtype=np.float16)
        done = 0
        for part in model.encode(inputs, np.arange(len(vectors))):
            reporter.check()
            reporter.progress("Encoding every sentence", done / len(vectors))
            vectors[done : done + len(part)] = part.half().cpu().numpy()
            done += len(part)
        path.parent.mkdir(exist_ok=True)
        for stale in path.parent.glob("vectors-*.npy"):
            stale.unlink()
        with replacing(path) as stream:
            np.save(stream, vectors, allow_pickle=False)
    return np.load(path, mmap_mode="r", allow_pickle=False)


def find(project: Project, job: FindJob, reporter: Reporter) -> Candidates:
    """Candidates of the last search that were decided as something else count against."""
    run = project.runs.get(job.run)
    arity = project.corpus.summary().arity
    before = load_candidates(project)
    model, annotator = restored(project, run)
    vectors = _corpus_vectors(project, run, model, annotator, reporter)
    decisions = project.decisions.sighted()
    decided = {id_: decisions[key].choice.labels for key, id_ in project.corpus.ids_of_keys(decisions)}
    ids = np.sort(project.corpus.match_bags(project.corpus.bag_ids().tolist()).sentences)
    accepted = [id_ for id_, labels in decided.items() if job.relation in (labels or ())]
    offered = before.sentences + before.rejected if before and before.relation == job.relation else []
    decided_otherwise = {id_ for id_, labels in decided.items() if labels and job.relation not in labels}
    rejected = sorted(decided_otherwise.intersection(offered))
    examples = vectors[np.searchsorted(ids, accepted)].astype(np.float32)
    typed = examples_in(project.decisions.guidelines().get(job.relation, ""))
    if typed:
        detector = Detector(arity, run.traits.encoder.reads_documents)
        sentences = [each for text in typed for each in detector.candidates(example_passage(text, arity))]
        inputs = model.encoder.prepare(model.encoder.read(annotator(sentences, are_stored=False), model.settings))
        encoded = torch.cat(list(model.encode(inputs, np.arange(len(sentences)))))
        examples = np.concatenate([examples, encoded.cpu()])
    order, likeness = by_likeness(vectors, examples, vectors[np.searchsorted(ids, rejected)])
    top = np.flatnonzero(~np.isin(ids[order], list(decided)))[:KEPT]
    candidates = Candidates(
        relation=job.relation,
        run=run.name,
        examples=len(examples),
        sentences=ids[order[top]].tolist(),
        likeness=likeness[top].tolist(),
        rejected=rejected,
    )
    save_candidates(project, candidates)
    return candidates
