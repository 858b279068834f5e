"""Simple baselines for the n-ary, few-shot and document-level models, on the same held-out data."""

from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from core.config.settings import Settings
from core.domain.documents import entities_of, key_of, sentence_at
from core.evaluation.ign_f1 import ign_f1
from core.evaluation.truth import Truth, truth_for
from core.metrics import episodes
from core.metrics.ranked import Ranked
from core.runs.dataset import LabelTable, classes_of
from core.runs.folds import make_folds
from core.store.outputs import Role
from core.store.project import Project


def names_alone(folder: Path, classes: str, by: str) -> float:
    """Mean accuracy, over the same five folds, of a linear SVM that sees the entities' names and no other word."""
    with Project(folder) as project:
        summary = project.corpus.summary()
        table = LabelTable(classes_of(list(summary.relations), Settings(classes=classes)), {})
        sentences = list(table.read(project.corpus.all_sentences(summary.last_sentence)))
        folds = make_folds(project, table, by, 5)
    names = TfidfVectorizer(analyzer=lambda each: [f"{n} {one.name}" for n, one in enumerate(each.mentions)])
    rows, labels = names.fit_transform(sentences)[folds.sentences], folds.labels
    tests = (folds.fold == number for number in range(len(folds.names)))
    return float(np.mean([LinearSVC().fit(rows[~t], labels[~t]).score(rows[t], labels[t]) for t in tests]))


def word_overlap(folder: Path, name: str) -> list[float]:
    """Five-way accuracy of TF-IDF prototypes, on the very episodes that the run is tested on."""
    with Project(folder) as project:
        outputs = project.runs.get(name).outputs
        texts = [each.text for each in project.corpus.all_sentences(len(outputs.sentences))]
    labels, roles = outputs.items["label"], outputs.bags["role"][outputs.sentences["bag"][outputs.items["sentence"]]]
    items = outputs.items[~np.isin(labels, labels[roles != Role.UNUSED])]
    words = TfidfVectorizer(min_df=3, sublinear_tf=True, dtype=np.float32).fit_transform(
        [texts[n] for n in items["sentence"]]
    )
    return [episodes.accuracy(words.toarray(), items["label"], 5, shots) for shots in (1, 5)]


def type_pairs(folder: Path, name: str) -> list[float]:
    """F1 and Ign F1 of each relation's frequency among training pairs with the same types and closeness."""
    with Project(folder) as project:
        run, sentences = project.runs.get(name), list(project.corpus.all_sentences(project.corpus.last_ids()[1]))
        documents, kinds = project.corpus.documents(map(key_of, sentences)), {}
        for each in sentences:
            document = documents[key_of(each)]
            entities = [document.entities[number] for number in entities_of(each)]
            heads, tails = ([sentence_at(document, start) for start, _ in entity.mentions] for entity in entities)
            gap = min(abs(head - tail) for head in heads for tail in tails)
            kinds[each.bag] = *(entity.type for entity in entities), min(gap, 2), heads[0] == 0, tails[0] == 0
        train, dev, test = (truth_for(project, [run], split, "distant") for split in ("train", "dev", "test"))
        totals, counts = Counter(), Counter(kinds[bag] for bag in train.bags.tolist())
        for bag, labels in zip(train.bags.tolist(), train.matrix):
            totals[kinds[bag]] += labels.astype(np.float32)

        def scores(truth: Truth) -> np.ndarray:
            nothing = np.zeros(len(truth.relations), dtype=np.float32)
            return np.stack([(nothing + totals[kinds[bag]]) / (counts[kinds[bag]] + 1) for bag in truth.bags.tolist()])

        ranked = Ranked(scores(test), test.matrix, threshold=Ranked(scores(dev), dev.matrix).best_threshold())
        return [ranked.metrics().micro_f1, ign_f1(project, run, test, ranked)]
