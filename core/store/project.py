"""A project folder: its corpus, decisions, parses and runs."""

import getpass
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from msgspec.structs import replace

from core.config.parser_model import parser_fingerprint
from core.config.preferences import load_preferences, second_backup_of
from core.domain.errors import READ_ONLY, BagwiseError, Damaged, FileError
from core.domain.paths import typed_path
from core.domain.records import RELATED, Choice, Decision, Mode, Outcome, Sentence, Shown, Source, Tree
from core.formats.relation_list import may_mean_no_relation, means_no_relation
from core.store import backup
from core.store.brief import brief_of
from core.store.corpus import Corpus
from core.store.corpus_writer import writing
from core.store.db import Database, is_writable
from core.store.decisions import Decisions
from core.store.entailments import Readings
from core.store.entries import FormerSentence, now, tidy_name
from core.store.history import History
from core.store.identity import entry_of, follow_corpus, former_sentences
from core.store.marks import Assignments, Tags, Verdicts
from core.store.parses import Parses
from core.store.runs import Runs
from core.store.spans import Spans
from core.store.standing import Standing

CORPUS = "corpus.db"
DECISIONS = "decisions.db"
RUNS = "runs"
CACHE = "cache"
JOBS = "jobs"


def is_project(folder: Path) -> bool:
    return (folder / CORPUS).is_file()


def require_writable(folder: Path) -> None:
    if folder.is_dir() and not is_writable(folder / DECISIONS):
        raise FileError(folder, READ_ONLY)


def current_seat() -> str:
    """Who is at the keyboard, whatever name they work under."""
    try:
        return os.environ.get("BAGWISE_ANNOTATOR", "").strip() or getpass.getuser()
    except OSError:  # an account with no name, as in some containers
        return "annotator"


def default_annotator() -> str:
    return os.environ.get("BAGWISE_ANNOTATOR", "").strip() or load_preferences().annotator or current_seat()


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
    for path in (folder / CACHE).glob("*.db"):
        with closing(Database(path, upgrade=False)) as db:
            faults += db.faults()
    return faults


def _is_outdated(folder: Path) -> bool:
    for name in (DECISIONS, CORPUS):
        with closing(Database(folder / name, upgrade=False)) as db:
            if db.is_outdated():
                return True
    return False


def _copy_stores(folder: Path, target: Path) -> None:
    (target / backup.FOLDER).mkdir()
    databases = [folder / (name + suffix) for name in (DECISIONS, CORPUS) for suffix in ("", "-wal")]
    for path in (*databases, backup.own_backup(folder).path):
        with suppress(FileNotFoundError):
            shutil.copyfile(path, target / path.relative_to(folder))


def _accepted(choice: Choice, shown: Shown | None, accepting: Source | None, changed: bool) -> Source | None:
    """Whose suggestion a choice took. Keeping the distant label takes one only if the annotator says so."""
    sources = shown.suggesting(choice) if shown else []
    if accepting in sources:
        return accepting
    return sources[0] if sources and changed else None


def _outcome(accepted: Source | None, is_unsure: bool, changed: bool) -> Outcome:
    if accepted:
        return "accepted"
    if is_unsure:
        return "unsure"
    return "corrected" if changed else "kept"


