"""Why the queue suspects a label, in plain words, and the most similar sentences already judged."""

from typing import NamedTuple

import numpy as np

from core.domain.labels import short
from core.domain.records import Row, Sentence
from core.metrics.ranked import ranking
from core.metrics.segments import ranges
from core.store.outputs import rows_of
from core.suspects.beliefs import Beliefs, Proposal
from core.suspects.features import premise
from core.suspects.hypotheses import filled, turned

COMPARED, NEAREST, ALIKE, FAR = 2000, 10, 0.25, 20


class Neighbour(NamedTuple):
    sentence: int
    """Its id."""
    wrong: bool


class Advice(NamedTuple):
    """What the queue says of a sentence, by its most suspect label."""

    proposal: Proposal
    label: str
    wrong: float
    reasons: list[str]
    alike: list[Neighbour]


def advise(beliefs: Beliefs, sentence: Sentence) -> Advice | None:
    (row,) = rows_of(beliefs.signals.sentences, [sentence.id])
    if row < 0:
        return None
    item = max(beliefs.signals.items_of(row), key=beliefs.wrong.__getitem__)
    alike = nearest(beliefs, item)
    label = beliefs.notes.relations[beliefs.signals.items["label"][item]]
    return Advice(
        beliefs.proposal(row), label, float(beliefs.wrong[item]), reasons(beliefs, item, sentence, alike), alike
    )


def nearest(beliefs: Beliefs, item: int) -> list[Neighbour]:
    """Of the latest sentences judged under this item's label, those most like it, by words and by vector."""
    signals = beliefs.signals
    places = np.flatnonzero((beliefs.judged_labels == signals.items["label"][item]) & (beliefs.judged != item))[
        -COMPARED:
    ]
    own, others = (
        signals.sentences[signals.items["sentence"][item]],
        signals.sentences.take(signals.items["sentence"][beliefs.judged[places]]),
    )
    words = signals.words[own["first_word"] : own["first_word"] + own["words"]]
    shared = np.isin(signals.words[ranges(others["first_word"], others["words"])], words)
    likeness = np.bincount(np.repeat(np.arange(len(others)), others["words"]), shared, len(others))
    likeness = likeness / np.sqrt(np.maximum(others["words"] * own["words"], 1))
    if own["vector"] >= 0:
        vectors = signals.sentence_vectors[np.append(others["vector"], own["vector"])].astype(np.float32)
        likeness = np.where(others["vector"] >= 0, (likeness + vectors[:-1] @ vectors[-1]) / 2, likeness)
    best = [n for n in ranking(likeness)[:NEAREST] if likeness[n] >= ALIKE]
    return [Neighbour(int(others["id"][n]), bool(beliefs.judged_wrong[places[n]])) for n in best]


def reasons(beliefs: Beliefs, item: int, sentence: Sentence | Row, alike: list[Neighbour]) -> list[str]:
    """Only what points the way that the learner leans, strongest first; never empty."""
    signals, about = beliefs.signals, beliefs.signals.about
    entry, leans_wrong = signals.items[item], bool(beliefs.wrong[item] >= 0.5)
    owner, label = signals.sentences[entry["sentence"]], about.relations[entry["label"]]
    rival = about.relations[owner["rivals"][0]] if owner["rivals"][0] > 0 else None
    found: list[tuple[bool, str]] = []  # whether it speaks against the label, and its words

    def claim(relation: str, turn: bool = False) -> str:
        stated = about.hypotheses[relation]
        return f"“{filled(turned(stated) if turn else stated, *premise(sentence).names)}”"

    if len(alike) >= 3:
        count = sum(neighbour.wrong == leans_wrong for neighbour in alike)
        if count > len(alike) / 2:
            found.append(
                (leans_wrong, f"{count} of {len(alike)} like this were judged {'wrong' if leans_wrong else 'right'}.")
            )
    if entry["vector"] >= 0 and (asked := label if entry["label"] else rival):
        states = bool(entry["entailed"] > 0)
        found.append((states != bool(entry["label"]), f"{'Says' if states else 'Does not say'} {claim(asked)}"))
        if entry["turned"] > max(entry["entailed"] + 3, 1):
            found.append((True, f"Says it the other way round: {claim(label, turn=True)}"))
        elif rival and entry["label"] and owner["rival_entailed"] > max(entry["entailed"] + 2, 1):
            found.append((True, f"Says instead {claim(rival)}"))
    if signals.checked[entry["label"]] and rival:
        odds = entry["context" if about.by_pair and entry["label"] else "full"]
        how, like = ("Worded", rival) if owner["rival_logs"][0] > np.log(0.5) else ("Not worded", label)
        how, like = (how, like) if odds > 0 else ("Worded", label)
        found.append((bool(odds > 0), f"{how} like other sentences labelled {short(like)}."))
    if owner["listed"] or owner["distance"] > FAR:
        how = "in separate clauses or items of a list" if owner["listed"] else f"{owner['distance']} words apart"
        found.append((bool(entry["label"]), f"The two names are {how}."))
    said = [text for against, text in found if against == leans_wrong]
    if not signals.checked[entry["label"]]:
        said.insert(0, f"Unchecked: no other sentence has the label {short(label)}.")
    return said or ["No single signal stands out."]
