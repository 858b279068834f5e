"""Starting the window."""

import gc
import os
import signal
import sys
from pathlib import Path

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from core.config import log
from core.config.bundled import RESOURCES
from reviewer_app import theme
from reviewer_app.shell.error_hooks import ErrorHooks
from reviewer_app.window import ROOMY, Window


def start(project: Path | None) -> tuple[QApplication, Window]:
    """Show the window. A folder that does not exist yet, or is empty, becomes a new project."""
    app = QApplication(sys.argv[:1])
    app.setApplicationName("Bagwise")
    app.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    theme.adopt(app)
    window = Window()
    ErrorHooks(window.strip).install()
    if project:
        window.open_project(project, create=not project.exists() or (project.is_dir() and not any(project.iterdir())))
    window.show() if window.size() == ROOMY else window.showMaximized()
    sys.setswitchinterval(0.0005)  # a key needs the interpreter back many times, also while a thread reads
    gc.freeze()  # a full collection over the libraries' objects would stall a key press
    return app, window


def main(project: Path | None) -> int:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        print("bagwise: there is no display for the window. `bagwise --help` lists the commands.", file=sys.stderr)
        return 1
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    log.record_fatal_errors()
    app, _window = start(project)
    return app.exec()
