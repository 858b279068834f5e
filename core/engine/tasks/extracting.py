"""The jobs that read new text with a run: a whole file, or what the window sends line by line."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import torch
from msgspec import json, to_builtins

from core.domain.errors import BadRow, BagwiseError
from core.domain.records import Sentence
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
        self.run, (self.model, self.annotator) = run, restored(project, run)
        self.detector = Detector(project.corpus.summary().arity, run.traits.encoder.reads_documents)

    @torch.no_grad()
    def extract(self, found: list[tuple[Passage, Sentence]], with_saliency: bool = False) -> list[Extraction]:
        if not found:
            return []
        model, encoder, names = self.model, self.model.encoder, self.run.relations
        annotated = self.annotator((sentence for _, sentence in found), are_stored=False)
        inputs, every = encoder.prepare(encoder.read(annotated, model.settings)), np.arange(len(found))
        chances = model.aggregator.probabilities(model.readings(inputs, every).logits).cpu().numpy()
        chances[:, [name in self.run.info.unchecked for name in names]] = 0
        saliency = [np.zeros(length if with_saliency else 0) for length in inputs.lengths]
        for part in chain.from_iterable(model.stretches(inputs, every)) if with_saliency else ():
            seen, best = encoder.explain(inputs.batch(part)), model.hardware.tensor(chances[part].argmax(1)[:, None])
            amounts = scaled(seen.amounts(directions_of(model.classifier.weight, best)).cpu().numpy(), seen.owner)
            for number, place, amount in zip(part[seen.owner], seen.place, amounts[:, 0] / 127):
                saliency[number][place] = amount
        extractions = []
        for (passage, sentence), row, tint in zip(found, chances, saliency):
            scores = {names[n]: float(row[n]) for n in ranking(row)[:CHOICES]}
            head, tail, *third = (mention.name for mention in sentence.mentions)
            spans, (relation, score) = [(m.start, m.end) for m in sentence.mentions], next(iter(scores.items()))
            extractions.append(
                Extraction(
                    passage.line,
                    head,
                    tail,
                    relation,
                    score,
                    sentence.text,
                    spans,
                    scores,
                    passage.is_ordered,
                    next(iter(third), None),
                    saliency_of(tint, self.run) if with_saliency else [],
                )
            )
        return extractions


def predict(project: Project, job: PredictJob, reporter: Reporter) -> list[Extraction]:
    """Without a file, it answers each line of standard input until that closes."""
    reporter.progress("Loading the run")
    extractor = Extractor(project, project.runs.get(job.run))
    if job.file is None:
        _serve(extractor, reporter)
        return []
    passages, extractions = list(read_passages(path := Path(job.file))), []

    def candidates(passages: Iterable[Passage], count: int) -> Iterator[tuple[Passage, Sentence]]:
        for done, passage in enumerate(passages):
            reporter.progress("Extracting", done / count)
            with at_line(path, passage.line):
                found = list(extractor.detector.candidates(passage))
            yield from ((passage, sentence) for sentence in found)

    stream = candidates(passages, len(passages))
    while chunk := list(islice(stream, CHUNK)):
        reporter.check()
        extractions += extractor.extract(chunk)
    return extractions


def _serve(extractor: Extractor, reporter: Reporter) -> None:
    lines = requests()
    while line := lines.get():
        if not lines.empty():
            continue
        text = json.decode(line, type=str)
        try:
            passage = passage_of(text)
            found = extractor.extract([(passage, each) for each in extractor.detector.candidates(passage)], True)
            reporter.send(Extracted(text, to_builtins(found)))
        except (BadRow, BagwiseError) as error:
            reporter.send(Extracted(text, [], str(error)))
