"""What a corpus format is, and which are installed. Ours and other packages' are registered alike."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from core.config import plugins
from core.formats.lines import TextFile
from core.formats.opennre import Remark
from core.formats.readers import Parsed, Reader

if TYPE_CHECKING:
    from core.formats.writing import Writer

_FIRST = ("fewrel", "opennre", "tacred", "docred", "named-pairs", "semeval")
"""These may carry another tool's fields along, and so are asked before that tool's layout."""

type Recogniser = Callable[[TextFile], Reader | None]
"""Gives a reader for a file of its format, and None for any other. A `FileError` refuses the file."""


class Layout(NamedTuple):
    """One tool's way to write a JSON record."""

    name: str
    matches: Callable[[dict[str, Any]], bool]
    convert: Callable[[dict[str, Any], Remark], Iterable[Parsed]]


def having(*names: str) -> Callable[[dict[str, Any]], bool]:
    """Matches the records that have all these fields."""
    return lambda record: all(name in record for name in names)


@dataclass(frozen=True, kw_only=True)
class Format:
    """What an entry point in the group `bagwise.formats` names. A format gives only the parts that it has."""

    by_name: Recogniser | None = None
    """Asked first, about every file: for one that its name vouches for."""
    layouts: Sequence[Layout] = ()
    """Asked about the first records of a JSON or Parquet file."""
    by_content: Recogniser | None = None
    """Asked last, about a text file that is neither JSON nor a table with known columns."""
    writers: Mapping[str, type[Writer]] = field(default_factory=dict)
    """Under the names that `export --format` takes."""


def formats() -> dict[str, Format]:
    """By entry point, in the order in which they are asked about a file. Other packages' come after ours."""
    installed = plugins.load(plugins.FORMATS, Format)
    # Building a wheel sorts its entry points, so their order in pyproject.toml cannot say which come first.
    return {name: installed[name] for name in _FIRST} | installed
