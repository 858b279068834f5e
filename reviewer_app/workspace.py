"""What the window expects of a workspace."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from reviewer_app.session import Session


class Workspace(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def handlers(self) -> dict[str, Callable[[], object]]:
        """A function for each row of `actions.ACTIONS` that this workspace owns."""
        return {}

    def reload(self) -> None:
        """The workspace came to the front, and another program may have changed the project meanwhile."""

    def reload_if_visible(self) -> None:
        """A hidden workspace can wait, since it reloads when it comes to the front."""
        if self.isVisible():
            self.reload()

    def leave(self) -> None:
        """The project is closing: save whatever is half typed."""