class Project:
    """An open project. Several processes may have one open at once."""

    def __init__(
        self, folder: str | os.PathLike[str], create: bool = False, annotator: str | None = None, upgrade: bool = True
    ) -> None:
        """Without `upgrade`, or if it is read-only, an older version's project is read through an upgraded copy."""
        self.folder = typed_path(folder).resolve()
        brief = brief_of(self.folder)
        self.seat = current_seat()
        self.annotator = tidy_name(annotator or "") or tidy_name(brief.annotator if brief else default_annotator())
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
            is_new = not is_project(self.folder)
            if is_new or (upgrade and is_writable(self.folder / DECISIONS)) or not _is_outdated(self.folder):
                self._open(opened, self.folder, is_new)
            else:
                self._open_copy(opened)
            self._opened = opened.pop_all()

    def _open_copy(self, opened: ExitStack) -> None:
        copy = Path(opened.enter_context(TemporaryDirectory()))
        _copy_stores(self.folder, copy)
        try:
            self._open(opened, copy, is_new=False)
        except BagwiseError as error:
            error.args = (str(error).replace(str(copy), str(self.folder)),)
            raise
        self.history.db.stand_in_for(self.folder / DECISIONS)
        self.corpus.db.stand_in_for(self.folder / CORPUS)

    def _open(self, opened: ExitStack, stores: Path, is_new: bool) -> None:
        """The decisions are made first, so a project that has a corpus and lacks them has lost them."""
        if is_new and (self.folder / DECISIONS).exists():  # the caches go by the ids of a corpus that is gone
            shutil.rmtree(self.folder / CACHE, ignore_errors=True)
        self._stores = stores
        second_backup = second_backup_of(self.folder) if stores == self.folder else None
        self.history = History(stores / DECISIONS, is_new, second_backup)
        opened.callback(self.history.db.close)
        if self.history.backups.is_ahead_of(self.history.db):
            raise Damaged(self.history.db.path, "it lacks decisions that its backup has")
        self.history.backups.catch_up(self.history.db)
        self.corpus = Corpus(stores / CORPUS, create=is_new or not self.history.last())
        opened.callback(self.corpus.db.close)
        self.decisions = Decisions(self.history)
        self.verdicts = Verdicts(self.history, self.corpus, self.seat)
        self.spans = Spans(self.history, self.corpus, self.seat)
        self.tags = Tags(self.history, self.seat)
        self.assigned = Assignments(self.history)
        self.standing = Standing(self.corpus, self.history)
        self.runs = Runs(self.folder / RUNS, self.folder / CACHE / "applied", self.decisions.renames, self.corpus)
        self._spans_follow: object = None
        self.catch_up()

    def catch_up(self) -> None:
        """Bring the corpus and the history in step: the relations' names, moved sentences and corrected spans."""
        renames = self.decisions.renames()
        if renames != self.corpus.summary().renames or self.corpus.is_stale():
            with writing(self.corpus) as writer:
                writer.finish(writer.before.listed, writer.before.negatives, renames)
        follow_corpus(self.history, self.corpus)
        self.refresh_spans()

    def refresh_spans(self) -> None:
        """Another window may have corrected some."""
        state = self.history.digest_of("span"), self.history.moves_stamp()
        if state != self._spans_follow:
            self.corpus.spans = self.spans.all()
            self._spans_follow = state

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._opened.close()

    def _cache(self, name: str) -> Path:
        path = self._stores / CACHE / name
        if not path.exists():
            require_writable(self._stores)
            path.parent.mkdir(exist_ok=True)
            if self._stores != self.folder and (self.folder / CACHE / name).exists():
                shutil.copyfile(self.folder / CACHE / name, path)
        return path

    @cached_property
    def parses(self) -> Parses:
        parses = Parses(self._cache("parses.db"), parser_fingerprint)
        self._opened.callback(parses.db.close)
        return parses

    @cached_property
    def readings(self) -> Readings:
        readings = Readings(self._cache("readings.db"))
        self._opened.callback(readings.db.close)
        return readings

    def owns(self, path: Path) -> bool:
        """Whether a path is one of the project's own files."""
        path = path.resolve()
        top = path.relative_to(self.folder).parts[:1] if path.is_relative_to(self.folder) else ()
        return any(name.startswith((CORPUS, DECISIONS)) or name in (RUNS, CACHE, JOBS, backup.FOLDER) for name in top)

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
        keeping: bool = False,
    ) -> list[Decision]:
        """Save choices as one undo step. They are on disk when this returns."""
        choices = list(choices)
        decisions = self.decisions_of(choices, mode, shown, accepting, audits, annotator)
        self.save(decisions, keeping)
        self.remember(sentence for sentence, _ in choices)
        return decisions

    def save(self, decisions: Sequence[Decision], keeping: bool = False) -> None:
        """`keeping` says that the annotator confirmed the distant labels as such, even if they read as NA.

        A sighted annotator who chooses a sentence's own label means what its files have under that name. So it is
        that label again when a merge is taken back.
        """
        names = self.decisions.names()
        if names.renames:
            ids = self.corpus.ids_of_keys(each.key for each in decisions if each.mode != "blind")
            by_id = self.corpus.file_labels(id_ for _, id_ in ids)
            file_labels: dict[str, set[str]] = {}
            for key, id_ in ids:
                file_labels.setdefault(key, set()).update(by_id[id_])
            decisions = [
                replace(each, choice=names.as_meant(each.choice, file_labels.get(each.key, set()), keeping))
                for each in decisions
            ]
        self.decisions.append(decisions, self.seat)

    def remember(self, sentences: Iterable[Sentence]) -> None:
        """After work on sentences: if another process removed any while it was on screen, let the work follow it."""
        by_key = {sentence.key: sentence for sentence in sentences}
        if gone := [by_key[key] for key in self.corpus.lacking_keys(by_key)]:
            self.history.add(entry_of(s.key, FormerSentence(s.text, s.original or s.mentions)) for s in gone)
            self.catch_up()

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
        annotator = self.history.spelled(annotator or self.annotator)
        decisions = {}
        for sentence, choice in choices:
            choice = self.tidy(choice, sentence)
            is_unsure = choice.labels is None
            changed = not is_unsure and (choice.verdict != "relations" or choice.labels != sentence.labels)
            source = _accepted(choice, shown, accepting, changed)
            decisions[sentence.key] = Decision(
                key=sentence.key,
                pair=sentence.pair,
                choice=choice,
                outcome=_outcome(source, is_unsure, changed),
                changed=changed,
                annotator=annotator,
                time=time,
                mode=mode,
                shown=shown,
                accepted=source,
                audit=audits.get(sentence.key) if audits else None,
            )
        return list(decisions.values())

    def faults(self) -> list[str]:
        """Everything that is wrong with the stores, the backups and the runs. A backup that lags is caught up."""
        faults = self.corpus.faults() + self.history.faults() + cache_faults(self.folder)
        if not faults:
            if lost := self.corpus.lacking_keys(self.decisions.keys()) - former_sentences(self.history).keys():
                faults.append(f"{self.folder / DECISIONS}: {len(lost)} decided sentences are not in the corpus")
            faults += self.history.backups.complete(self.history.db)
        return faults + self.runs.faults()
