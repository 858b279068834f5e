"""The open project's workspaces. Each is loaded and built when first wanted, so that the window opens sooner."""

from collections.abc import Iterator, Mapping, Sequence
from pkgutil import resolve_name

from PySide6.QtWidgets import QStackedWidget

from reviewer_app.session import Session
from reviewer_app.workspace import Workspace


class Pages(QStackedWidget):
    def heightForWidth(self, width: int) -> int:
        """The least, so that the window scrolls only when it must."""
        return self.minimumSizeHint().height()


class Workspaces(Mapping[str, Workspace]):
    def __init__(self, pages: Pages, session: Session | None = None, names: Sequence[str] = ()) -> None:
        self._pages = pages
        self._session = session
        self._names = names
        self.built: dict[str, Workspace] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> Workspace:
        if name in self._names and name not in self.built:
            kind = resolve_name(f"reviewer_app.{name.lower()}.workspace:{name}Workspace")
            self.built[name] = kind(self._session)
            self._pages.addWidget(self.built[name])
        return self.built[name]
