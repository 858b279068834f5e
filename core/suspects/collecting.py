"""The cheap measurements: one pass over the text, dependency paths where there are trees, and out-of-fold doubt."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import batched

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
from core.suspects.plugin_scores import with_plugin_scores
from core.suspects.stored import ITEM, RIVALS, SENTENCE, About, Signals, spans_digest

CHUNK = 4000
HASH_BUCKETS = 1 << 20


class Collector:
    """Signals in the making. Each step fills some fields of `sentences` and `items`."""

    def __init__(self, project: Project, reporter: Reporter, only: np.ndarray | None = None) -> None:
        """Read the corpus, and ask the plug-ins. `only` holds the ids of the sentences, as if there were no others."""
        self.project = project
        self.reporter = reporter
        summary = project.corpus.summary()
        spans = spans_digest(project)
        table = LabelTable(list(summary.relations), {})
        stream: Iterable[Sentence] = project.corpus.all_sentences(summary.last_sentence)
        if only is not None:
            wanted = set(only.tolist())
            stream = (sentence for sentence in stream if sentence.id in wanted)

        context: list[sparse.csr_matrix] = []
        entities: list[sparse.csr_matrix] = []
        distances: list[int] = []
        patterns: list[int] = []
        for chunk in batched(table.read(stream), CHUNK, strict=False):
            reporter.check()
            reporter.progress("Reading the corpus", chunk[0].id / summary.last_sentence)
            tokens = list(map(tokenize, chunk))
            context.append(_hashed(map(features.context_features, tokens)))
            entities.append(_hashed(map(features.entity_features, chunk, tokens)))
            distances.extend(len(features.between(each)) for each in tokens)
            patterns.extend(map(features.pattern_hash, map(features.words_pattern, tokens), chunk))
        self._context = sparse.vstack(context)
        self._entities = sparse.vstack(entities)
        self._paths = sparse.csr_matrix(self._context.shape, dtype=np.float32)
        bag_folds: np.ndarray = (pair_draws(table.bag_pairs) * 2**16 % FOLDS).astype(int)
        self._folds = bag_folds[table.sentence_bags]

        self.sentences = _new_sentences(table, distances, patterns)
        self.items = _new_items(table)
        self.sentence_vectors: np.ndarray = np.zeros((0, 0), dtype=np.float16)
        self.item_vectors: np.ndarray = np.zeros((0, 0), dtype=np.float16)
        about = About(
            revision=summary.revision,
            relations=list(table.relations),
            examples=np.bincount(table.item_labels, minlength=len(table.relations)).tolist(),
            by_pair=_is_by_pair(table),
            spans=spans,
        )
        no_words = np.zeros(0, dtype=np.int32)
        blank = Signals(about, self.sentences, self.items, no_words, self.sentence_vectors, self.item_vectors)
        self._signals = with_plugin_scores(blank, project, reporter)
        self.about = self._signals.about

    def fetch(
        self, rows: np.ndarray, stage: str = "", size: int = CHUNK
    ) -> Iterator[tuple[np.ndarray, list[Sentence]]]:
        """These rows a part at a time, with their sentences."""
        for start in range(0, len(rows), size):
            self.reporter.check()
            if stage:
                self.reporter.progress(stage, start / len(rows))
            part = rows[start : start + size]
            ids = self.sentences["id"][part].tolist()
            by_id = self.project.corpus.sentences(ids)
            yield part, [by_id[id_] for id_ in ids]

    def add_paths(self) -> None:
        """Follow the dependency path in each sentence that has a tree."""
        self.about.parses = self.project.parses.count()
        self.about.parser = parser_fingerprint() or ""
        parsed = np.flatnonzero(np.isin(self.sentences["id"], self.project.with_trees()))
        by_row: dict[int, list[str]] = {}
        for part, sentences in self.fetch(parsed, "Following dependency paths"):
            for row, sentence, tree in zip(part.tolist(), sentences, self.project.trees(sentences)):
                path = features.path_of(tokenize(sentence), tree) if tree else None
                if not path:
                    continue
                by_row[row] = path.features()
                entry = self.sentences[row]
                entry["path"] = len(path.edges)
                entry["listed"] = any("conj" in edge for edge in path.edges)
                entry["by_path"] = features.pattern_hash(path.pattern, sentence)
        self._paths = _hashed([f"p {name}" for name in by_row.get(row, ())] for row in range(len(self.sentences)))

    def cross_validate(self) -> None:
        """Sentence vectors take part only when all sentences have one: those that are read are no fair sample."""
        self.reporter.progress("Cross-validating the labels")
        rows: np.ndarray = self.items["sentence"]
        labels: np.ndarray = self.items["label"]
        full = self._context + 0.7 * (self._entities + self._paths)
        if len(self.sentence_vectors) == len(self.sentences):
            full = sparse.hstack([full, 1.5 * self.sentence_vectors.astype(np.float32)], format="csr")
        for name, matrix in (("context", self._context), ("full", full)):
            self.reporter.check()
            logs = out_of_fold(matrix, rows, labels, self._folds, len(self.about.relations))
            self.items[name] = logit(doubt(np.exp(logs), rows, labels).clip(1e-3, 1 - 1e-3))
        self.sentences["negative_log"] = logs[:, 0]
        self._find_rivals(logs)

    def _find_rivals(self, logs: np.ndarray) -> None:
        """From [sentence, relation] log probabilities, which are used up."""
        logs[self.items["sentence"], self.items["label"]] = -np.inf
        logs[:, 0] = -np.inf
        logs[:, ~self._signals.checked] = -np.inf
        every = np.arange(len(logs))
        for place in range(RIVALS):
            best: np.ndarray = logs.argmax(1)
            best_logs: np.ndarray = logs[every, best]
            self.sentences["rivals"][:, place] = np.where(np.isfinite(best_logs), best, -1)
            self.sentences["rival_logs"][:, place] = best_logs.clip(-20)
            logs[every, best] = -np.inf

    def so_far(self) -> Signals:
        """Enough for the prior odds, without the words that the learner needs."""
        return replace(self._signals, sentence_vectors=self.sentence_vectors, item_vectors=self.item_vectors)

    def signals(self) -> Signals:
        """With the hashed features that occur in several sentences, numbered afresh, as `words`."""
        matrix = self._context + self._entities + self._paths
        matrix.data *= (matrix.getnnz(0) > 1)[matrix.indices]
        matrix.eliminate_zeros()
        numbers: np.ndarray = np.cumsum(matrix.getnnz(0) > 0, dtype=np.int32) - 1
        self.sentences["first_word"] = matrix.indptr[:-1]
        self.sentences["words"] = np.diff(matrix.indptr)
        return replace(self.so_far(), words=numbers[matrix.indices])


def _hashed(names: Iterable[list[str]]) -> sparse.csr_matrix:
    """A row of unit length for each list of features."""
    hasher = FeatureHasher(HASH_BUCKETS, input_type="string", dtype=np.float32, alternate_sign=False)
    matrix = hasher.transform(names)
    matrix.data[:] = 1
    return normalize(matrix, copy=False)


def _new_sentences(table: LabelTable, distances: list[int], patterns: list[int]) -> np.ndarray:
    sentences = np.zeros(len(distances), SENTENCE)
    sentences["id"] = table.sentence_ids
    sentences["bag"] = table.bag_ids[table.sentence_bags]
    sentences["split"] = table.bag_splits[table.sentence_bags]
    sentences["items"] = np.bincount(table.item_sentences)
    sentences["first_item"] = offsets_of(sentences["items"])[:-1]
    sentences["distance"] = distances
    sentences["by_words"] = np.array(patterns, dtype=np.uint64)
    sentences["path"] = -1
    sentences["vector"] = -1
    sentences["rival_entailed"] = np.nan
    return sentences


def _new_items(table: LabelTable) -> np.ndarray:
    items = np.zeros(len(table.item_labels), ITEM)
    items["sentence"] = table.item_sentences
    items["label"] = table.item_labels
    items["entailed"] = np.nan
    items["turned"] = np.nan
    items["vector"] = -1
    return items


def _is_by_pair(table: LabelTable) -> bool:
    """A knowledge base gives many pairs several sentences, and nearly always the same labels to each."""
    has_several = table.bags.sizes > 1
    labels_of_bag = table.truth(np.arange(len(has_several))).sum(1)
    items_of_bag = np.bincount(table.sentence_bags[table.item_sentences])
    is_uniform = items_of_bag == labels_of_bag * table.bags.sizes
    return bool(has_several.mean() >= 0.05 and is_uniform[has_several].mean() >= 0.75)
