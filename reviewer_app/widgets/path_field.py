"""A path to type or browse for."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from core.domain.paths import typed_path
from reviewer_app.widgets.basic import button, row


class PathField(QWidget):
    def __init__(self, name: str, is_folder: bool = False, text: str = "", hint: str = "") -> None:
        super().__init__()
        self.name = name
        self.is_folder = is_folder
        self.line = QLineEdit(text, placeholderText=hint)
        self.line.setAccessibleName(name)
        browse = button("…", self._browse)
        browse.setAccessibleName(f"Browse for {name}")
        self.setLayout(row(self.line, browse, spacing=4))
        self.setFocusProxy(self.line)

    def text(self) -> str:
        return self.line.text().strip()

    def path(self) -> Path:
        return typed_path(self.text()).resolve()

    def _browse(self) -> None:
        start = str(self.path()) if self.text() else ""
        if self.is_folder:
            chosen = QFileDialog.getExistingDirectory(self, self.name, start)
        else:
            chosen, _ = QFileDialog.getOpenFileName(self, self.name, start)
        self.line.setText(chosen or self.text())
