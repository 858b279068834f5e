"""Finding entities in a text when a file names them without offsets, and checking offsets that it gives."""

import re
from itertools import islice, product
from unicodedata import normalize

from core.domain.accents import Composed, composed, decomposed
from core.domain.errors import BadRow
from core.domain.text import LETTER, UNSPACED, Span, has_token, readable

MAX_TEXT = 20_000
_MAX_OCCURRENCES = 50
_WORDS = re.compile(rf"{LETTER}+|[{UNSPACED}]")
_TWO_LETTERS = re.compile(LETTER * 2)


def check_text(text: str) -> None:
    if not text.strip():
        raise BadRow("the sentence is empty")
    if len(text) > MAX_TEXT:
        raise BadRow(f"the sentence has over {MAX_TEXT:,} characters")


def locate(text: str, head: str, tail: str) -> tuple[tuple[Span, Span], bool]:
    """The spans of two names, and whether there was a choice: the two that lie closest without overlapping."""
    best = None
    apart = 0
    for finder in (_whole_tokens, _whole_words):
        pairs = list(product(finder(text, head), finder(text, tail)))
        if pairs:
            best = pairs[0] if len(pairs) == 1 else min(pairs, key=_closeness)
            apart = len(pairs) > 1 and sum(not _closeness(pair)[0] for pair in pairs)
            if not _closeness(best)[0]:
                break
    if best is None:
        absent = tail if _whole_words(text, head) else head
        raise BadRow(f"the entity {absent!r} is not in the sentence")
    return best, apart > 1 or _recurs(text, best)


def _recurs(text: str, chosen: tuple[Span, Span]) -> bool:
    """Whether a name also stands elsewhere against punctuation, where a search for whole tokens does not look."""
    for start, end in chosen:
        name = text[start:end]
        if text.count(name) > 1:
            for other_start, other_end in _whole_words(text, name):
                if all(other_start >= to or other_end <= at for at, to in chosen):
                    return True
    return False


def _closeness(pair: tuple[Span, Span]) -> tuple[bool, int]:
    gap = max(pair[0][0] - pair[1][1], pair[1][0] - pair[0][1])
    return gap < 0, gap


def _whole_tokens(text: str, name: str) -> list[Span]:
    padded = f" {text} "
    target = f" {name} "
    spans: list[Span] = []
    start = padded.find(target) if has_token(name) else -1
    while start >= 0 and len(spans) < _MAX_OCCURRENCES:
        spans.append((start, start + len(name)))
        start = padded.find(target, start + 1)
    return spans


def _unaccented(text: str) -> str:
    return text if text.isascii() else normalize("NFC", re.sub("[\u0300-\u036f]", "", normalize("NFKD", text)))


def _spelled(word: str) -> str:
    if word.isascii():
        return re.escape(word)
    forms = composed(word), _unaccented(word)
    return f"(?:{'|'.join(map(re.escape, forms))})"


def _whole_words(text: str, name: str) -> list[Span]:
    """Occurrences that split no word, whatever the spacing, underscores, lost accents and (for longer names) case."""
    parts = name.replace("_", " ").split()
    if not parts:
        return []
    pattern = re.compile(r"[\s_]*".join(map(_spelled, parts)), re.IGNORECASE if len(name) > 2 else 0)
    searched = Composed(text)
    spans = (match.span() for match in pattern.finditer(searched.text))
    whole = (span for span in spans if not any(edge and _TWO_LETTERS.match(searched.text, edge - 1) for edge in span))
    return [searched.original_span(*span) for span in islice(whole, _MAX_OCCURRENCES)]


def from_utf16(text: str, offset: int) -> int:
    """JavaScript counts an emoji as two."""
    return len(text.encode("utf-16-le")[: 2 * offset].decode("utf-16-le", "ignore"))


def recounted(text: str, span: Span, name: str) -> Span | None:
    """Where the name stands, if `span` was counted while the text had its accents in the other form."""
    start, end = span
    wanted = composed(name)
    if start < 0 or composed(text[start:end]) == wanted:
        return None
    searched = Composed(text)
    if searched.text[start:end] == wanted and end <= len(searched.text):
        return searched.original_span(start, end)
    spread = decomposed(text)
    if composed(spread[start:end]) == wanted:
        return searched.original_span(len(composed(spread[:start])), len(composed(spread[:end])))
    return None


def _words(text: str) -> list[str]:
    return _WORDS.findall(_unaccented(" ".join(map(readable, text.split())).casefold()))


def same_name(marked: str, name: str) -> bool:
    """Whether the marked text spells the name, apart from case, spacing and punctuation."""
    return marked.replace(" ", "") == name.replace(" ", "") or "".join(_words(marked)) == "".join(_words(name)) != ""


def part_of_name(marked: str, name: str) -> bool:
    """Whether one holds all the words of the other, as "Curie" and "Marie Curie" do."""
    a = set(_words(marked))
    b = set(_words(name))
    return bool(a and b) and (a <= b or b <= a)
