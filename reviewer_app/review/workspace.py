"""Review: joins the panes to the reviewer's state, and keeps its queue current."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QComboBox, QSplitter, QStackedWidget

from core.api.workbench.review import (
    Filter,
    Matches,
    Queue,
    Reviewer,
    View,
    count_decisions,
    make_queue,
    run_to_resume,
    trained_runs,
    with_latest_beliefs,
)
from core.api.workbench.sentences import document_of, read_sentences
from core.api.workbench.suspects import read_more
from core.domain.records import Sentence, Tally
from reviewer_app.look import follow, scaled
from reviewer_app.places import load_place, save_place
from reviewer_app.review.advice import empty_message, next_step
from reviewer_app.review.bag_pane import BagPane
from reviewer_app.review.deciding import Deciding
from reviewer_app.review.detail_pane import DetailPane
from reviewer_app.review.document_pane import DocumentPane
from reviewer_app.review.new_relation import NewRelationDialog
from reviewer_app.review.queue_pane import QueuePane
from reviewer_app.review.ranking import Ranking
from reviewer_app.review.tree_pane import TreePane
from reviewer_app.review.try_text import TryDialog
from reviewer_app.session import Session
from reviewer_app.widgets.banner import Banner
from reviewer_app.widgets.basic import choose, column, set_options
from reviewer_app.workspace import Workspace

PARSE_AHEAD = 24


class Place(Struct, frozen=True):
    filter: Filter = Filter()
    run: str | None = None
    sentence: int | None = None


class ReviewWorkspace(Workspace):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.reviewer = Reviewer(session.project)
        self.queue_task = session.task()
        self._tally_task = session.task()
        self.ranking = Ranking(session)
        self._is_stale = False
        self._offered: str | None = None
        self._picked: Matches | None = None
        self._saving_place = QTimer(self, singleShot=True, interval=1000)
        self._saving_place.timeout.connect(self.save)

        self.banner = Banner()
        self.queue_pane = QueuePane(self.reviewer)
        self.bag_pane = BagPane()
        self.tree_pane = TreePane(session, partial(self.reviewer.upcoming, PARSE_AHEAD))
        self.document_pane = DocumentPane()
        self._below = QStackedWidget()
        for pane in (self.tree_pane, self.document_pane):
            self._below.addWidget(pane)
        self.detail_pane = DetailPane(session, lambda action: self.handlers()[action]())
        self.deciding = Deciding(session, self.reviewer, self.detail_pane.note)
        self._arrange()
        self._connect()

        place = load_place(session.project.folder, "review", Place)
        self._list_choices()
        self.queue_pane.set_filter(Filter("all") if session.brief and place.filter.is_ranked else place.filter)
        session.choose_run(run_to_resume(session.project, place.run))
        session.run_chosen.connect(self._run_chosen)
        self._list_runs()
        last_seen = place.sentence or 0
        self._rebuild(read_sentences(session.project, [last_seen]).get(last_seen))

    def _arrange(self) -> None:
        middle = QSplitter(Qt.Orientation.Vertical)
        panes = QSplitter()
        summary = self.session.summary
        below = 400 if summary.documents else 300 if summary.local else 205  # bags of one need little room
        for splitter, parts in (
            (middle, [(self.bag_pane, 630 - below, 3), (self._below, below, 1)]),
            (panes, [(self.queue_pane, 265, 0), (middle, 770, 1), (self.detail_pane, 305, 0)]),
        ):
            splitter.setHandleWidth(8)
            splitter.setChildrenCollapsible(False)
            for index, (widget, _, stretch) in enumerate(parts):
                splitter.addWidget(widget)
                splitter.setStretchFactor(index, stretch)
            splitter.setSizes([size for _, size, _ in parts])
        follow(self, lambda: panes.setSizes([scaled(130) + 135, 1150 - scaled(380), scaled(250) + 55]))
        # The banner is below, so that its coming and going moves no sentence.
        self.setLayout(column((panes, 1), self.banner, margin=8))
        self.setFocusProxy(self.bag_pane.sentences)

    def _connect(self) -> None:
        session = self.session
        queue = self.queue_pane
        bag = self.bag_pane
        queue.filter_changed.connect(lambda: self._rebuild(None))
        queue.left.connect(self.setFocus)
        queue.run.activated.connect(lambda: session.choose_run(queue.run.currentData()))
        queue.bags.picked.connect(lambda position: self._move(partial(self.reviewer.go, position)))
        bag.sentences.picked.connect(
            lambda place: self._move(partial(self.reviewer.step, place - self.reviewer.cursor))
        )
        bag.heatmap.relation_picked.connect(lambda relation: self._move(partial(self.reviewer.reopen, relation)))
        bag.order.currentIndexChanged.connect(self._reorder)
        bag.saliency.currentIndexChanged.connect(self.refresh)
        self.detail_pane.note.returnPressed.connect(self.setFocus)
        self.deciding.changed.connect(self.refresh)
        self.deciding.many_changed.connect(lambda: self._rebuild(self.reviewer.sentence))
        session.corpus_changed.connect(self._corpus_changed)
        session.decisions_changed.connect(self._count)
        session.decisions_changed.connect(self._learn)
        self.ranking.learned.connect(self._learned)
        self.ranking.changed.connect(self._advise)
        session.second_backup.changed.connect(self._advise)
        session.team_changed.connect(self._team_changed)
        session.runs_changed.connect(self._list_runs)
        session.run_published.connect(self._run_published)
        session.job_started.connect(self._advise)
        session.review_wanted.connect(self._show_picked)
        session.view_wanted.connect(self._show_view)

    def handlers(self) -> dict[str, Callable[[], object]]:
        reviewer = self.reviewer
        queue = self.queue_pane
        return {
            **self.deciding.handlers(),
            "blind": self.label_blind,
            "second_backup": self.session.second_backup.choose,
            "read_more": self._read_more,
            "try": lambda: TryDialog(self, self.session).show(),
            "new_relation": lambda: NewRelationDialog(self, self.session, reviewer.sentence).open(),
            "next_sentence": partial(self._move, partial(reviewer.step, 1)),
            "previous_sentence": partial(self._move, partial(reviewer.step, -1)),
            "first_sentence": partial(self._move, lambda: reviewer.step(-reviewer.cursor)),
            "last_sentence": partial(self._move, lambda: reviewer.step(len(reviewer.bag or ()) - 1 - reviewer.cursor)),
            "next_bag": partial(self._move, partial(reviewer.step_bag, 1)),
            "previous_bag": partial(self._move, partial(reviewer.step_bag, -1)),
            "search": lambda: queue.search.setFocus(Qt.FocusReason.ShortcutFocusReason),
            "advice": self.banner.act,
            "fetch_parser": self.tree_pane.fetch,
            "next_relation": self._next_relation,
            "next_view": self._next_view,
            "next_order": partial(_cycle, self.bag_pane.order),
            "next_tints": partial(_cycle, self.bag_pane.saliency),
            "prune_more": partial(self.tree_pane.widen, -1),
            "prune_less": partial(self.tree_pane.widen, 1),
            "fold": self.tree_pane.fold.toggle,
        }

    # Moving

    def _move(self, move: Callable[[], object]) -> None:
        self.deciding.save_note(leaving=True)
        move()
        self.setFocus()
        self.refresh()

    def _reorder(self) -> None:
        self.reviewer.order = self.bag_pane.order.currentData()
        self._move(self.reviewer.reopen)

    def _next_relation(self) -> None:
        bag = self.reviewer.bag
        if bag and bag.relation:
            following = bag.relations[(bag.relations.index(bag.relation) + 1) % len(bag.relations)]
            self._move(partial(self.reviewer.reopen, following))

    def _next_view(self) -> None:
        _cycle(self.queue_pane.view)
        self._rebuild(None)

    def _rebuild(self, stay_on: Sentence | None) -> None:
        """Build the queue off this thread. Meanwhile the old one goes on working."""
        wanted = self.queue_pane.filter()
        run = self.session.run
        began_on = self.reviewer.sentence
        build = partial(make_queue, self.session.project, run, wanted, self._picked, self.reviewer.queue.beliefs)

        def refused(message: str) -> None:
            arrived(Queue.empty())
            self.queue_pane.bags.message = message

        def arrived(queue: Queue) -> None:
            self.deciding.save_note(leaving=not stay_on)
            moved = stay_on and self.reviewer.sentence != began_on
            self.reviewer.set_queue(queue, wanted, run, self.reviewer.sentence if moved else stay_on)
            self.refresh()
            self._count()
            if self._is_stale:
                self._learned()

        self._is_stale = False
        self.queue_task.start(build, arrived, refused)
        if wanted.is_ranked and not self.reviewer.filter.is_ranked:
            self.ranking.keep_up()

    def _learn(self) -> None:
        if self.reviewer.queue.beliefs:
            self.ranking.learn()

    def _learned(self) -> None:
        """Wait for a queue that is being built, or fast keys would keep any from arriving."""
        self._is_stale = True
        if self.queue_task.busy:
            return
        if self.reviewer.filter.is_ranked:
            self._rebuild(self.reviewer.sentence if self.isVisible() else None)
        else:
            self.reviewer.queue = with_latest_beliefs(self.reviewer.queue)

    def _read_more(self) -> None:
        self.ranking.start(read_more(self.reviewer.queue))

    def label_blind(self) -> None:
        self._show_view("blind")

    def _show_view(self, view: View) -> None:
        self.queue_pane.set_filter(Filter(view))
        self._rebuild(None)

    # Following the session

    def _corpus_changed(self) -> None:
        self._list_choices()
        summary = self.session.summary
        reviewer = self.reviewer
        if summary.last_sentence > summary.size:  # sentences were removed, and the queue may hold some
            reviewer.set_queue(Queue.empty(), reviewer.filter, reviewer.run, None)
            self.refresh()
        self._rebuild(reviewer.sentence)
        self.ranking.is_paused = False
        self._keep_up()

    def _team_changed(self) -> None:
        self.reviewer.bag = None
        self._rebuild(None)

    def _keep_up(self) -> None:
        if self.queue_pane.filter().is_ranked:
            self.ranking.keep_up()

    def _run_chosen(self) -> None:
        self._offered = None
        self._learn()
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
        names = [run.name for run in trained_runs(self.session.project)]
        set_options(self.queue_pane.run, [("No run", None), *((name, name) for name in names)])
        choose(self.queue_pane.run, self.session.run.name if self.session.run else None)
        self._advise()

    def _count(self) -> None:
        self._tally_task.start(partial(count_decisions, self.session.project), self._counted)

    def _counted(self, tally: Tally) -> None:
        self.queue_pane.show_tally(tally)
        self.session.second_backup.count(tally.total)

    def reload(self) -> None:
        self._list_runs()
        self._keep_up()
        if self.isVisible() and not self.queue_task.busy:
            self._rebuild(self.reviewer.sentence)

    def save(self) -> None:
        run = self.session.run
        sentence = self.reviewer.sentence
        save_place(
            self.session.project.folder,
            "review",
            Place(self.reviewer.filter, run.name if run else None, sentence.id if sentence else None),
        )

    def leave(self) -> None:
        self.deciding.save_note(leaving=True)
        self._saving_place.stop()
        if self.reviewer.sentence:
            self.save()

    # Showing

    def refresh(self) -> None:
        reviewer = self.reviewer
        self.queue_pane.bags.message = empty_message(self.session, reviewer)
        self.queue_pane.refresh()
        self.bag_pane.refresh(reviewer)
        self.detail_pane.refresh(reviewer)
        self._show_below()
        self.deciding.show_note()
        self._advise()
        if not self._saving_place.isActive():
            self._saving_place.start()

    def _show_below(self) -> None:
        """The sentence's document if it has one, and else its tree."""
        reviewer = self.reviewer
        sentence = self.reviewer.sentence
        run, at = (reviewer.bag.run, int(reviewer.bag.rows[reviewer.cursor])) if reviewer.bag else (None, -1)
        document = document_of(self.session.project, sentence) if sentence and self.session.summary.documents else None
        if sentence and document:
            self._below.setCurrentWidget(self.document_pane)
            self.document_pane.show_pair(document, sentence, run, at, reviewer.is_blind)
        else:
            self._below.setCurrentWidget(self.tree_pane)
            self.tree_pane.show_sentence(sentence, run, at)

    def _advise(self) -> None:
        hint = next_step(self.session, self.reviewer, self.ranking, self._offered)
        if hint:
            self.banner.advise(*hint)
        else:
            self.banner.hide()


def _cycle(box: QComboBox) -> None:
    box.setCurrentIndex((box.currentIndex() + 1) % box.count())
