"""The vocabulary and its starting vectors: from the user's file, or from the training text itself."""

from pathlib import Path

import numpy as np
from scipy import sparse

from core.config.settings import Settings
from core.domain.accents import composed
from core.domain.errors import BadRow, FileError
from core.domain.plurals import counted
from core.engine.encoding.features import PAD, RESERVED, UNKNOWN, Words
from core.events import Notice, Reporter
from core.formats.lines import TextFile

SCALE = 0.3
CONTEXT = 4
MOST_SENTENCES = 50_000
"""The window, and the size of the sample, from which vectors are made when there is no file."""


def read_vectors(path: Path, wanted: set[str], reporter: Reporter) -> dict[str, np.ndarray]:
    """The wanted (lower-case) words' vectors from GloVe or word2vec text. A lower-case entry wins."""
    source = TextFile(path)
    sought = set(map(composed, wanted))
    vectors: dict[str, np.ndarray] = {}
    unreadable: list[FileError] = []
    size = 0
    for line in source:
        word, _, rest = line.text.replace("\t", " ").partition(" ")
        if not size:
            source.require_text(line)
            if word.isdecimal() and rest.strip().isdecimal():  # word2vec's header: count and size
                continue
            size = len(rest.split())
        elif line.number % 5000 == 0:
            reporter.check()
            reporter.progress("Reading word vectors", source.fraction_read)
        if not word.isascii():
            word = composed(word)
            try:
                line.check()
            except BadRow as fault:  # word2vec cuts long words inside a character, so this refuses no file
                unreadable.append(FileError(path, str(fault), line.number))
                continue
        is_wanted = word in sought or (word.lower() in sought and word.lower() not in vectors)
        if not is_wanted and vectors:
            continue
        fields = rest.split()
        if len(fields) > size and not _is_number(fields[0]):  # an entry of several words
            continue
        try:
            with np.errstate(over="ignore"):
                vector = np.array(fields, dtype=np.float32)
        except ValueError:
            vector = np.zeros(0, dtype=np.float32)
        if len(vector) != size or size < 2 or not np.isfinite(vector).all():
            cause = f"expected a word and {size if size > 1 else 'its'} numbers, as in GloVe or word2vec text"
            raise FileError(path, cause, line.number)
        if is_wanted:
            vectors[word.lower()] = vector
    if not vectors:
        raise FileError(path, "it has a vector for none of the corpus's words")
    if unreadable:
        reporter.send(Notice(f"Skipped {counted(len(unreadable), 'word vector')}. {unreadable[0]}"))
    return {word: vectors[composed(word)] for word in wanted if composed(word) in vectors}


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def cooccurrence_vectors(text: np.ndarray, words: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Vectors from the company that each word keeps: a truncated SVD of positive pointwise mutual information.

    Levy et al. (2015) show that this rivals word2vec. From random vectors, small corpora train much worse.
    """
    pairs = sparse.csr_array((words, words), dtype=np.float32)
    for gap in range(1, min(CONTEXT + 1, len(text))):
        pairs += sparse.csr_array(
            (np.full(len(text) - gap, 1 / gap, np.float32), (text[:-gap], text[gap:])), pairs.shape
        )
    table = (pairs + pairs.T).tocoo()
    totals = table.sum(1)
    smoothed = totals**0.75
    table.data = np.log(table.data * smoothed.sum() / totals[table.row] / smoothed[table.col]).clip(min=0)
    table.eliminate_zeros()
    table = table.tocsr()
    # A randomised SVD (Halko et al. 2011): a few sparse products, and the same result from the same seed.
    basis = rng.standard_normal((words, size + 10), dtype=np.float32)
    for _ in range(3):
        basis = np.linalg.qr(table @ (table.T @ basis))[0]
    projected = table.T @ basis
    strengths, turn = np.linalg.eigh(projected.T @ projected)
    vectors = (basis @ turn * strengths.clip(min=0) ** 0.25)[:, ::-1][:, :size]
    vectors = np.pad(vectors - vectors.mean(0), ((0, 0), (0, size - vectors.shape[1])))
    return vectors * size**0.5 / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def starting_vectors(
    words: Words, training: np.ndarray, settings: Settings, reporter: Reporter
) -> tuple[list[str], np.ndarray]:
    """The vocabulary, and a vector for each word with values of about `SCALE`.

    It holds the words that training sees `min_count` times, and any word of the corpus that the file has.
    """
    rng = np.random.default_rng(settings.seed)
    counts = np.bincount(words.of(training), minlength=len(words.vocabulary))
    given = read_vectors(Path(settings.vectors), set(words.vocabulary), reporter) if settings.vectors else {}
    is_given = np.array([word in given for word in words.vocabulary])
    known = np.flatnonzero((counts >= settings.min_count) | is_given)
    vocabulary = [*RESERVED, *(words.vocabulary[word] for word in known)]
    if given:
        from_file = np.stack([given[word] for word in vocabulary[len(RESERVED) :] if word in given])
        table = rng.standard_normal((len(vocabulary), from_file.shape[1])) / 3
        table[len(RESERVED) + np.flatnonzero(is_given[known])] = from_file / max(from_file.std(), 1e-9)
    else:
        lookup = np.full(len(counts), UNKNOWN, dtype=np.int32)
        lookup[known] = np.arange(len(RESERVED), len(vocabulary))
        text = lookup[words.of(rng.permutation(training)[:MOST_SENTENCES])]
        table = cooccurrence_vectors(text, len(vocabulary), settings.word_size, rng)
        table += rng.standard_normal(table.shape) / 10  # words with the same company must not start out equal
    table[PAD] = 0
    return vocabulary, np.ascontiguousarray(table * SCALE, dtype=np.float32)
