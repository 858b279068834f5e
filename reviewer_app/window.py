"""The one window: workspaces, menus made from the table of actions, and the job strip."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QAction, QCloseEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QMainWindow,
    QMessageBox,
    QPlainTextEdit,
    QStackedWidget,
    QTabBar,
)

from core.errors import BagwiseError, explain
from core.events import Done
from core.jobs import MapJob, RankJob
from core.preferences import load_preferences, save_preferences
from core.project import Project
from core.team.packet_file import SUFFIX
from core.team.packets import unpack
from reviewer_app import sample
from reviewer_app.actions import ACTIONS, WORKSPACES, Action
from reviewer_app.compare.workspace import CompareWorkspace
from reviewer_app.data.workspace import DataWorkspace
from reviewer_app.judge.workspace import JudgeWorkspace
from reviewer_app.map.workspace import MapWorkspace
from reviewer_app.review.workspace import ReviewWorkspace
from reviewer_app.session import Session
from reviewer_app.shell.commands import KeysDialog, Palette
from reviewer_app.shell.job_strip import JobStrip
from reviewer_app.shell.welcome import Welcome
from reviewer_app.team.workspace import TeamWorkspace
from reviewer_app.train.workspace import TrainWorkspace
from reviewer_app.widgets.basic import column, holder
from reviewer_app.workspace import Workspace

BUILDERS: dict[str, Callable[[Session], Workspace]] = {
    "Data": DataWorkspace,
    "Review": ReviewWorkspace,
    "Judge": JudgeWorkspace,
    "Compare": CompareWorkspace,
    "Map": MapWorkspace,
    "Train": TrainWorkspace,
    "Team": TeamWorkspace,
}
ROOMY = QSize(1500, 920)
_TAKES_KEYS = QLineEdit | QPlainTextEdit | QAbstractSpinBox | QComboBox


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        # Python collects cycles on whichever thread allocates, and destroying a Qt object on a reading thread can
        # deadlock with this one. So collection runs on a timer here, and nowhere else.
        self._collector = GarbageCollector(interval=0.5)
        self._collector.timer.setParent(self)
        self.session: Session | None = None
        self.workspaces: dict[str, Workspace] = {}
        self.current = ""
        self.commands: dict[str, QAction] = {}
        self.pages, self.strip = QStackedWidget(), JobStrip()
        self.welcome = Welcome(self.trigger, self.open_project)
        self.pages.addWidget(self.welcome)
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for number, name in enumerate(WORKSPACES):
            self.tabs.addTab(name)
            self.tabs.setTabToolTip(number, f"Ctrl+{number + 1}")
        self.tabs.hide()
        self.tabs.tabBarClicked.connect(lambda index: self.show_workspace(self.tabs.tabText(index) or self.current))
        self.setCentralWidget(holder(column(self.tabs, (self.pages, 1), self.strip, spacing=0)))
        self.setWindowTitle("Bagwise")
        self.resize(self.screen().availableSize().boundedTo(ROOMY))
        self._add_commands()
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._enable_commands)

    # Commands

    def _add_commands(self) -> None:
        menus = {title: self.menuBar().addMenu(title) for title in dict.fromkeys(action.menu for action in ACTIONS)}
        for action in ACTIONS:
            command = self.commands[action.name] = QAction(action.title, self, autoRepeat=action.repeats)
            command.setShortcuts([QKeySequence(key) for key in action.keys])
            command.triggered.connect(lambda _=False, action=action: self._perform(action))
            menus[action.menu].addAction(command)
            self.addAction(command)
        self._enable_commands()

    def _enable_commands(self) -> None:
        """A workspace's keys are off while a field has the focus, so that typing never decides."""
        typing = isinstance(self.focusWidget(), _TAKES_KEYS)
        for action in ACTIONS:
            here = action.owner == self.current and not typing
            self.commands[action.name].setEnabled(
                not action.owner
                or (self.session is not None and action.owner in self.workspaces and (action.anywhere or here))
            )

    def trigger(self, name: str) -> None:
        self.commands[name].trigger()

    def _perform(self, action: Action) -> None:
        if action.anywhere:
            self.show_workspace(action.owner)
        handlers = self.workspaces[action.owner].handlers() if action.owner else self._handlers()
        try:
            handlers[action.name]()
        except (BagwiseError, OSError) as error:
            self.strip.say(explain(error), True)

    def _handlers(self) -> dict[str, Callable[[], object]]:
        return {
            "new_project": self._new_project,
            "open_project": self._browse,
            "open_packet": self._browse_packet,
            "open_sample": self.open_sample,
            "quit": self.close,
            "stop": self.strip.stop_last,
            "palette": lambda: Palette(self, self.commands).show(),
            "keys": lambda: KeysDialog(self).show(),
            **{f"show_{name}": partial(self.show_workspace, name) for name in WORKSPACES},
        }

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.session:
            self.workspaces[self.current].setFocus()

    # Projects

    def _new_project(self) -> None:
        if name := QFileDialog.getSaveFileName(self, "Name the new project's folder", "my-project")[0]:
            self.open_project(Path(name), create=True)

    def _browse(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Open a project's folder"):
            self.open_project(Path(name))

    def _browse_packet(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open a packet of work", "", f"*{SUFFIX}")[0]:
            self.open_project(Path(name))

    def open_sample(self) -> None:
        """Show the sample's first run training, and move to Review when it ends."""
        if not self.open_project(sample.create_sample()) or not self.session or self.session.run:
            return
        self.show_workspace("Train")
        job = self.session.train(sample.first_run(self.session.project))
        job.ended.connect(lambda end: self.show_workspace("Review") if isinstance(end, Done) else None)

    def open_project(self, folder: Path, create: bool = False) -> bool:
        """`folder` may also be a packet, which shows only the workspace that its work is in."""
        try:
            project = Project(unpack(folder) if folder.is_file() else folder, create)
            session = Session(project)
        except (BagwiseError, OSError) as error:
            self.strip.say(explain(error), True)
            return False
        if not self._close_project():
            project.close()
            return False
        self.session = session
        session.said.connect(self.strip.say)
        session.job_started.connect(self.strip.watch)
        session.workspace_wanted.connect(self.show_workspace)
        names = (("Judge",) if session.brief.facts else ("Review",)) if session.brief else WORKSPACES
        for name in names:
            self.workspaces[name] = BUILDERS[name](session)
            self.pages.addWidget(self.workspaces[name])
        self.setWindowTitle(f"{session.brief.file if session.brief else project.folder.name} – Bagwise")
        self.tabs.setVisible(len(names) > 1)
        self.show_workspace(names[0] if session.brief or not session.summary.sentences else "Review")
        preferences = load_preferences()
        recent = list(dict.fromkeys([str(project.folder), *preferences.recent]))[:6]
        if recent != preferences.recent:
            preferences.recent = recent
            with suppress(BagwiseError, OSError):
                save_preferences(preferences)
        return True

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
        for workspace in self.workspaces.values():
            workspace.leave()
        session, self.session, self.current = self.session, None, ""
        session.close()
        for workspace in self.workspaces.values():
            self.pages.removeWidget(workspace)
            workspace.deleteLater()
        self.workspaces = {}
        self._enable_commands()
        return True

    def confirm_discarding(self, running: list[str]) -> bool:
        buttons = QMessageBox.StandardButton
        box = QMessageBox(QMessageBox.Icon.Question, "Bagwise", "", buttons.Discard | buttons.Cancel, self)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(
            f"Still running: {', '.join(running)}. Closing discards this work; to keep a run, stop it first. "
            "Your decisions are saved."
        )
        box.setDefaultButton(buttons.Cancel)
        return box.exec() == buttons.Discard

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self._close_project())
