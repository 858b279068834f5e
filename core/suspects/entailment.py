"""What the entailment model is asked, and how its answers become measurements."""

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from core.domain.records import SPLITS, Sentence
from core.metrics.ranked import ranking
from core.suspects.collecting import Collector
from core.suspects.hypotheses import turned
from core.suspects.prior import prior_odds
from core.suspects.reader import Question, Reader

PART = 512
"""So many sentences are read between two writes to the cache."""
EMBEDDED_WHOLE = 25_000
"""A corpus of up to this many sentences gets a vector for each."""
SENTENCE_COMPONENTS = 192
ITEM_COMPONENTS = 128
RANDOM_SHARE = 0.3
SECOND_LOOK_SHARE = 0.25
TRIED_POSITIVES = 16
TRIED_NEGATIVES = 8


def choose_hypotheses(collector: Collector, reader: Reader, offered: dict[str, list[str]]) -> dict[str, str]:
    """Try each wording on a few training sentences. The first stays unless another is clearly entailed more."""
    splits: np.ndarray = collector.sentences["split"][collector.items["sentence"]]
    in_train: np.ndarray = collector.items[splits == SPLITS.index("train")]
    items: np.ndarray = np.random.default_rng(0).permutation(in_train if len(in_train) else collector.items)
    rows: np.ndarray = items["sentence"]
    chosen: dict[str, str] = {}
    for number, (relation, wordings) in enumerate(offered.items()):
        collector.reporter.progress("Choosing the hypotheses", number / len(offered))
        labelled: np.ndarray = rows[items["label"] == collector.about.relations.index(relation)]
        positives = labelled[:TRIED_POSITIVES]
        negatives = rows[~np.isin(rows, labelled)][:TRIED_NEGATIVES]
        chosen[relation] = wordings[0]
        if len(wordings) > 1 and len(positives) > 1:
            _, sentences = next(collector.fetch(np.concatenate([positives, negatives])))
            odds = reader.odds([(sentence, wording) for wording in wordings for sentence in sentences])
            chosen[relation] = wordings[_best_wording(odds.reshape(len(wordings), -1), len(positives))]
    return chosen


def _best_wording(odds: np.ndarray, positives: int) -> int:
    """From [wording, sentence] log odds, with the sentences that have the label first."""
    of_positives = odds[:, :positives]
    of_negatives = odds[:, positives:]
    better_half: np.ndarray = np.sort(of_positives)[:, positives // 2 :].mean(1)  # half of the labels may be wrong
    merit: np.ndarray = 1.5 * better_half - of_negatives.sum(1) / max(of_negatives.shape[1], 1)
    handicap = np.where(better_half[1:] > 1, 1 + 8 / positives, np.inf)
    merit[1:] -= handicap
    return int(merit.argmax())


def most_useful(collector: Collector) -> np.ndarray:
    """Sentences by prior suspicion, with random ones mixed in so that any prefix also shows what is usual."""
    suspicion = np.maximum.reduceat(prior_odds(collector.so_far()), collector.sentences["first_item"])
    turn_by_rank = np.argsort(ranking(suspicion)) / (1 - RANDOM_SHARE)
    turn_at_random = np.random.default_rng(0).permutation(len(suspicion)) / RANDOM_SHARE
    return np.argsort(np.minimum(turn_by_rank, turn_at_random), kind="stable")


def embed(collector: Collector, reader: Reader, rows: np.ndarray) -> None:
    """Give these sentences a vector, or all of them in a small corpus."""
    if len(collector.sentences) <= EMBEDDED_WHOLE:
        rows = np.arange(len(collector.sentences))
    vectors: dict[int, np.ndarray] = {}
    for part, sentences in collector.fetch(rows, "Encoding the sentences", PART):
        vectors |= {row: vector for row, vector in zip(part, reader.embed(sentences)) if vector is not None}
    embedded = sorted(vectors)
    collector.sentences["vector"][embedded] = np.arange(len(embedded))
    collector.sentence_vectors = _compact([vectors[row] for row in embedded], SENTENCE_COMPONENTS)


def relations_asked(collector: Collector) -> np.ndarray:
    """Each item's own relation; for NA, the one most likely to have been missed, or -1."""
    labels: np.ndarray = collector.items["label"]
    first_rivals: np.ndarray = collector.sentences["rivals"][:, 0]
    return np.where(labels > 0, labels, first_rivals[collector.items["sentence"]])


def entail(collector: Collector, reader: Reader, rows: np.ndarray) -> None:
    """Ask whether each of these sentences states each of its labels."""
    about = collector.about
    asked = relations_asked(collector)
    signals = collector.so_far()
    answers: dict[int, np.ndarray] = {}
    for part, sentences in collector.fetch(rows, "Reading for entailment", PART):
        questions: dict[int, Question] = {
            item: (sentence, about.hypotheses[about.relations[asked[item]]])
            for row, sentence in zip(part, sentences)
            for item in signals.items_of(row)
            if asked[item] > 0
        }
        new = reader.entail(list(questions.values()))
        answers |= {item: answer for item, answer in zip(questions, new) if answer is not None}
    answered = list(answers)
    collector.items["entailed"][answered] = [answer[0] for answer in answers.values()]
    collector.items["vector"][answered] = np.arange(len(answered))
    collector.item_vectors = _compact([answer[1:] for answer in answers.values()], ITEM_COMPONENTS)
    about.read = len(rows)


def look_again(collector: Collector, reader: Reader) -> None:
    """Ask the most suspect sentences about the other direction, and about the likeliest other relation."""
    owners: np.ndarray = collector.items["sentence"]
    labels: np.ndarray = collector.items["label"]
    first_rivals: np.ndarray = collector.sentences["rivals"][:, 0]
    hypotheses = [collector.about.hypotheses.get(name, "") for name in collector.about.relations]
    reversals = [turned(hypothesis) for hypothesis in hypotheses]
    read = np.flatnonzero(collector.items["vector"] >= 0)
    count = max(int(SECOND_LOOK_SHARE * len(read)), PART)
    suspects = read[ranking(prior_odds(collector.so_far())[read])][:count]

    for part, sentences in collector.fetch(np.unique(owners[suspects]), "Trying other relations", PART):
        by_row: dict[int, Sentence] = dict(zip(part.tolist(), sentences))
        items = suspects[np.isin(owners[suspects], part)]
        # Where the other direction is a relation of its own, it is a rival and not a reversal.
        reversible = [item for item in items if labels[item] > 0 and reversals[labels[item]] not in hypotheses]
        questions = [(by_row[owners[item]], reversals[labels[item]]) for item in reversible]
        collector.items["turned"][reversible] = reader.odds(questions)

        with_rival = part[first_rivals[part] > 0]
        questions = [(by_row[row], hypotheses[first_rivals[row]]) for row in with_rival.tolist()]
        collector.sentences["rival_entailed"][with_rival] = reader.odds(questions)


def _compact(vectors: list[np.ndarray], size: int) -> np.ndarray:
    """The leading principal components of vectors that were standardised and made unit length."""
    if len(vectors) < 2:
        return np.zeros((len(vectors), 1), dtype=np.float16)
    matrix = np.array(vectors, dtype=np.float32)
    matrix -= matrix.mean(0)
    matrix /= matrix.std(0) + 1e-6
    left, strengths, _ = randomized_svd(normalize(matrix, copy=False), size, n_iter=2, random_state=0)
    return (left * strengths).astype(np.float16)
