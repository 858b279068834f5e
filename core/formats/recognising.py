"""Asking the installed formats whether a file is theirs."""

from collections.abc import Callable, Iterable
from itertools import islice

from core.config import plugins
from core.domain.errors import FileError
from core.formats.format import Layout, formats
from core.formats.lines import SNIFFED_LINES, TextFile
from core.formats.readers import Entry, Reader


class Recognition:
    """For one file. Another package's format that fails on it is passed over, and named in `failures`."""

    def __init__(self, file: TextFile) -> None:
        self.file = file
        self.failures: dict[str, str] = {}
        """A sentence for each such format."""

    def by_name(self) -> Reader | None:
        readers = (self._ask(name, each.by_name, self.file) for name, each in formats().items() if each.by_name)
        return next(filter(None, readers), None)

    def by_content(self) -> Reader | None:
        readers = (self._ask(name, each.by_content, self.file) for name, each in formats().items() if each.by_content)
        return next(filter(None, readers), None)

    def layout(self, records: Iterable[Entry]) -> Layout | None:
        """That of the first record that has a known one."""
        layouts = [(name, layout) for name, each in formats().items() for layout in each.layouts]
        for entry in islice(records, SNIFFED_LINES):
            if not isinstance(entry.value, dict):
                continue
            for name, layout in layouts:
                if self._ask(name, layout.matches, entry.value):
                    return layout
        return None

    def _ask[Subject, Answer](
        self, name: str, recognise: Callable[[Subject], Answer], subject: Subject
    ) -> Answer | None:
        try:
            return recognise(subject)
        except FileError:
            raise
        except Exception as error:
            if plugins.is_own(plugins.FORMATS, name):
                raise
            cause = f"{type(error).__name__}: {error}"
            self.failures.setdefault(name, f"The format plug-in {name!r} failed ({cause}), and was passed over.")
            return None
