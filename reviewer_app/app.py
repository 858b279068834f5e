"""Starting the window."""

import gc
import os
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from core.api.workbench import log
from core.api.workbench.project import ICON
from reviewer_app import theme
from reviewer_app.shell.error_hooks import ErrorHooks
from reviewer_app.window import ROOMY, Window

PLUGIN_DELAY = 500
"""Milliseconds until the plug-ins are loaded, so that the window is painted first."""


def start(project: Path | None) -> tuple[QApplication, Window]:
    """Show the window. A folder that does not exist yet, or is empty, becomes a new project."""
    app = QApplication(sys.argv[:1])
    app.setApplicationName("Bagwise")
    app.setWindowIcon(QIcon(str(ICON)))
    theme.adopt(app)
    window = Window()
    ErrorHooks(window.strip).install()
    if project:
        window.open_project(project, create=_is_unused(project))
    if window.size() == ROOMY:
        window.show()
    else:
        window.showMaximized()
    QTimer.singleShot(PLUGIN_DELAY, window, window.look_for_failed_plugins)
    sys.setswitchinterval(0.0005)  # a key needs the interpreter back many times, also while a thread reads
    gc.freeze()  # a full collection over the libraries' objects would stall a key press
    return app, window


def _is_unused(folder: Path) -> bool:
    if folder.is_dir():
        return not any(folder.iterdir())
    return not folder.exists()


def _has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))


def main(project: Path | None) -> int:
    if not _has_display():
        print("bagwise: there is no display for the window. `bagwise --help` lists the commands.", file=sys.stderr)
        return 1
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    log.record_fatal_errors()
    app, _window = start(project)
    return app.exec()
