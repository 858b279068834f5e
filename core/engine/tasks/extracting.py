"""The jobs that read new text with a run: a whole file, or what the window sends line by line."""

from collections.abc import Iterable, Iterator
from itertools import batched, chain
from pathlib import Path

import numpy as np
import torch
from msgspec import json, to_builtins

from core.domain.errors import BadRow, BagwiseError
from core.domain.records import Sentence
from core.engine.encoding.base import Inputs
from core.engine.inference import directions_of, scaled
from core.engine.tasks.entity_detection import Detector
from core.engine.tasks.training_run import restored
from core.events import Extracted, Reporter
from core.formats.new_text import Extraction, Passage, passage_of, read_passages
from core.formats.record_file import at_line
from core.jobs.running import requests
from core.jobs.specs import PredictJob
from core.metrics.ranked import ranking
from core.runs.opinions import CHOICES, saliency_of
from core.store.project import Project
from core.store.runs import Run

CHUNK = 2000


class Extractor:
    def __init__(self, project: Project, run: Run) -> None:
        self.run = run
        self.model, self.annotator = restored(project, run)
        self.detector = Detector(project.corpus.summary().arity, run.traits.encoder.reads_documents)

    @torch.no_grad()
    def extract(self, candidates: list[tuple[Passage, Sentence]], with_saliency: bool = False) -> list[Extraction]:
        if not candidates:
            return []
        model = self.model
        annotated = self.annotator((sentence for _, sentence in candidates), are_stored=False)
        inputs = model.encoder.prepare(model.encoder.read(annotated, model.settings))
        logits = model.readings(inputs, np.arange(len(candidates))).logits
        probabilities = model.aggregator.probabilities(logits).cpu().numpy()
        probabilities[:, [name in self.run.info.unchecked for name in self.run.relations]] = 0
        saliency = self._saliency(inputs, probabilities.argmax(1)) if with_saliency else None
        return [
            self._extraction(passage, sentence, probabilities[number], saliency[number] if saliency else None)
            for number, (passage, sentence) in enumerate(candidates)
        ]

    def _saliency(self, inputs: Inputs, relations: np.ndarray) -> list[np.ndarray]:
        """For each sentence, each word's part in its relation, from -1 to 1."""
        model = self.model
        saliency = [np.zeros(length) for length in inputs.lengths]
        for part in chain.from_iterable(model.stretches(inputs, np.arange(len(relations)))):
            explanation = model.encoder.explain(inputs.batch(part))
            directions = directions_of(model.classifier.weight, model.hardware.tensor(relations[part][:, None]))
            amounts = scaled(explanation.amounts(directions).cpu().numpy(), explanation.owner)
            for number, place, amount in zip(part[explanation.owner], explanation.place, amounts[:, 0] / 127):
                saliency[number][place] = amount
        return saliency

    def _extraction(
        self, passage: Passage, sentence: Sentence, probabilities: np.ndarray, saliency: np.ndarray | None
    ) -> Extraction:
        scores = {self.run.relations[n]: float(probabilities[n]) for n in ranking(probabilities)[:CHOICES]}
        relation, score = next(iter(scores.items()))
        head, tail, *others = (mention.name for mention in sentence.mentions)
        return Extraction(
            line=passage.line,
            head=head,
            tail=tail,
            relation=relation,
            score=score,
            text=sentence.text,
            spans=[(mention.start, mention.end) for mention in sentence.mentions],
            scores=scores,
            marked=passage.is_ordered,
            third=others[0] if others else None,
            saliency=[] if saliency is None else saliency_of(saliency, self.run),
        )


def predict(project: Project, job: PredictJob, reporter: Reporter) -> list[Extraction]:
    """Without a file, it answers each line of standard input until that closes."""
    reporter.progress("Loading the run")
    extractor = Extractor(project, project.runs.get(job.run))
    if job.file is None:
        _serve(extractor, reporter)
        return []
    path = Path(job.file)
    passages = list(read_passages(path))

    def candidates(passages: Iterable[Passage], count: int) -> Iterator[tuple[Passage, Sentence]]:
        for done, passage in enumerate(passages):
            reporter.progress("Extracting", done / count)
            with at_line(path, passage.line):
                sentences = list(extractor.detector.candidates(passage))
            yield from ((passage, sentence) for sentence in sentences)

    extractions = []
    for chunk in batched(candidates(passages, len(passages)), CHUNK, strict=False):
        reporter.check()
        extractions += extractor.extract(list(chunk))
    return extractions


def _serve(extractor: Extractor, reporter: Reporter) -> None:
    lines = requests()
    while line := lines.get():
        if not lines.empty():
            continue
        text = json.decode(line, type=str)
        try:
            passage = passage_of(text)
            candidates = [(passage, sentence) for sentence in extractor.detector.candidates(passage)]
            extractions = extractor.extract(candidates, with_saliency=True)
            reporter.send(Extracted(text, to_builtins(extractions)))
        except (BadRow, BagwiseError) as error:
            reporter.send(Extracted(text, [], str(error)))
