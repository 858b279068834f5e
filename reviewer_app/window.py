"""The one window: workspaces, menus made from the table of actions, and the job strip."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QCloseEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QMainWindow, QTabBar

from core.api.workbench import log, sample
from core.api.workbench.jobs import MapJob, RankJob
from core.api.workbench.preferences import remember_project
from core.api.workbench.project import Restored, open_project, plugin_failures, release_unused_memory, restore
from core.api.workbench.team import PACKET_SUFFIX
from core.domain.errors import BagwiseError, Damaged
from core.events import Done, Failed
from reviewer_app import theme
from reviewer_app.actions import WORKSPACES, Action
from reviewer_app.keys import first_key
from reviewer_app.look import LOOK, follow
from reviewer_app.session import Session
from reviewer_app.shell import questions
from reviewer_app.shell.job_strip import JobStrip
from reviewer_app.shell.key_dialogs import KeysDialog, RebindDialog
from reviewer_app.shell.log_dialog import LogDialog
from reviewer_app.shell.menus import Menus
from reviewer_app.shell.palette import Palette
from reviewer_app.shell.welcome import Welcome
from reviewer_app.shell.workspaces import Pages, Workspaces
from reviewer_app.tasks import LatestTask
from reviewer_app.widgets.basic import column, holder, scrolling

ANOTHER_WINDOW = (
    "This project is open in another window too. Both save safely, and each catches up when you switch to it."
)
ROOMY = QSize(1500, 920)


def _workspaces_of(session: Session) -> tuple[str, ...]:
    """A packet shows only the workspace that its work is in."""
    if not session.brief:
        return WORKSPACES
    return ("Judge",) if session.brief.facts else ("Review",)


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        # Python collects cycles on whichever thread allocates, and destroying a Qt object on a reading thread can
        # deadlock with this one. So collection runs on a timer here, and nowhere else.
        self._collector = GarbageCollector(interval=0.5)
        self._collector.timer.setParent(self)
        self._collector.timer.timeout.connect(release_unused_memory)
        self.session: Session | None = None
        self.current = ""
        self._opening: Path | None = None
        """A damaged project that would not open, and so is the one to repair."""
        self._repairing = LatestTask(self, self._refuse)
        self._loading_plugins = LatestTask(self, self._refuse)

        self.pages = Pages()
        self.strip = JobStrip()
        self.workspaces = Workspaces(self.pages)
        self.welcome = Welcome(self.trigger, self.open_project)
        self.pages.addWidget(self.welcome)
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.setAccessibleName("Workspaces")
        for name in WORKSPACES:
            self.tabs.addTab(name)
        follow(self, self._name_tabs)
        self.tabs.hide()
        self.tabs.tabBarClicked.connect(lambda index: self.show_workspace(self.tabs.tabText(index) or self.current))
        self.setCentralWidget(holder(column(self.tabs, (scrolling(self.pages), 1), self.strip, spacing=0)))
        self.setWindowTitle("Bagwise")
        self.resize(self.screen().availableSize().boundedTo(ROOMY))

        self.commands = Menus(self, self._perform)
        self._enable_commands()
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._enable_commands)

    def look_for_failed_plugins(self) -> None:
        """That imports every plug-in, so it is done off the window's thread."""
        self._loading_plugins.start(plugin_failures, self._name_failed_plugins)

    def _name_failed_plugins(self, failures: list[str]) -> None:
        if failures:
            self.strip.add_error(" ".join(failures))

    # Commands

    def _name_tabs(self) -> None:
        for number, name in enumerate(WORKSPACES):
            self.tabs.setTabToolTip(number, first_key(f"show_{name}"))

    def _enable_commands(self) -> None:
        self.commands.enable(self.workspaces if self.session else (), self.current)

    def trigger(self, name: str) -> None:
        self.commands[name].trigger()

    def _perform(self, action: Action) -> None:
        if action.anywhere:
            self.show_workspace(action.owner)
        handlers = self.workspaces[action.owner].handlers() if action.owner else self._handlers()
        try:
            handlers[action.name]()
        except (BagwiseError, OSError) as error:
            self._refuse(error)

    def _refuse(self, error: BaseException) -> None:
        self.setEnabled(True)
        self.strip.say(log.report(error, "the window"), True)

    def _handlers(self) -> dict[str, Callable[[], object]]:
        return {
            "new_project": self._new_project,
            "open_project": self._browse,
            "open_packet": self._browse_packet,
            "open_sample": self.open_sample,
            "quit": self.close,
            "stop": self.strip.stop_last,
            "palette": lambda: Palette(self, self.commands).show(),
            "restore": self.restore,
            "larger": theme.enlarge_text,
            "smaller": theme.shrink_text,
            "usual_size": partial(theme.choose, text_size=100),
            "colours": self._next_colours,
            "rebind": lambda: RebindDialog(self).open(),
            "log": lambda: LogDialog(self).open(),
            "about": partial(questions.about, self),
            "keys": lambda: KeysDialog(self).show(),
            **{f"show_{name}": partial(self.show_workspace, name) for name in WORKSPACES},
        }

    def _next_colours(self) -> None:
        theme.next_colours()
        self.strip.say(f"Colours: {LOOK.chosen.colours}.", False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.strip.dismiss.click()
            self.workspaces.get(self.current, self.welcome).setFocus()

    # Projects

    def _new_project(self) -> None:
        name, _ = QFileDialog.getSaveFileName(self, "Name the new project's folder", "my-project")
        if name:
            self.open_project(Path(name), create=True)

    def _browse(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Open a project's folder"):
            self.open_project(Path(name))

    def _browse_packet(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Open a packet of work", "", f"*{PACKET_SUFFIX}")
        if name:
            self.open_project(Path(name))

    def open_sample(self) -> None:
        """Show the sample's first run training, and move to Review when it ends."""
        is_open = self.open_project(sample.create_sample())
        if not is_open or not self.session or self.session.run:
            return
        self.show_workspace("Train")
        job = self.session.train(sample.first_run(self.session.project))
        job.ended.connect(self._sample_trained)

    def _sample_trained(self, end: Done | Failed) -> None:
        if isinstance(end, Done):
            self.show_workspace("Review")

    def open_project(self, folder: Path, create: bool = False) -> bool:
        """`folder` may also be a packet's file. Returns whether it is open now."""
        try:
            project = open_project(folder, create)
        except (BagwiseError, OSError) as error:
            self._opening = folder if isinstance(error, Damaged) else None
            self._refuse(error)
            return False
        if not self._close_project():
            project.close()
            return False
        try:
            self.session = Session(project)
            self._opening = folder
            self._show_project(self.session)
        except (BagwiseError, OSError) as error:  # damage that showed only on reading
            self._close_project()
            project.close()
            self._refuse(error)
            return False
        self._opening = None
        remember_project(project)
        return True

    def _show_project(self, session: Session) -> None:
        session.said.connect(self.strip.say)
        session.job_started.connect(self.strip.watch)
        session.workspace_wanted.connect(self.show_workspace)
        names = _workspaces_of(session)
        self.workspaces = Workspaces(self.pages, session, names)
        self.workspaces.get("Review")  # it keeps the queue up, even while another is shown
        title = session.brief.file if session.brief else session.project.folder.name
        self.setWindowTitle(f"{title} – Bagwise")
        self.tabs.setVisible(len(names) > 1)
        starts_in_review = "Review" in names and session.summary.sentences > 0
        self.show_workspace("Review" if starts_in_review else names[0])
        self.strip.dismiss.click()
        if not session.is_alone:
            self.strip.tell(ANOTHER_WINDOW)

    def restore(self) -> None:
        """The project that would not open, or else the open one."""
        if self._opening:
            folder = self._opening
        elif self.session:
            folder = self.session.project.folder
        else:
            raise BagwiseError("Open the project first, even if it is refused.")

        def repaired(restored: Restored) -> None:
            self.setEnabled(True)
            self.open_project(folder)
            self.strip.tell(" ".join(restored.steps))

        if self._close_project():
            self.setEnabled(False)
            self.strip.say("Checking the project…", False)
            self._repairing.start(partial(restore, folder), repaired)

    def show_workspace(self, name: str) -> None:
        if name in self.workspaces and self.session and name != self.current:
            self.current = name
            self.tabs.setCurrentIndex(WORKSPACES.index(name))
            self.pages.setCurrentWidget(self.workspaces[name])
            self.workspaces[name].setFocus()
            self._enable_commands()
            self._reload()

    def _reload(self) -> None:
        if self.session:
            self.session.refresh_corpus()
            self.workspaces[self.current].reload()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self._reload()

    def _close_project(self) -> bool:
        if not self.session:
            return True
        # The queue and the map keep what they have done, and go on next time.
        running = [job.title for job in self.session.jobs if job.title and not isinstance(job.spec, RankJob | MapJob)]
        if running and not self.confirm_discarding(running):
            return False
        for workspace in self.workspaces.built.values():
            workspace.leave()
        session = self.session
        self.session = None
        self.current = ""
        session.close()
        for workspace in self.workspaces.built.values():
            self.pages.removeWidget(workspace)
            workspace.deleteLater()
        self.workspaces = Workspaces(self.pages)
        self.tabs.hide()
        self._enable_commands()
        return True

    def confirm_discarding(self, running: list[str]) -> bool:
        return questions.may_discard(self, running)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self._close_project())
