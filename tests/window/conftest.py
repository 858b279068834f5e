import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from core.config.preferences import Preferences
from core.review.queue import Filter
from core.store.project import Project
from reviewer_app import theme
from reviewer_app.places import save_place
from reviewer_app.review.workspace import Place
from reviewer_app.window import Window

PATIENCE = 180_000


class Driver:
    """Uses the real window as a person would: by its keys. It starts in a view whose order is fixed."""

    def __init__(self, qtbot, folder=None, view="flagged"):
        self.qtbot = qtbot
        self.window = Window()
        self.window.confirm_discarding = lambda running: True
        self.window.resize(1366, 720)
        self.window.show()
        qtbot.waitUntil(self.window.isActiveWindow)
        if folder:
            if view and not (folder / "cache" / "review.json").exists():
                Project(folder, create=True).close()
                save_place(folder, "review", Place(Filter(view)))
            assert self.window.open_project(folder, create=True)
            self.settle()

    def __getattr__(self, name):
        return self.window.workspaces[name.capitalize()]

    @property
    def session(self):
        return self.window.session

    @property
    def reviewer(self):
        return self.review.reviewer

    @property
    def error(self):
        return self.window.strip.error.text()

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def settle(self):
        QApplication.processEvents()
        self.wait(lambda: not self.session.has_busy_tasks)
        QApplication.processEvents()

    def finish_jobs(self):
        self.wait(lambda: not any(job.title for job in self.session.jobs))
        self.settle()

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(self._focus(), combination.key(), combination.keyboardModifiers())

    def type(self, text):
        for character in text:
            QTest.keyClicks(self._focus(), character)

    def click(self, widget):
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton)

    def _focus(self):
        return (QApplication.activePopupWidget() or self.window).focusWidget() or self.window

    def choice_of(self, sentence):
        decision = self.session.project.decisions.all().get(sentence.key)
        return decision and decision.choice


@pytest.fixture
def start(qtbot, qapp):
    if qapp.property("usual_points"):
        theme.show(Preferences())
    else:
        theme.adopt(qapp)
    drivers = []

    def open_window(folder=None, **options):
        drivers.append(Driver(qtbot, folder, **options))
        return drivers[-1]

    yield open_window
    for driver in drivers:
        driver.window.close()
        driver.window.deleteLater()
    QApplication.processEvents()
