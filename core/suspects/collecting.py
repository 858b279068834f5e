"""The cheap signals: one pass over the text, dependency paths where there are trees, and out-of-fold doubt."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.feature_extraction import FeatureHasher
from sklearn.preprocessing import normalize

from core.config.parser_model import parser_fingerprint
from core.domain.records import Sentence
from core.domain.text import tokenize
from core.events import Reporter
from core.metrics.noise import doubt
from core.metrics.segments import offsets_of
from core.runs.dataset import LabelTable, pair_draws
from core.store.project import Project
from core.suspects import features
from core.suspects.folds import FOLDS, out_of_fold
from core.suspects.signals import ITEM, RIVALS, SENTENCE, About, Signals, spans_digest

CHUNK, HASHED = 4000, 1 << 20


def _hashed(found: Iterable[list[str]]) -> sparse.csr_matrix:
    matrix = FeatureHasher(HASHED, input_type="string", dtype=np.float32, alternate_sign=False).transform(found)
    matrix.data[:] = 1
    return normalize(matrix, copy=False)


class Survey:
    """Signals in the making. Each step fills some of `sentences` and `items`."""

    def __init__(self, project: Project, reporter: Reporter, only: np.ndarray | None = None) -> None:
        """`only` holds the ids of the sentences to survey, as if there were no others."""
        self.project, self.reporter, summary = project, reporter, project.corpus.summary()
        spans = spans_digest(project)
        table, wanted = LabelTable(list(summary.relations), {}), None if only is None else set(only.tolist())
        stream = project.corpus.all_sentences(summary.last_sentence)
        stream = table.read(sentence for sentence in stream if wanted is None or sentence.id in wanted)
        context, entities, distances, patterns = [], [], list[int](), list[int]()
        while chunk := list(islice(stream, CHUNK)):
            reporter.check()
            reporter.progress("Reading the corpus", chunk[0].id / summary.last_sentence)
            tokens = list(map(tokenize, chunk))
            context.append(_hashed(map(features.context_features, tokens)))
            entities.append(_hashed(map(features.entity_features, chunk, tokens)))
            distances += (len(features.between(each)) for each in tokens)
            patterns += map(features.pattern_hash, map(features.words_pattern, tokens), chunk)
        self._context, self._entities = sparse.vstack(context), sparse.vstack(entities)
        self._paths = sparse.csr_matrix(self._context.shape, dtype=np.float32)
        self._folds = (pair_draws(table.bag_pairs) * 2**16 % FOLDS).astype(int)[table.sentence_bags]

        self.sentences = found = np.zeros(len(distances), SENTENCE)
        found["id"], found["bag"] = table.sentence_ids, table.bag_ids[table.sentence_bags]
        found["split"], found["items"] = table.bag_splits[table.sentence_bags], np.bincount(table.item_sentences)
        found["first_item"], found["distance"] = offsets_of(found["items"])[:-1], distances
        found["by_words"] = np.array(patterns, dtype=np.uint64)
        found["path"], found["vector"], found["rival_entailed"] = -1, -1, np.nan
        self.items = items = np.zeros(len(table.item_labels), ITEM)
        items["sentence"], items["label"] = table.item_sentences, table.item_labels
        items["entailed"], items["turned"], items["vector"] = np.nan, np.nan, -1
        self.sentence_vectors = self.item_vectors = np.zeros((0, 0), dtype=np.float16)
        examples = np.bincount(table.item_labels, minlength=len(table.relations)).tolist()
        self.about = About(summary.revision, list(table.relations), examples, _is_by_pair(table), spans=spans)

    def fetch(
        self, rows: np.ndarray, stage: str = "", size: int = CHUNK
    ) -> Iterator[tuple[np.ndarray, list[Sentence]]]:
        """These rows a part at a time, with their sentences."""
        for start in range(0, len(rows), size):
            self.reporter.check()
            if stage:
                self.reporter.progress(stage, start / len(rows))
            ids = self.sentences["id"][rows[start : start + size]].tolist()
            found = self.project.corpus.sentences(ids)
            yield rows[start : start + size], [found[id_] for id_ in ids]

    def add_paths(self) -> None:
        """Follow the dependency path in each sentence that has a tree."""
        self.about.parses = self.project.parses.count()
        self.about.parser = parser_fingerprint() or ""
        rows, found = np.flatnonzero(np.isin(self.sentences["id"], self.project.with_trees())), dict[int, list[str]]()
        for part, sentences in self.fetch(rows, "Following dependency paths"):
            for row, sentence, tree in zip(part.tolist(), sentences, self.project.trees(sentences)):
                if path := tree and features.path_of(tokenize(sentence), tree):
                    entry, found[row] = self.sentences[row], path.features()
                    entry["path"], entry["listed"] = len(path.edges), any("conj" in edge for edge in path.edges)
                    entry["by_path"] = features.pattern_hash(path.pattern, sentence)
        self._paths = _hashed([f"p {name}" for name in found.get(row, ())] for row in range(len(self.sentences)))

    def fold(self) -> None:
        """Sentence vectors take part only when all sentences have one: those that are read are no fair sample."""
        self.reporter.progress("Cross-validating the labels")
        rows, labels, width = self.items["sentence"], self.items["label"], len(self.about.examples)
        full = self._context + 0.7 * (self._entities + self._paths)
        if len(self.sentence_vectors) == len(self.sentences):
            full = sparse.hstack([full, 1.5 * self.sentence_vectors.astype(np.float32)], format="csr")
        for name, matrix in (("context", self._context), ("full", full)):
            self.reporter.check()
            logs = out_of_fold(matrix, rows, labels, self._folds, width)
            self.items[name] = logit(doubt(np.exp(logs), rows, labels).clip(1e-3, 1 - 1e-3))
        self.sentences["negative_log"] = logs[:, 0]
        logs[rows, labels] = logs[:, 0] = logs[:, ~self.signals().checked] = -np.inf
        for place in range(RIVALS):
            best = np.arange(len(logs)), logs.argmax(1)
            self.sentences["rivals"][:, place] = np.where(np.isfinite(logs[best]), best[1], -1)
            self.sentences["rival_logs"][:, place], logs[best] = logs[best].clip(-20), -np.inf

    def signals(self, with_words: bool = False) -> Signals:
        words = np.zeros(0, dtype=np.int32)
        if with_words:
            matrix = self._context + self._entities + self._paths
            matrix.data *= (matrix.getnnz(0) > 1)[matrix.indices]
            matrix.eliminate_zeros()
            words = (np.cumsum(matrix.getnnz(0) > 0, dtype=np.int32) - 1)[matrix.indices]
            self.sentences["first_word"], self.sentences["words"] = matrix.indptr[:-1], np.diff(matrix.indptr)
        return Signals(self.about, self.sentences, self.items, words, self.sentence_vectors, self.item_vectors)


def _is_by_pair(table: LabelTable) -> bool:
    """A knowledge base gives many pairs several sentences, and nearly always the same labels to each."""
    several = table.bags.sizes > 1
    labels = table.truth(np.arange(len(several))).sum(1)
    uniform = np.bincount(table.sentence_bags[table.item_sentences]) == labels * table.bags.sizes
    return bool(several.mean() >= 0.05 and uniform[several].mean() >= 0.75)
