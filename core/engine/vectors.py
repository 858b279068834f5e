"""The vocabulary and its starting vectors: from the user's file, or from the training text itself."""

from pathlib import Path

import numpy as np

from core.engine.features import PAD, RESERVED, Words
from core.errors import FileError
from core.events import Reporter
from core.formats.lines import TextFile


def read_vectors(path: Path, wanted: set[str], reporter: Reporter) -> dict[str, np.ndarray]:
    """The wanted (lower-case) words' vectors from GloVe or word2vec text. A lower-case entry wins."""
    source = TextFile(path)
    vectors: dict[str, np.ndarray] = {}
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
        is_wanted = word in wanted or (word.lower() in wanted and word.lower() not in vectors)
        if not is_wanted and vectors:
            continue
        fields = rest.split()
        if len(fields) > size and not _is_number(fields[0]):  # an entry of several words
            continue
        try:
            vector = np.array(fields, dtype=np.float32)
        except ValueError:
            vector = np.zeros(0)
        if len(vector) != size or size < 2 or not np.isfinite(vector).all():
            cause = f"expected a word and {size if size > 1 else 'its'} numbers, as in GloVe or word2vec text"
            raise FileError(path, cause, line.number)
        if is_wanted:
            vectors[word.lower()] = vector
    if not vectors:
        raise FileError(path, "it has a vector for none of the corpus's words")
    return vectors


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def starting_vectors(
    words: Words, training: np.ndarray, file: str, size: int, min_count: int, seed: int, reporter: Reporter
) -> tuple[list[str], np.ndarray]:
    """The vocabulary and a vector for each word.

    It holds the words that training sees `min_count` times, and any word of the corpus that the file has.
    """
    import os
    counts = np.bincount(words.of(training), minlength=len(words.vocabulary))
    given = read_vectors(Path(file), set(words.vocabulary), reporter) if file else {}
    known = [word for word, count in zip(words.vocabulary, counts.tolist()) if count >= min_count or word in given]
    vocabulary = [*RESERVED, *known]
    size = len(next(iter(given.values()))) if given else size
    table = np.random.default_rng(seed).standard_normal((len(vocabulary), size), dtype=np.float32) * float(os.environ.get("INIT",0.1))
    for number, word in enumerate(known, len(RESERVED)):
        if word in given:
            table[number] = given[word] * float(os.environ.get("GS",1))
    table[PAD] = 0
    return vocabulary, table
