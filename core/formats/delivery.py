"""Writing to the paths that a user names, without replacing anyone's work."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import BinaryIO, Protocol, Self

from core.domain.errors import BagwiseError, FileError
from core.domain.files import naming_failure, partial_beside, staging
from core.domain.plurals import counted
from core.formats.ledger import digest_of, note_written, written_digest
from core.formats.sources import forget_sources, sources_of

MOST_LISTED = 10


class ProjectFolder(Protocol):
    folder: Path

    def owns(self, path: Path) -> bool: ...


class WouldOverwrite(BagwiseError):
    """Files that only `force` replaces, each with the reason. `question` asks a person about them."""

    def __init__(self, files: Mapping[Path, str]) -> None:
        self.files = files
        listed = [f"{path} ({reason})" for path, reason in files.items()][:MOST_LISTED]
        if len(files) > MOST_LISTED:
            listed.append(f"and {len(files) - MOST_LISTED:,} more")
        self.question = "\n\n".join([f"Replace {counted(len(files), 'file')}? This cannot be undone.", *listed])
        super().__init__(
            f"This would replace {'; '.join(listed)}. No file was changed. "
            "Choose another place, or add --force (in Python, force=True)."
        )


class Delivery:
    """All the files that one command writes. They take their places when the block ends well and none is refused."""

    def __init__(self, project: ProjectFolder, force: bool = False) -> None:
        self._project = project
        self._force = force
        self._sources = sources_of(project.folder)
        self._staged: dict[Path, Path] = {}
        self._obsolete: list[Path] = []
        self._released: set[Path] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                self._publish()
        finally:
            for partial in self._staged.values():
                partial.unlink(missing_ok=True)

    def open(self, path: Path) -> AbstractContextManager[BinaryIO]:
        """A stream for a file's new content. `.gz` gzips it."""
        with naming_failure(path):
            target = self._target(path)
            target.parent.mkdir(parents=True, exist_ok=True)
        return staging(path, self._staged.setdefault(target, partial_beside(target)))

    def write(self, path: Path, content: bytes) -> None:
        with self.open(path) as stream:
            stream.write(content)

    def remove(self, path: Path) -> None:
        """Remove a file that would be taken for part of what is written, under the same rule as replacing it."""
        self._obsolete.append(self._target(path))

    def release(self, path: Path) -> None:
        """Say that the project has all that was added to a file since Bagwise wrote it, so that it may go."""
        self._released.add(path.resolve())

    def _target(self, path: Path) -> Path:
        if self._project.owns(path):
            raise FileError(path, "this is one of the project's own files; export somewhere else")
        if path.exists() and not path.is_file():
            raise FileError(path, "this is a folder or a device, where a file is to be written")
        return path.resolve()

    def _objection(self, target: Path, present: bytes) -> str | None:
        if target in self._sources:
            return "the project was imported from it"
        written = written_digest(target)
        if written is None:
            return "Bagwise has no record of writing it"
        if written != present and target not in self._released:
            return "it was changed after Bagwise wrote it"
        return None

    def _publish(self) -> None:
        present = {target: digest_of(target) for target in (*self._staged, *self._obsolete) if target.exists()}
        new = {target: digest_of(partial) for target, partial in self._staged.items()}
        refused = {}
        for target, digest in present.items():
            objection = self._objection(target, digest)
            if objection and (digest != new.get(target) or target in self._sources):
                refused[target] = objection
        if refused and not self._force:
            raise WouldOverwrite(refused)
        for target, partial in self._staged.items():
            if new[target] != present.get(target) or self._force:
                with naming_failure(target):
                    partial.replace(target)
                note_written(target, new[target])
        for target in self._obsolete:
            target.unlink(missing_ok=True)
        with suppress(FileError):  # a read-only project only goes on asking
            forget_sources(self._project.folder, refused)
