"""Knowing a sentence again after its spacing, letter case or entity ids have changed, and with them its key.

The history keeps each sentence that has work on it and that a corpus lacks. Every copy then finds it in its own.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from hashlib import blake2b
from itertools import accumulate

from msgspec import json

from core.domain.records import PAIR_SEPARATOR, SPLITS, Mention, Sentence, pair_key
from core.domain.text import Span, bare
from core.store.corpus import Corpus
from core.store.entries import Entry, FormerSentence
from core.store.history import History, Move

SENTENCES_OF_A_PAIR = 20
"""A pair is known again by so many of its sentences."""

Form = tuple[str | int, ...]


def form_of(text: str, mentions: Sequence[Mention]) -> Form:
    """What stays of a sentence when only its spacing, letter case or entity ids change."""
    return bare(text), *(len(bare(text[:edge])) for each in mentions for edge in (each.start, each.end))


def lookalikes(corpus: Corpus, forms: Collection[Form]) -> dict[Form, list[Sentence]]:
    """The corpus's sentences of each of these forms. This scans it."""
    texts = {form[0] for form in forms}
    ids = [id_ for id_, text in corpus.texts() if bare(text) in texts] if forms else []
    alike = defaultdict(list)
    for sentence in corpus.sentences(ids).values():
        if (form := form_of(sentence.text, sentence.original or sentence.mentions)) in forms:
            alike[form].append(sentence)
    return alike


def keys_and_pairs(subjects: Iterable[str]) -> tuple[set[str], set[str]]:
    subjects = set(subjects)
    pairs = {subject for subject in subjects if PAIR_SEPARATOR in subject}
    return subjects - pairs, pairs


def entry_of(key: str, former: FormerSentence) -> Entry:
    """Its uid comes from its content, so every copy that makes it makes the same."""
    content = json.encode(former)
    uid = blake2b(content, digest_size=16).hexdigest()
    return Entry(uid, 0, uid, "sentence", key, pair_key(former.mentions), content.decode())


def descriptions(corpus: Corpus, keys: Iterable[str], pairs: Collection[str]) -> list[Entry]:
    """Entries by which these sentences and pairs of the corpus can be known in another."""
    bags = [bag for split in SPLITS for bag in corpus.bags_of_pairs(pairs, split).values()]
    wanted = {*keys, *corpus.keys_of(corpus.first_members(bags, SENTENCES_OF_A_PAIR))}
    sentences = {each.key: each for each in corpus.with_keys(wanted)}
    forms = {key: form_of(each.text, each.original or each.mentions) for key, each in sentences.items()}
    alike = lookalikes(corpus, set(forms.values()))
    origins = corpus.origins(each.id for group in alike.values() for each in group)
    entries = []
    for key, sentence in sentences.items():
        origin = origins[sentence.id]
        # One that came later, from another file of the same split, is this sentence imported again.
        twins = {
            (other.key, other.pair)
            for other in alike[forms[key]]
            if other.key != key and (other.split != sentence.split or origin.files & origins[other.id].files)
        }
        mentions = sentence.original or sentence.mentions
        former = FormerSentence(sentence.text, mentions, tuple(sorted(origin.own_ids)), tuple(sorted(twins)))
        entries.append(entry_of(key, former))
    return entries


def former_sentences(history: History) -> dict[str, FormerSentence]:
    """By key. Two copies may each have described one, and then all that they knew counts."""
    formers: dict[str, FormerSentence] = {}
    decode = json.Decoder(FormerSentence).decode
    for entry, _ in history.of_kinds(["sentence"]):
        former = decode(entry.value or "")
        if other := formers.get(entry.subject):
            own_ids = other.own_ids + former.own_ids
            former = FormerSentence(other.text, other.mentions, own_ids, other.twins + former.twins)
        formers[entry.subject] = former
    return formers


def _successor(former: FormerSentence, alike: list[Sentence], own_ids: Mapping[int, set[str]]) -> Sentence | None:
    """The one closest sentence. If two are as close, work would be put on a guess, so there is none."""
    pair = pair_key(former.mentions)
    twin_keys = {key for key, _ in former.twins}
    twin_pairs = {twin_pair for _, twin_pair in former.twins} - {pair}
    by_closeness: dict[tuple[bool, ...], dict[str, Sentence]] = defaultdict(dict)
    for sentence in alike:
        if sentence.key not in twin_keys and sentence.pair not in twin_pairs:
            closeness = (
                sentence.pair == pair,
                sentence.text == former.text,
                not own_ids[sentence.id].isdisjoint(former.own_ids),
                "".join(sentence.text.split()) == "".join(former.text.split()),
            )
            by_closeness[closeness][sentence.key] = sentence
    closest = by_closeness[max(by_closeness)] if by_closeness else {}
    return closest.popitem()[1] if len(closest) == 1 else None


def find_moves(corpus: Corpus, formers: Mapping[str, FormerSentence]) -> dict[str, Move]:
    """Where the corpus has each former sentence, and each pair whose sentences all went to one other."""
    forms = {key: form_of(formers[key].text, formers[key].mentions) for key in corpus.lacking_keys(formers)}
    alike = lookalikes(corpus, set(forms.values()))
    origins = corpus.origins(each.id for group in alike.values() for each in group)
    own_ids = {id_: origin.own_ids for id_, origin in origins.items()}
    moves = {}
    new_pairs = defaultdict(set)
    for key, form in forms.items():
        if successor := _successor(formers[key], alike.get(form, []), own_ids):
            moves[key] = Move(successor.key, successor.pair)
            new_pairs[pair_key(formers[key].mentions)].add(successor.pair)
    for pair in corpus.lacking_pairs(new_pairs):
        if len(new_pairs[pair]) == 1:
            (new_pair,) = new_pairs[pair]
            moves[pair] = Move(new_pair, new_pair)
    return moves


def follow_corpus(history: History, corpus: Corpus) -> None:
    """Let the work follow its sentences, if the corpus or the former sentences have changed since it last did."""
    if described := history.last_of("sentence"):
        stamp = json.encode([described, corpus.summary().revision, corpus.some_keys(4)]).decode()
        if stamp != history.moves_stamp() and history.db.is_writable:
            history.set_moves(find_moves(corpus, former_sentences(history)), stamp)


def moved_span(span: Span, old_text: str, new_text: str) -> Span | None:
    """The same letters in another spelling of the text."""
    start, end = (len(bare(old_text[:edge])) for edge in span)
    ends = accumulate(len(bare(letter)) for letter in new_text)
    places = [place for place, reach in enumerate(ends) if start < reach <= end and bare(new_text[place])]
    return (places[0], places[-1] + 1) if places else None
