"""People's corrections of entities' spans. Each entity of a sentence is corrected on its own."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec import json

from core.domain.text import Span
from core.store.corpus import Corpus
from core.store.history import Draft, History, Stands
from core.store.identity import former_sentences, moved_span


class Spans:
    def __init__(self, history: History, corpus: Corpus, seat: str) -> None:
        self._history = history
        self._corpus = corpus
        self._seat = seat

    def add(self, key: str, spans: Mapping[int, Span], annotator: str) -> None:
        drafts = [Draft("span", key, str(role), json.encode(span).decode(), annotator) for role, span in spans.items()]
        self._history.append(drafts, self._seat)

    def standing(self) -> list[tuple[Stands, Span]]:
        """From the oldest, each with its span in the text that its sentence has now."""
        standing = self._history.standing("span")
        moved = {each.item for each in standing if each.item != each.entry.subject}
        formers = former_sentences(self._history) if moved else {}
        texts = {each.key: each.text for each in self._corpus.with_keys(moved)} if moved else {}
        spans = []
        for each in standing:
            span: Span | None = json.decode(each.entry.value or "", type=Span)
            if span and each.item != each.entry.subject:
                span = moved_span(span, formers[each.entry.subject].text, texts.get(each.item, ""))
            if span:
                spans.append((each, span))
        return spans

    def all(self) -> dict[str, dict[int, Span]]:
        """By sentence key and entity. Of two that were made in two copies, the later."""
        spans: dict[str, dict[int, Span]] = defaultdict(dict)
        for each, span in self.standing():
            spans[each.item][int(each.entry.about)] = span
        return dict(spans)
