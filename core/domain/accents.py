"""An accent may be part of its letter or follow it, as in files from macOS. Names match in either form."""

from collections.abc import Iterable
from unicodedata import is_normalized, iter_graphemes, normalize


def composed(text: str) -> str:
    return normalize("NFC", text)


def decomposed(text: str) -> str:
    return normalize("NFD", text)


def caseless(text: str) -> str:
    """What is the same for texts that differ only in letter case or in the form of their accents."""
    return composed(decomposed(text).casefold())


class Composed:
    """A text with its accents composed, to search in, and the way back to its own offsets."""

    def __init__(self, original: str) -> None:
        self.text = original
        self._offsets: list[int] = []
        if is_normalized("NFC", original):
            return
        letters = []
        start = 0
        for grapheme in map(str, iter_graphemes(original)):
            letter = composed(grapheme)
            letters.append(letter)
            self._offsets += [start + min(inside, len(grapheme)) for inside in range(len(letter))]
            start += len(grapheme)
        self._offsets.append(len(original))
        self.text = "".join(letters)

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        return (self._offsets[start], self._offsets[end]) if self._offsets else (start, end)


class Spellings:
    """Gives each name the form in which it was first met. Known names all stay as they are."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._known = dict.fromkeys(known)
        self._first = {composed(name): name for name in reversed(self._known)}

    def of(self, name: str) -> str:
        if name.isascii() or name in self._known:
            return name
        return self._first.setdefault(composed(name), name)
