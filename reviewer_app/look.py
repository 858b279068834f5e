"""What the user chose of the window's look and keys, and keeping widgets in step with it."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from core.api.workbench.preferences import Preferences


class _Look(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.chosen = Preferences()


LOOK = _Look()


class _Follower(QObject):
    """A child of the widget, so that Qt disconnects it when that goes."""

    def __init__(self, widget: QWidget, update: Callable[[], object]) -> None:
        super().__init__(widget)
        self._update = update
        LOOK.changed.connect(self.run)

    def run(self) -> None:
        self._update()


def follow(widget: QWidget, update: Callable[[], object], at_once: bool = True) -> None:
    """Call `update` whenever the text size, the colours or the keys change."""
    _Follower(widget, update)
    if at_once:
        update()


def scaled(pixels: int) -> int:
    """A length that holds text, at the chosen text size."""
    return round(pixels * LOOK.chosen.text_size / 100)


def fix_width(widget: QWidget, pixels: int) -> None:
    follow(widget, lambda: widget.setFixedWidth(scaled(pixels)))
