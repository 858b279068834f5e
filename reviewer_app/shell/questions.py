"""The window's few message boxes."""

from importlib.metadata import version

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

_BUTTONS = QMessageBox.StandardButton


def _box(parent: QWidget, text: str, buttons: QMessageBox.StandardButton) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.Question, "Bagwise", "", buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    return box


def may_discard(parent: QWidget, running: list[str]) -> bool:
    text = f"Still running: {', '.join(running)}. Closing discards this work; to keep a run, stop it first."
    box = _box(parent, f"{text} Your decisions are saved.", _BUTTONS.Discard | _BUTTONS.Cancel)
    box.setDefaultButton(_BUTTONS.Cancel)
    return box.exec() == _BUTTONS.Discard


def about(parent: QWidget) -> None:
    text = f"Bagwise {version('bagwise')}\n\nA workbench for distantly supervised relation extraction."
    box = _box(parent, f"{text}\n\nUnder the MIT licence. It uses Qt and PySide6 under the LGPL.", _BUTTONS.Close)
    box.setIconPixmap(QApplication.windowIcon().pixmap(72))
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
