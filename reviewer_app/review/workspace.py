"""Review: joins the panes to the reviewer's state, and handles the keys."""

from collections.abc import Callable
from functools import partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QComboBox, QSplitter

from core.errors import BagwiseError
from core.jobs import TrainJob
from core.queue import Filter, Queue, build_queue
from core.records import NA, Choice, Sentence, Verdict
from core.review import CHOICES
from core.store.corpus import Matches
from core.store.runs import Run
from core.training_requests import new_run
from reviewer_app.dialogs.relation_picker import RelationPicker
from reviewer_app.panels.workspace import Workspace
from reviewer_app.places import load_place, save_place
from reviewer_app.review.bag_pane import BagPane
from reviewer_app.review.detail_pane import DetailPane
from reviewer_app.review.queue_pane import QueuePane
from reviewer_app.review.state import Reviewer
from reviewer_app.review.tree_pane import TreePane
from reviewer_app.session import Session
from reviewer_app.widgets.banner import Banner
from reviewer_app.widgets.basic import choose, column, set_options
from reviewer_app.words import decision_text

PARSE_AHEAD = 24


class Place(Struct, frozen=True):
    filter: Filter = Filter()
    run: str | None = None
    sentence: int | None = None


class ReviewWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.reviewer = Reviewer(session.project)
        self.queue_task, self._tally_task = session.task(), session.task()
        self._noted: Sentence | None = None
        self._offered: str | None = None
        self._picked: Matches | None = None
        self._saving_place = QTimer(self, singleShot=True, interval=1000)
        self._saving_place.timeout.connect(self.save)

        self.banner = Banner()
        self.queue_pane, self.bag_pane = QueuePane(self.reviewer), BagPane()
        self.tree_pane = TreePane(session, self._upcoming)
        self.detail_pane = DetailPane(lambda action: self.handlers()[action]())
        self._arrange()
        self._connect()

        place, runs = load_place(session.project.folder, "review", Place), session.project.runs
        self._list_choices()
        self.queue_pane.set_filter(place.filter)
        default = runs.default()
        session.choose_run(place.run if place.run in runs.names() else default.name if default else None)
        session.run_chosen.connect(self._run_chosen)
        self._list_runs()
        self._rebuild(session.project.corpus.sentences([place.sentence or 0]).get(place.sentence or 0))
        self._count()

    def _arrange(self) -> None:
        middle, panes = QSplitter(Qt.Orientation.Vertical), QSplitter()
        for splitter, parts in (
            (middle, [(self.bag_pane, 440, 3), (self.tree_pane, 190, 1)]),
            (panes, [(self.queue_pane, 265, 0), (middle, 800, 1), (self.detail_pane, 275, 0)]),
        ):
            splitter.setHandleWidth(8)
            splitter.setChildrenCollapsible(False)
            for index, (widget, _, stretch) in enumerate(parts):
                splitter.addWidget(widget)
                splitter.setStretchFactor(index, stretch)
            splitter.setSizes([size for _, size, _ in parts])
        self.setLayout(column(self.banner, (panes, 1), margin=8))
        self.setFocusProxy(self.bag_pane.sentences)

    def _connect(self) -> None:
        session, queue, bag = self.session, self.queue_pane, self.bag_pane
        queue.filter_changed.connect(lambda: self._rebuild(None))
        queue.left.connect(self.setFocus)
        queue.run.activated.connect(lambda: session.choose_run(queue.run.currentData()))
        queue.bags.picked.connect(lambda position: self._move(partial(self.reviewer.go, position)))
        bag.sentences.picked.connect(
            lambda place: self._move(partial(self.reviewer.step, place - self.reviewer.cursor))
        )
        bag.heatmap.relation_picked.connect(lambda relation: self._move(partial(self.reviewer.reopen, relation)))
        bag.order.currentIndexChanged.connect(self._reorder)
        bag.tints.currentIndexChanged.connect(self.refresh)
        self.detail_pane.note.returnPressed.connect(self.setFocus)
        self.detail_pane.note.editingFinished.connect(self._save_note)
        session.corpus_changed.connect(self._corpus_changed)
        session.decisions_changed.connect(self._count)
        session.runs_changed.connect(self._list_runs)
        session.run_published.connect(self._run_published)
        session.job_started.connect(self._advise)
        session.review_wanted.connect(self._show_picked)

    def handlers(self) -> dict[str, Callable[[], object]]:
        reviewer, queue = self.reviewer, self.queue_pane
        return {
            "accept": self.accept,
            "keep": lambda: self.decide("relations", reviewer.sentence.labels if reviewer.sentence else ()),
            "no_relation": partial(self.decide, "relations"),
            "pick": partial(self.pick, "relations"),
            "reverse": self.reverse,
            "wrong_entity": partial(self.decide, "wrong_entity"),
            "unsure": partial(self.decide, "unsure"),
            **{f"choose_{number + 1}": partial(self.choose, number) for number in range(CHOICES)},
            "note": self.detail_pane.note.setFocus,
            "undo": partial(self._reverse_step, redo=False),
            "redo": partial(self._reverse_step, redo=True),
            "next_sentence": partial(self._move, partial(reviewer.step, 1)),
            "previous_sentence": partial(self._move, partial(reviewer.step, -1)),
            "first_sentence": partial(self._move, lambda: reviewer.step(-reviewer.cursor)),
            "last_sentence": partial(self._move, lambda: reviewer.step(len(reviewer.bag or ()) - 1 - reviewer.cursor)),
            "next_bag": partial(self._move, partial(reviewer.step_bag, 1)),
            "previous_bag": partial(self._move, partial(reviewer.step_bag, -1)),
            "search": lambda: queue.search.setFocus(Qt.FocusReason.ShortcutFocusReason),
            "next_view": self._next_view,
            "next_order": partial(_cycle, self.bag_pane.order),
            "next_tints": partial(_cycle, self.bag_pane.tints),
            "prune_more": partial(self.tree_pane.widen, -1),
            "prune_less": partial(self.tree_pane.widen, 1),
            "fold": self.tree_pane.fold.toggle,
        }

    # Deciding

    def decide(self, verdict: Verdict, relations: tuple[str, ...] = (), accepting: bool = False) -> None:
        if self.reviewer.sentence:
            self._save(Choice(verdict, relations, self.detail_pane.note.text().strip()), accepting, advance=True)

    def accept(self) -> None:
        opinion = self.reviewer.opinion
        if opinion and opinion.suggestion:
            self.decide("relations", (opinion.suggestion,), accepting=True)
        else:
            self.session.say("There is no suggestion to accept for this sentence.")

    def choose(self, number: int) -> None:
        if (opinion := self.reviewer.opinion) and number < len(opinion.choices):
            self.decide("relations", (opinion.choices[number][0],))

    def reverse(self) -> None:
        if sentence := self.reviewer.sentence:
            self.pick("reversed") if sentence.labels == (NA,) else self.decide("reversed")

    def pick(self, verdict: Verdict) -> None:
        if not (sentence := self.reviewer.sentence):
            return
        likely = [name for name, _ in self.reviewer.opinion.choices] if self.reviewer.opinion else []
        relations = list(dict.fromkeys([*likely, *self.session.project.relations()]))
        picker = RelationPicker(self, sentence, relations, self.session.guidelines, verdict == "reversed")

        def picked(names: tuple[str, ...]) -> None:
            # A queue that arrived while the picker was open must not redirect the decision.
            if self.reviewer.sentence != sentence:
                self.reviewer.open(sentence.bag, sentence.id)
            self.decide(verdict, names)

        picker.picked.connect(picked)
        picker.show()

    def _save(self, choice: Choice, accepting: bool, advance: bool) -> None:
        try:
            decision = self.reviewer.decide(choice, accepting, advance)
        except (BagwiseError, OSError) as error:
            self.session.complain(f"Not saved: {error}")
            return
        self._noted = None
        self.session.say(f"Saved: {decision_text(decision)}")
        self.refresh()
        self.session.decisions_changed.emit()

    def _save_note(self, leaving: bool = False) -> None:
        """Keep an edited note. On an undecided sentence it waits for the decision, or is saved as unsure."""
        bag, note = self.reviewer.bag, self.detail_pane.note.text().strip()
        if not bag or self._noted != self.reviewer.sentence:
            return
        decision = bag.decision(self.reviewer.cursor)
        if decision and decision.choice.note != note:
            self._save(replace(decision.choice, note=note), decision.outcome == "accepted", advance=False)
        elif note and leaving and not decision:
            self._save(Choice("unsure", note=note), accepting=False, advance=False)

    def _reverse_step(self, redo: bool) -> None:
        self._save_note(leaving=True)
        count = self.reviewer.reverse_step(redo)
        word = "redo" if redo else "undo"
        self.session.say(
            f"{word.capitalize()}ne: {count:,} decision{'s' * (count > 1)}" if count else f"Nothing to {word}."
        )
        self._noted = None
        self.refresh()
        self.session.decisions_changed.emit()
        if count > 1:
            self._rebuild(self.reviewer.sentence)

    # Moving

    def _move(self, move: Callable[[], object]) -> None:
        self._save_note(leaving=True)
        move()
        self.setFocus()
        self.refresh()

    def _reorder(self) -> None:
        self.reviewer.order = self.bag_pane.order.currentData()
        self._move(self.reviewer.reopen)

    def _next_view(self) -> None:
        _cycle(self.queue_pane.view)
        self._rebuild(None)

    def _rebuild(self, stay_on: Sentence | None) -> None:
        """Build the queue off this thread. Meanwhile the old one goes on working."""
        wanted, run, began_on = self.queue_pane.filter(), self.session.run, self.reviewer.sentence

        def arrived(queue: Queue) -> None:
            self._save_note(leaving=not stay_on)
            moved = stay_on and self.reviewer.sentence != began_on
            self.reviewer.set_queue(queue, wanted, run, self.reviewer.sentence if moved else stay_on)
            self.refresh()

        self.queue_task.start(partial(build_queue, self.session.project, run, wanted, self._picked), arrived)

    def _upcoming(self) -> list[int]:
        reviewer, bag = self.reviewer, self.reviewer.bag
        if not bag:
            return []
        ids = np.roll(bag.ids, -reviewer.cursor)[:PARSE_AHEAD].tolist()
        after = 0 if reviewer.position is None else reviewer.position + 1
        following = reviewer.queue.bags[after : after + 4].tolist()
        members = np.array(self.session.project.corpus.first_members(following, PARSE_AHEAD), dtype=np.int64)
        return ids + members[reviewer.queue.is_target(members)].tolist()

    # Following the session

    def _corpus_changed(self) -> None:
        self._list_choices()
        self._rebuild(self.reviewer.sentence)

    def _run_chosen(self) -> None:
        self._offered = None
        choose(self.queue_pane.run, self.session.run.name if self.session.run else None)
        self._rebuild(self.reviewer.sentence if self.isVisible() else None)

    def _run_published(self, name: str) -> None:
        """Suggestions must not change under a reviewer's hands, so a new run is offered and not imposed."""
        if self.isVisible() and self.session.run:
            self._offered = name
            self._advise()
        else:
            self.session.choose_run(name)

    def _show_picked(self, picked: Matches) -> None:
        self._picked = picked
        self.queue_pane.offer_picked()
        self._rebuild(None)

    def _list_choices(self) -> None:
        summary = self.session.summary
        self.queue_pane.set_choices(
            list(summary.splits), [name for name, counts in summary.relations.items() if counts]
        )

    def _list_runs(self) -> None:
        names = [run.name for run in reversed(self.session.project.runs.all()) if not run.is_imported]
        set_options(self.queue_pane.run, [("No run", None), *((name, name) for name in names)])
        choose(self.queue_pane.run, self.session.run.name if self.session.run else None)
        self._advise()

    def _count(self) -> None:
        self._tally_task.start(self.session.project.decisions.tally, self.queue_pane.show_tally)

    def reload(self) -> None:
        self._list_runs()
        self._count()
        if self.isVisible() and not self.queue_task.busy:
            self._rebuild(self.reviewer.sentence)

    def save(self) -> None:
        run, sentence = self.session.run, self.reviewer.sentence
        save_place(
            self.session.project.folder,
            "review",
            Place(self.reviewer.filter, run.name if run else None, sentence.id if sentence else None),
        )

    def leave(self) -> None:
        self._save_note(leaving=True)
        self._saving_place.stop()
        if self.reviewer.sentence:
            self.save()

    # Showing

    def refresh(self) -> None:
        reviewer = self.reviewer
        self.queue_pane.bags.message = _empty_message(self.session, reviewer.filter, reviewer.run)
        self.queue_pane.bags.refresh()
        bags = len(reviewer.queue.bags)
        self.queue_pane.size_line.setText(f"{bags - np.count_nonzero(reviewer.queue.done):,} of {bags:,} bags open")
        self.bag_pane.refresh(reviewer)
        self.detail_pane.refresh(reviewer, self.session.guidelines)
        self.tree_pane.show_sentence(reviewer.sentence)
        if self._noted != reviewer.sentence:
            self._noted = reviewer.sentence
            decision = reviewer.bag.decision(reviewer.cursor) if reviewer.bag else None
            self.detail_pane.note.setText(decision.choice.note if decision else "")
        self._advise()
        if not self._saving_place.isActive():
            self._saving_place.start()

    def _advise(self) -> None:
        session = self.session
        if not session.summary.sentences:
            self.banner.advise(
                "This project is empty.", "Import a corpus", lambda: session.workspace_wanted.emit("Data")
            )
        elif self._offered:
            self.banner.advise(
                f"The run {self._offered} is ready.", "Review with it", partial(session.choose_run, self._offered)
            )
        elif not session.run and session.running(TrainJob):
            self.banner.advise(
                "A model is training. You can decide meanwhile; flags and suggestions appear when it ends."
            )
        elif not session.run:
            self.banner.advise("Without a run there are no flags or suggestions.", "Train DCRE", self._train)
        elif self.reviewer.finished:
            self.banner.advise(
                "Everything in this queue is decided.", "Go to Train", lambda: session.workspace_wanted.emit("Train")
            )
        else:
            self.banner.hide()

    def _train(self) -> None:
        self.session.train(new_run(self.session.project, "dcre", None, "distant", {}))


def _cycle(box: QComboBox) -> None:
    box.setCurrentIndex((box.currentIndex() + 1) % box.count())


def _empty_message(session: Session, wanted: Filter, run: Run | None) -> str:
    if not session.summary.sentences:
        return "No sentences yet."
    if wanted.view == "relabelled" and not (run and run.is_dcre):
        return "Only a DCRE run relabels sentences. Choose one above, or train one."
    return "Nothing matches. Clear the search, or choose All bags above."
