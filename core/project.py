"""A project folder: its corpus, decisions, parses and runs."""

import getpass
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Self

from msgspec import json

from core.errors import READ_ONLY, BagwiseError, Damaged, FileError
from core.formats.relation_list import may_mean_no_relation, means_no_relation
from core.models.parser_model import parser_fingerprint
from core.preferences import load_preferences
from core.records import RELATED, Choice, Decision, Mode, Outcome, Sentence, Shown, Source, Tree
from core.store.corpus import Corpus
from core.store.corpus_writer import writing
from core.store.db import Database, is_writable
from core.store.decisions import Decisions
from core.store.journal import now
from core.store.marks import Marks, Verdicts
from core.store.parses import Parses
from core.store.readings import Readings
from core.store.runs import Runs
from core.store.standing import Standing
from core.team.brief import brief_of
from core.text import Span

CORPUS, DECISIONS, RUNS, CACHE, JOBS = "corpus.db", "decisions.db", "runs", "cache", "jobs"


def is_project(folder: Path) -> bool:
    return (folder / CORPUS).is_file()


def require_writable(folder: Path) -> None:
    if folder.is_dir() and not is_writable(folder / DECISIONS):
        raise FileError(folder, READ_ONLY)


def default_annotator() -> str:
    try:
        return os.environ.get("BAGWISE_ANNOTATOR") or load_preferences().annotator or getpass.getuser()
    except KeyError, OSError:  # an account with no name, as in some containers
        return "annotator"


@contextmanager
def new_or_kept(folder: Path) -> Iterator[None]:
    """If the block fails, a folder that it made goes again."""
    is_new = not folder.exists()
    try:
        yield
    except BaseException:
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        raise


def cache_faults(folder: Path) -> list[str]:
    faults = []
    for path in (folder / CACHE / name for name in ("parses.db", "readings.db")):
        try:
            with closing(Database(path)) if path.exists() else nullcontext() as db:
                faults += db.faults() if db else []
        except Damaged as error:
            faults.append(str(error))
    return faults


