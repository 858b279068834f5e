"""A path to type or browse for."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from core.domain.paths import typed_path
from reviewer_app.widgets.basic import button, row


class PathField(QWidget):
    def __init__(self, name: str, is_folder: bool = False, text: str = "", hint: str = "") -> None:
        super().__init__()
        self.name, self.is_folder, self.line = name, is_folder, QLineEdit(text, placeholderText=hint)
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
        dialog, start = QFileDialog, str(self.path()) if self.text() else ""
        found = (
            dialog.getExistingDirectory(self, self.name, start)
            if self.is_folder
            else dialog.getOpenFileName(self, self.name, start)[0]
        )
        self.line.setText(found or self.text())
