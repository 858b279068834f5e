"""The log, to read and to copy into a bug report."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QFontDatabase, QTextCursor
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from core.api.workbench.log import log_path, read_log
from reviewer_app.widgets.basic import button, column, label, named, row


class LogDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Log")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.path = label(str(log_path()), wrap=True)
        self.path.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text = named("Log", QPlainTextEdit(readOnly=True))
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.text.setPlainText(read_log())
        self.text.moveCursor(QTextCursor.MoveOperation.End)
        folder = QUrl.fromLocalFile(log_path().parent)
        open_folder = button("Open its folder", lambda: QDesktopServices.openUrl(folder))
        open_folder.setEnabled(log_path().parent.is_dir())
        buttons = row(None, open_folder, button("Close", self.accept, "primary"))
        self.setLayout(column(self.path, (self.text, 1), buttons, margin=12))
        self.resize(900, 520)
