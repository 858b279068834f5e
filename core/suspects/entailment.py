"""What the entailment model is asked, and how its answers become signals."""

from collections.abc import Callable, Sequence
from hashlib import blake2b
from typing import Any, Protocol

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from core.domain.records import Sentence
from core.metrics.ranked import ranking
from core.store.project import Project
from core.suspects.collecting import Survey
from core.suspects.features import Premise, premise
from core.suspects.hypotheses import filled, turned
from core.suspects.prior import cold_odds

PART = 512
EMBEDDED_WHOLE = 25_000
"""A corpus of up to this many sentences gets a vector for each."""
RANDOM_SHARE, SECOND_LOOKS = 0.3, 0.25
POSITIVES, NEGATIVES = 16, 8


class Model(Protocol):
    def entail(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """For each premise and hypothesis, the log odds of entailment followed by a vector."""

    def embed(self, premises: Sequence[Premise]) -> np.ndarray:
        """Vectors made without a hypothesis, so that they know no label."""


class Reader:
    """Answers from the cache, and else from the model. Without one, what is not cached is None."""

    def __init__(self, project: Project, identity: str, model: Model | None) -> None:
        """`identity` comes from `reader_identity`."""
        self.project = project
        self.identity = identity
        self.model = model

    def _cached(self, questions: list[Any], ask: Callable[[list[Any]], np.ndarray] | None) -> list[np.ndarray | None]:
        keys = [blake2b(repr((self.identity, *each)).encode(), digest_size=10).hexdigest() for each in questions]
        found = self.project.readings.get(keys)
        if ask and (todo := {key: each for key, each in zip(keys, questions) if key not in found}):
            self.project.readings.add(new := dict(zip(todo, ask(list(todo.values())).astype(np.float16))))
            found |= new
        return list(map(found.get, keys))

    def entail(self, asked: Sequence[tuple[Sentence, str]]) -> list[np.ndarray | None]:
        premises = {sentence.id: premise(sentence) for sentence in {sentence for sentence, _ in asked}}
        pairs = [(premises[s.id].text, filled(hypothesis, *premises[s.id].names)) for s, hypothesis in asked]
        return self._cached(pairs, self.model.entail if self.model else None)

    def odds(self, asked: Sequence[tuple[Sentence, str]]) -> np.ndarray:
        return np.array([np.nan if found is None else found[0] for found in self.entail(asked)], dtype=np.float32)

    def embed(self, sentences: Sequence[Sentence]) -> list[np.ndarray | None]:
        return self._cached(list(map(premise, sentences)), self.model.embed if self.model else None)


def choose_hypotheses(survey: Survey, reader: Reader, offered: dict[str, list[str]]) -> dict[str, str]:
    """Try each wording on a few training sentences. The first stays unless another is clearly entailed more."""
    items, rng, chosen = survey.items, np.random.default_rng(0), {}
    train = items[survey.sentences["split"][items["sentence"]] == 0]
    items = rng.permutation(train if len(train) else items)
    for number, (relation, wordings) in enumerate(offered.items()):
        survey.reporter.progress("Choosing the hypotheses", number / len(offered))
        own = items["sentence"][items["label"] == survey.about.relations.index(relation)]
        others = items["sentence"][~np.isin(items["sentence"], own)][:NEGATIVES]
        own, chosen[relation] = own[:POSITIVES], wordings[0]
        if len(wordings) > 1 and len(own) > 1:
            ((_, sentences),) = survey.fetch(np.concatenate([own, others]))
            odds = reader.odds([(s, wording) for wording in wordings for s in sentences]).reshape(len(wordings), -1)
            best = np.sort(odds[:, : len(own)])[:, len(own) // 2 :].mean(1)  # half of the labels may be wrong
            merit = 1.5 * best - odds[:, len(own) :].sum(1) / max(len(others), 1)
            merit[1:] -= np.where(best[1:] > 1, 1 + 8 / len(own), np.inf)
            chosen[relation] = wordings[merit.argmax()]
    return chosen


def most_useful(survey: Survey) -> np.ndarray:
    """Sentences by cold suspicion, with random ones mixed in so that any prefix also shows what is usual."""
    worst = np.maximum.reduceat(cold_odds(survey.signals()), survey.sentences["first_item"])
    by_rank = np.argsort(ranking(worst)) / (1 - RANDOM_SHARE)
    return np.argsort(
        np.minimum(by_rank, np.random.default_rng(0).permutation(len(worst)) / RANDOM_SHARE), kind="stable"
    )


def _compact(vectors: list[np.ndarray], size: int) -> np.ndarray:
    """The leading principal components of vectors that were standardised and made unit length."""
    if len(vectors) < 2:
        return np.zeros((len(vectors), 1), dtype=np.float16)
    found = np.array(vectors, dtype=np.float32)
    found -= found.mean(0)
    found /= found.std(0) + 1e-6
    left, strengths, _ = randomized_svd(normalize(found, copy=False), size, n_iter=2, random_state=0)
    return (left * strengths).astype(np.float16)


def embed(survey: Survey, reader: Reader, rows: np.ndarray) -> None:
    rows, found = (
        np.arange(count) if (count := len(survey.sentences)) <= EMBEDDED_WHOLE else rows,
        dict[int, np.ndarray](),
    )
    for part, sentences in survey.fetch(rows, "Encoding the sentences", PART):
        found |= {row: vector for row, vector in zip(part, reader.embed(sentences)) if vector is not None}
    survey.sentences["vector"][sorted(found)] = np.arange(len(found))
    survey.sentence_vectors = _compact([found[row] for row in sorted(found)], 192)


def relations_asked(survey: Survey) -> np.ndarray:
    """Each item's own relation; for NA, the one most likely to have been missed, or -1."""
    labels = survey.items["label"]
    return np.where(labels > 0, labels, survey.sentences["rivals"][survey.items["sentence"], 0])


def entail(survey: Survey, reader: Reader, rows: np.ndarray) -> None:
    """Ask whether each of these sentences states each of its labels."""
    about, asked, signals, found = survey.about, relations_asked(survey), survey.signals(), dict[int, np.ndarray]()
    for part, sentences in survey.fetch(rows, "Reading for entailment", PART):
        items = {item: s for row, s in zip(part, sentences) for item in signals.items_of(row) if asked[item] > 0}
        answers = reader.entail([(s, about.hypotheses[about.relations[asked[item]]]) for item, s in items.items()])
        found |= {item: answer for item, answer in zip(items, answers) if answer is not None}
    survey.items["entailed"][list(found)] = [answer[0] for answer in found.values()]
    survey.items["vector"][list(found)] = np.arange(len(found))
    survey.item_vectors, about.read = _compact([answer[1:] for answer in found.values()], 128), len(rows)


def look_again(survey: Survey, reader: Reader) -> None:
    """Ask the most suspect sentences about the other direction, and about the likeliest other relation."""
    about, items, asked = survey.about, survey.items, relations_asked(survey)
    stated = [about.hypotheses.get(name, "") for name in about.relations]
    read = np.flatnonzero(items["vector"] >= 0)
    read = read[ranking(cold_odds(survey.signals())[read])][: max(int(SECOND_LOOKS * len(read)), PART)]
    for part, sentences in survey.fetch(np.unique(items["sentence"][read]), "Trying other relations", PART):
        here, chosen = dict(zip(part.tolist(), sentences)), read[np.isin(items["sentence"][read], part)]
        # Where the other direction is a relation of its own, it is a rival and not a reversal.
        turn = [item for item in chosen if items["label"][item] > 0 and turned(stated[asked[item]]) not in stated]
        items["turned"][turn] = reader.odds([(here[items["sentence"][i]], turned(stated[asked[i]])) for i in turn])
        part = part[survey.sentences["rivals"][part, 0] > 0]
        questions = [(here[row], stated[survey.sentences["rivals"][row, 0]]) for row in part.tolist()]
        survey.sentences["rival_entailed"][part] = reader.odds(questions)