class Project:
    """An open project. Several processes may have one open at once."""

    def __init__(self, folder: str | os.PathLike[str], create: bool = False, annotator: str | None = None) -> None:
        self.folder = Path(folder).expanduser().resolve()
        brief = brief_of(self.folder)
        self.annotator = (annotator or "").strip() or (brief.annotator if brief else default_annotator())
        if not is_project(self.folder):
            if self.folder.suffix == ".bagwise" and self.folder.is_file():
                raise FileError(Path(folder), "this is a packet. `bagwise unpack` gives the folder to work in")
            if not create and (self.folder / RUNS).is_dir() and (self.folder / DECISIONS).is_file():
                raise Damaged(self.folder / CORPUS, "it is missing")
            if not create:
                raise FileError(Path(folder), "there is no Bagwise project here; `bagwise import` creates one")
            if self.folder.is_file():
                raise FileError(Path(folder), "this is a file, and a project is a folder")
            self.folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as opened:
            self._open(opened, is_new=not is_project(self.folder))
            self._opened = opened.pop_all()

    def _open(self, opened: ExitStack, is_new: bool) -> None:
        """The decisions are made first, so a project that has a corpus and lacks them has lost them."""
        if is_new and (self.folder / DECISIONS).exists():  # the caches go by the ids of a corpus that is gone
            shutil.rmtree(self.folder / CACHE, ignore_errors=True)
        self.decisions = Decisions(self.folder / DECISIONS, create=is_new)
        opened.callback(self.decisions.db.close)
        if self.decisions.backup.is_ahead_of(self.decisions.db):
            raise Damaged(self.decisions.db.path, "it lacks decisions that its backup has")
        self.verdicts = Verdicts(self.decisions.db, self.decisions.renames)
        self.tags, self.spans, self.assigned = (Marks(self.decisions.db, kind) for kind in ("tag", "span", "assigned"))
        self.corpus = Corpus(self.folder / CORPUS, create=is_new or not self.decisions.last())
        opened.callback(self.corpus.db.close)
        self.standing = Standing(self.corpus, self.decisions)
        self.runs = Runs(self.folder / RUNS, self.folder / CACHE / "applied", self.decisions.renames, self.corpus)
        self.catch_up()

    def catch_up(self) -> None:
        """Bring the corpus in step with the renamed relations and corrected spans, which live with the decisions."""
        self.corpus.spans = {key: json.decode(spans, type=list[Span]) for (key, _), spans in self.spans.all().items()}
        if (renames := self.decisions.renames()) != self.corpus.summary().renames:
            with writing(self.corpus) as writer:
                writer.finish(writer.before.listed, writer.before.negatives, renames)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._opened.close()

    def _cache(self, name: str) -> Path:
        if not (path := self.folder / CACHE / name).exists():
            require_writable(self.folder)
            path.parent.mkdir(exist_ok=True)
        return path

    @cached_property
    def parses(self) -> Parses:
        parses = Parses(self._cache("parses.db"), parser_fingerprint)
        self._opened.callback(parses.db.close)
        return parses

    @cached_property
    def readings(self) -> Readings:
        self._opened.callback((readings := Readings(self._cache("readings.db"))).db.close)
        return readings

    def owns(self, path: Path) -> bool:
        """Whether a path is one of the project's own files."""
        path = path.resolve()
        top = path.relative_to(self.folder).parts[:1] if path.is_relative_to(self.folder) else ()
        return any(
            name.startswith((CORPUS, DECISIONS)) or name in (RUNS, CACHE, JOBS, self.decisions.backup.path.parent.name)
            for name in top
        )

    def relations(self) -> list[str]:
        """The corpus's relations, NA first, then those that only decisions or guidelines name."""
        known = self.corpus.summary().relations
        return [*known, *sorted(self.decisions.relations().union(self.decisions.guidelines()) - known.keys())]

    def trees(self, sentences: Sequence[Sentence]) -> list[Tree | None]:
        """The file's own parse, else the parser's, else None."""
        given = self.corpus.file_trees(sentence.id for sentence in sentences)
        parsed = self.parses.get([(sentence.key, sentence) for sentence in sentences])
        return [given.get(sentence.id) or tree for sentence, tree in zip(sentences, parsed)]

    def with_trees(self) -> list[int]:
        """The ids of the sentences that have a tree. This scans the corpus."""
        return [*self.corpus.with_file_trees(), *self.parses.sentence_ids(self.corpus)]

    def tidy(self, choice: Choice, sentence: Sentence) -> Choice:
        """Sort the relations and drop NA. Reversing with none given reverses the distant labels."""
        named = choice.relations or (sentence.labels if choice.verdict == "reversed" else ())
        relations = {name.strip() for name in named if not means_no_relation(name)} - {""}
        if RELATED in relations:
            raise BagwiseError("A run on two classes says only that some relation holds. Say which one.")
        if any(map(may_mean_no_relation, relations)):
            summary = self.corpus.summary()
            relations -= {
                *summary.negatives,
                *(name for name in relations if name.lower() == "none"),
            } - summary.relations.keys()
        if choice.verdict == "reversed" and not relations:
            raise BagwiseError("There is no relation to reverse. Say which one holds from tail to head.")
        has_relations = choice.verdict in ("relations", "reversed")
        return Choice(choice.verdict, tuple(sorted(relations)) if has_relations else (), choice.note)

    def decide(
        self,
        choices: Iterable[tuple[Sentence, Choice]],
        mode: Mode = "single",
        shown: Shown | None = None,
        accepting: Source | None = None,
        audits: Mapping[str, str] | None = None,
        annotator: str | None = None,
    ) -> list[Decision]:
        """Save choices as one undo step. They are on disk when this returns."""
        self.decisions.append(decisions := self.decisions_of(choices, mode, shown, accepting, audits, annotator))
        return decisions

    def decisions_of(
        self,
        choices: Iterable[tuple[Sentence, Choice]],
        mode: Mode = "single",
        shown: Shown | None = None,
        accepting: Source | None = None,
        audits: Mapping[str, str] | None = None,
        annotator: str | None = None,
    ) -> list[Decision]:
        """The records of choices, not yet saved.

        `accepting` says that the annotator took that suggestion in `shown`, even if it is the distant label.
        `audits` has the scope of each sentence, by key, that came up as a random check.
        """
        time = now()
        decisions = {}
        for sentence, choice in choices:
            choice = self.tidy(choice, sentence)
            changed = choice.labels is not None and (choice.verdict != "relations" or choice.labels != sentence.labels)
            outcome: Outcome = "unsure" if choice.labels is None else "corrected" if changed else "kept"
            sources = shown.suggesting(choice) if shown else []
            source = accepting if accepting in sources else sources[0] if sources and changed else None
            audit = (audits or {}).get(sentence.key)
            decisions[sentence.key] = Decision(
                sentence.key,
                sentence.pair,
                choice,
                "accepted" if source else outcome,
                changed,
                annotator or self.annotator,
                time,
                mode,
                shown,
                source,
                audit,
            )
        return list(decisions.values())

    def faults(self) -> list[str]:
        """Everything that is wrong with the stores and runs."""
        faults = self.corpus.faults() + self.decisions.faults() + cache_faults(self.folder)
        if not faults:
            keys = set(self.decisions.keys()) - self.corpus.removed().keys()
            if lost := len(keys - {key for key, _ in self.corpus.ids_of_keys(keys)}):
                faults.append(f"{self.folder / DECISIONS}: {lost} decided sentences are not in the corpus")
        return faults + self.runs.faults()
